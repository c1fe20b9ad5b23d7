"""The stage that keeps collections, starts their runs and publishes the results."""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from siftstream.collections import metrics
from siftstream.collections.collection import Collection, item_time
from siftstream.collections.job import Result
from siftstream.collections.launcher import Launcher, Run
from siftstream.collections.method import Method
from siftstream.errors import Refused
from siftstream.runtime import Forwarded, Output, Processor, json_value

log = logging.getLogger(__name__)

# A collection's first result comes this soon, whatever the interval.
_FIRST_RUN_SECONDS = 5


@dataclass
class _Progress:
    """What is known of a collection's runs on this worker alone."""

    run: Run | None = None
    snapshot_changes: int = 0
    requested: bool = False
    not_before: float = 0
    finished_runs: int = 0
    error: str | None = None


class Keeper(Processor):
    def __init__(self, method: Method, launcher: Launcher, keepers: set["Keeper"]) -> None:
        self.collections: dict[str, Collection] = {}
        self._method, self._launcher, self._keepers = method, launcher, keepers
        self._progress: defaultdict[str, _Progress] = defaultdict(_Progress)
        keepers.add(self)

    def restore(self, state: dict[bytes, bytes]) -> None:
        self.collections = Collection.restore_all(state)
        self.due = 0 if state else math.inf

    def close(self) -> None:
        self._keepers.discard(self)
        for progress in self._progress.values():
            if progress.run:
                self._launcher.cancel(progress.run)

    def process(self, records: Sequence[Forwarded], out: Output) -> None:
        by_collection = defaultdict(list)
        for record in records:
            by_collection[record.route].append(record)
        for name, arrivals in by_collection.items():
            if name not in self.collections:
                self.collections[name] = Collection(name)
            collection = self.collections[name]
            self._changed(collection, self._apply(collection, arrivals, out), out)
            self.due = min(self.due, self._next_event(collection))
        self._wake_if_finished()

    def tick(self, out: Output) -> None:
        for collection in self.collections.values():
            progress = self._progress[collection.name]
            if progress.run and progress.run.outcome:
                self._finish(collection, progress, progress.run, out)
            self._changed(collection, [], out)
            if self._next_run(collection) <= out.now:
                self._start(collection, progress, out.now)
        self.due = min(map(self._next_event, self.collections.values()), default=math.inf)
        self._wake_if_finished()

    def request_run(self, name: str) -> int:
        """Returns what `finished_runs` will be once a run has covered all that is held now."""
        progress = self._progress[name]
        progress.requested, self.due = True, 0
        return progress.finished_runs + (2 if progress.run else 1)

    def status(self, name: str) -> dict[str, Any]:
        collection, progress = self.collections[name], self._progress[name]
        return {
            "collection": name,
            "items": len(collection.items),
            "run": collection.head.runs,
            "changed": collection.head.changes != collection.head.published_changes,
            "running": progress.run is not None or progress.requested,
            "finished_runs": progress.finished_runs,
            "error": progress.error,
        }

    def overdue_seconds(self) -> float:
        heads = [collection.head for collection in list(self.collections.values())]
        waiting = [head.waiting_since for head in heads if head.changes != head.published_changes]
        return max(0, time.time() - self._method.interval_seconds - min(waiting, default=math.inf))

    def _apply(self, collection: Collection, records: list[Forwarded], out: Output) -> list[str]:
        changed = []
        parse, now = self._method.parse, int(out.now * 1000)
        for record in records:
            try:
                item_id, payload = parse(orjson.loads(record.value or b""))
                if item_id is None:
                    item_id = (
                        f"{record.origin_topic}/{record.origin_partition}/{record.origin_offset}"
                    )
                if record.replayed and record.timestamp <= collection.last_change(item_id):
                    raise Refused("superseded", "a later record has changed or deleted this item")
            except Refused as refusal:
                out.reject(record, refusal)
                continue
            # A producer's clock that runs ahead must not hold the window open.
            time_ms = record.timestamp if 0 <= record.timestamp < now else now
            if payload is None:
                collection.delete(item_id, time_ms, out)
            else:
                collection.store(item_id, payload, time_ms, out)
            changed.append(item_id)
        return changed

    def _changed(self, collection: Collection, ids: list[str], out: Output) -> None:
        expired = collection.trim(self._method.window(collection.name), out)
        if not ids and not expired:
            return
        if collection.head.changes == collection.head.published_changes:
            collection.head.waiting_since = out.now
        collection.head.changes += 1
        collection.save_head(out)
        if self._method.place:
            distinct = dict.fromkeys([*ids, *expired])
            if run := self._progress[collection.name].run:
                run.changed.update(distinct)
            self._assign(collection, self._placed(collection, distinct), out)

    def _placed(self, collection: Collection, ids: Iterable[str]) -> dict[str, int | None]:
        assert self._method.place
        clusters: dict[str, int | None] = dict.fromkeys(ids)
        if held := [item_id for item_id in clusters if item_id in collection.items]:
            placed = self._method.place(collection, [collection.payload(each) for each in held])
            clusters.update(zip(held, placed, strict=True))
        return clusters

    def _assign(self, collection: Collection, clusters: dict[str, int | None], out: Output) -> None:
        topic, member_field = self._method.assignments, self._method.member_field
        for member, cluster in clusters.items():
            collection.set_member(member, cluster, out)
            if topic:
                assignment = {
                    "collection": collection.name,
                    member_field: member,
                    "cluster": cluster,
                }
                held = member in collection.items if self._method.place else cluster is not None
                value = json_value(assignment if held else assignment | {"deleted": True})
                out.emit(topic, member.encode(), value)

    def _next_run(self, collection: Collection) -> float:
        head, progress = collection.head, self._progress[collection.name]
        if progress.run:
            return math.inf
        if progress.requested:
            return 0
        if head.changes == head.published_changes:
            return math.inf
        interval = self._method.interval_seconds
        wait = interval if head.runs else min(interval, _FIRST_RUN_SECONDS)
        return max(head.waiting_since + wait, progress.not_before)

    def _next_event(self, collection: Collection) -> float:
        seconds = self._method.window(collection.name).seconds
        oldest = next(iter(collection.items.values()), None) if seconds else None
        # A second late, so that a steady stream expires in batches.
        expiry = item_time(oldest) / 1000 + seconds + 1 if oldest else math.inf
        return min(expiry, self._next_run(collection))

    def _start(self, collection: Collection, progress: _Progress, now: float) -> None:
        fields = {
            "collection": collection.name,
            "now": now,
            "members": collection.members.copy(),
            "attachments": collection.attachments,
            "next_cluster_id": collection.head.next_cluster_id,
            "sorted": self._method.sorts_items,
        }
        method = self._method
        run = Run(method.run, fields, collection.items.copy(), method.timeout_seconds, self._wake)
        progress.run, progress.requested = run, False
        progress.snapshot_changes = collection.head.changes
        if collection.items:
            self._launcher.submit(run)
        else:
            run.result, run.outcome = Result({}), "success"

    def _wake(self) -> None:
        self.due = 0

    def _wake_if_finished(self) -> None:
        """Follows each change of `due`, which may have overwritten the launcher's call."""
        if any(progress.run and progress.run.outcome for progress in self._progress.values()):
            self._wake()

    def _finish(self, collection: Collection, progress: _Progress, run: Run, out: Output) -> None:
        lane = self._method.lane
        progress.run, progress.error = None, run.error
        progress.finished_runs += 1
        out.on_commit(metrics.RUNS.labels(lane, run.outcome).inc)
        if run.result is None:
            # The last result stands, and the schedule tries again.
            log.error("a periodic run failed", extra={"lane": lane, "cause": run.error})
            progress.not_before = out.now + self._method.interval_seconds
            return
        collection.head.published_changes = progress.snapshot_changes
        collection.head.waiting_since = run.fields["now"]
        self._publish(collection, run, run.result, out)
        out.on_commit(metrics.LAST_RUN.labels(lane).set_to_current_time)
        out.on_commit(lambda: metrics.RUN_SECONDS.labels(lane).set(run.seconds))

    def _publish(self, collection: Collection, run: Run, result: Result, out: Output) -> None:
        head = collection.head
        head.runs += 1
        head.next_cluster_id = max(
            head.next_cluster_id, max(result.members.values(), default=-1) + 1
        )
        collection.save_head(out)
        collection.set_attachments(result.attachments, out)
        clusters: dict[str, int | None] = dict.fromkeys(collection.members) | result.members
        if run.changed:
            clusters |= self._placed(collection, sorted(run.changed))
        moved = {member: c for member, c in clusters.items() if c != collection.members.get(member)}
        self._assign(collection, moved, out)
        about = {
            "collection": collection.name,
            "run": head.runs,
            "time": run.fields["now"],
            "items": run.size,
        }
        summary = orjson.dumps(about | result.summary, option=orjson.OPT_SERIALIZE_NUMPY)
        out.emit(self._method.results, collection.name.encode(), summary if run.size else None)

"""Decides when a partition's collections run, and takes in what the runs give."""

import itertools
import logging
import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from siftstream.collections import metrics
from siftstream.collections.collection import Collection
from siftstream.collections.job import Item
from siftstream.collections.launcher import Launcher, Run
from siftstream.collections.publishing import Publisher
from siftstream.collections.settings import WindowSettings
from siftstream.runtime import Output

log = logging.getLogger(__name__)

# A collection's first result comes this soon, whatever the interval.
_FIRST_RUN_SECONDS = 5
# A batch this large is part of a bulk load. A new collection runs whenever such a load pauses.
_BULK_ITEMS, _BULK_PAUSE_SECONDS = 200, 1
_REHEARSED_ITEMS = 100


@dataclass
class _Progress:
    """What is known of a collection's runs on this worker alone."""

    run: Run | None = None
    snapshot_changes: int = 0
    requested: bool = False
    new_until: float = 0
    loading_until: float | None = None
    not_before: float = 0
    finished_runs: int = 0


class Runs:
    def __init__(self, publisher: Publisher, launcher: Launcher, wake: Callable[[], None]) -> None:
        # The launcher's thread adds to this.
        self.finished: deque[Run] = deque()
        self._method, self._publisher = publisher.method, publisher
        self._launcher, self._wake = launcher, wake
        self._progress: defaultdict[str, _Progress] = defaultdict(_Progress)

    def request(self, collection: Collection) -> int:
        """Returns what `finished_runs` will be once a run has covered all that is held now."""
        progress = self._progress[collection.name]
        if progress.run and not progress.run.started:
            # It may be far back in the queue.
            progress.run.cancelled, progress.run = True, None
        if progress.run and progress.snapshot_changes == collection.head.changes:
            return progress.finished_runs + 1
        progress.requested = True
        return progress.finished_runs + (2 if progress.run else 1)

    def status(self, name: str) -> dict[str, Any]:
        progress = self._progress[name]
        running = progress.run is not None or progress.requested
        return {"running": running, "finished_runs": progress.finished_runs}

    def note_change(
        self, collection: Collection, ids: Sequence[str], withdrawn: Iterable[Item], now: float
    ) -> None:
        progress = self._progress[collection.name]
        if not (collection.head.runs or progress.new_until):
            progress.new_until = now + self._method.interval_seconds
        is_new = now < progress.new_until and collection.name not in self._method.reserved
        if is_new and len(ids) >= _BULK_ITEMS:
            progress.loading_until = now + _BULK_PAUSE_SECONDS
            sample = itertools.islice(collection.items.values(), _REHEARSED_ITEMS)
            self._launcher.warm_up(self._run(collection, list(sample), now, {}))
        if progress.run and self._method.place:
            progress.run.changed.update(ids)
            progress.run.withdrawn += withdrawn

    def cancel(self, name: str) -> None:
        if (progress := self._progress.pop(name, None)) and progress.run:
            progress.run.cancelled = True

    def next_start(self, collection: Collection) -> float:
        head, progress = collection.head, self._progress[collection.name]
        if progress.run or not (progress.requested or head.is_stale):
            return math.inf
        if progress.requested:
            return 0
        start = head.waiting_since + self._method.interval_seconds
        if progress.loading_until:
            start = min(start, progress.loading_until)
        elif not head.runs:
            start = min(start, head.waiting_since + _FIRST_RUN_SECONDS)
        return max(start, progress.not_before)

    def start(self, collection: Collection, settings: WindowSettings, now: float) -> None:
        progress = self._progress[collection.name]
        run = self._run(collection, list(collection.items.values()), now, settings.model_dump())
        self._launcher.submit(run, progress.requested, first=not collection.head.runs)
        progress.run, progress.requested, progress.loading_until = run, False, None
        progress.snapshot_changes = collection.head.changes

    def finish(self, collection: Collection, run: Run, out: Output) -> None:
        lane, head, progress = self._method.lane, collection.head, self._progress[collection.name]
        progress.run, head.error = None, run.error
        progress.finished_runs += 1
        out.on_commit(metrics.RUNS.labels(lane, run.outcome).inc)
        if run.result is None:
            # The last result stands, and the schedule tries again.
            log.error("a periodic run failed", extra={"lane": lane, "cause": run.error})
            progress.not_before = out.now + self._method.interval_seconds
            return
        head.published_changes, head.waiting_since = progress.snapshot_changes, run.fields["now"]
        self._publisher.publish(collection, run, run.result, out)
        out.on_commit(metrics.LAST_RUN.labels(lane).set_to_current_time)
        out.on_commit(lambda: metrics.RUN_SECONDS.labels(lane).set(run.seconds))

    def _run(
        self, collection: Collection, items: list[Item], now: float, settings: dict[str, Any]
    ) -> Run:
        method = self._method
        fields = {
            "collection": collection.name,
            "now": now,
            "members": collection.members.copy(),
            "attachments": collection.attachments,
            "next_cluster_id": collection.head.next_cluster_id,
            "settings": settings,
        }
        return Run(
            method.run, fields, items, method.sorts_items, method.timeout_seconds, self._done
        )

    def _done(self, run: Run) -> None:
        self.finished.append(run)
        self._wake()

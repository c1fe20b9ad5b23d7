"""What a scheduled lane tells its readers: assignments, summaries and events."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import msgspec
import orjson

from siftstream.collections import metrics
from siftstream.collections.collection import Collection
from siftstream.collections.job import Item, Result
from siftstream.collections.launcher import Run
from siftstream.collections.method import Fields, Method
from siftstream.runtime import Output, json_value


@dataclass(frozen=True)
class Publisher:
    method: Method
    # The result topic as followed. A state from release 0.1.0 lacks its own copy of the summary.
    summaries: Mapping[str, bytes]

    def latest(self, collection: Collection) -> bytes | None:
        if not collection.head.runs:
            return None
        return collection.summary or self.summaries.get(collection.name)

    def place(self, collection: Collection, ids: Iterable[str], out: Output) -> None:
        """Give changed items their clusters without waiting for a run."""
        placed = self._placed(collection, ids)
        self._assign(collection, _clusters_of(placed), out, placed)

    def redact(self, collection: Collection, withdrawn: Sequence[Item], out: Output) -> None:
        if self.method.redact and withdrawn and (published := self.latest(collection)):
            summary = orjson.loads(published)
            self.method.redact(summary, withdrawn)
            if summary != orjson.loads(published):
                self._summarise(collection, summary, out)

    def publish(self, collection: Collection, run: Run, result: Result, out: Output) -> None:
        head = collection.head
        head.runs += 1
        head.next_cluster_id = max(
            head.next_cluster_id, max(result.members.values(), default=-1) + 1
        )
        collection.set_attachments(result.attachments, out)
        clusters: dict[str, int | None] = dict.fromkeys(collection.members) | result.members
        placed = self._placed(collection, sorted(run.changed)) if run.changed else {}
        clusters |= _clusters_of(placed)
        moved = {member: c for member, c in clusters.items() if c != collection.members.get(member)}
        self._assign(collection, moved, out, placed)
        about = {
            "collection": collection.name,
            "run": head.runs,
            "time": run.fields["now"],
            "items": run.size,
        }
        summary = about | result.summary
        if self.method.redact and run.withdrawn:
            self.method.redact(summary, run.withdrawn)
        self._summarise(collection, summary, out)
        for event in result.events:
            assert self.method.events
            out.emit(self.method.events, collection.name.encode(), json_value(about | event))
            out.on_commit(metrics.EVENTS.labels(self.method.lane, event["event"]).inc)

    def retract(self, collection: Collection, members: Iterable[str], out: Output) -> None:
        """Take back all that was published of a collection that is now empty."""
        self._assign(collection, dict.fromkeys(members), out, {})
        collection.set_attachments({}, out)
        collection.set_summary(None, out)
        out.emit(self.method.results, collection.name.encode(), None)

    def _summarise(self, collection: Collection, summary: Fields, out: Output) -> None:
        content = bytes(memoryview(orjson.dumps(summary, option=orjson.OPT_SERIALIZE_NUMPY)))
        collection.set_summary(content, out)
        out.emit(self.method.results, collection.name.encode(), content)

    def _placed(self, collection: Collection, ids: Iterable[str]) -> dict[str, Fields]:
        assert self.method.place
        placed: dict[str, Fields] = {item_id: {} for item_id in ids}
        if held := [item_id for item_id in placed if item_id in collection.items]:
            payloads = [collection.items[item_id].payload for item_id in held]
            placed.update(zip(held, self.method.place(collection, payloads), strict=True))
        return placed

    def _assign(
        self,
        collection: Collection,
        clusters: dict[str, int | None],
        out: Output,
        placed: Mapping[str, Fields],
    ) -> None:
        collection.set_members(clusters, out)
        if not (clusters and self.method.assignments):
            return
        emitted, member_field = out.emitted[self.method.assignments], self.method.member_field
        for member, cluster in clusters.items():
            assignment = {"collection": collection.name, member_field: member, "cluster": cluster}
            if member in placed:
                assignment |= placed[member]
            if not (member in collection.items if self.method.place else cluster is not None):
                assignment["deleted"] = True
            emitted.append((member.encode(), msgspec.json.encode(assignment), []))


def _clusters_of(placed: Mapping[str, Fields]) -> dict[str, int | None]:
    return {member: placement.get("cluster") for member, placement in placed.items()}

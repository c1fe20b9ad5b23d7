"""Everything that one batch causes. It is committed whole or not at all."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, cast

from msgspec.structs import replace

from siftstream.errors import Refused
from siftstream.kafka.records import Headers, Outgoing, Record
from siftstream.kafka.topics import Topic
from siftstream.runtime.packs import singles
from siftstream.runtime.records import Forwarded

if TYPE_CHECKING:
    from siftstream.kafka.relaying import Relay


class Output:
    """Collects a processor's results; tests can pass one in and read its attributes."""

    def __init__(
        self, topic: str = "", partition: int = 0, now: float | None = None, caught_up: bool = True
    ) -> None:
        self.topic, self.partition = topic, partition
        self.now = time.time() if now is None else now
        # Whether the stage had read all that its partition held when it last asked.
        self.caught_up = caught_up
        self.emitted: defaultdict[Topic, list[Outgoing]] = defaultdict(list)
        # Like `emitted`, for records that were read as `Frames`. None of them is empty.
        self.relayed: list[tuple[Topic, Relay]] = []
        self.forwarded: defaultdict[Topic, list[Forwarded]] = defaultdict(list)
        self.state: dict[bytes, bytes | None] = {}
        self.rejected: list[tuple[Forwarded, Refused]] = []
        self.write_hooks: dict[Topic, Callable[[list[int], Output], None]] = {}
        self.commit_hooks: list[Callable[[], object]] = []

    def emit(
        self, topic: Topic, key: bytes | None, value: bytes | None, headers: Headers | None = None
    ) -> None:
        """Write to a topic. What one partition emits stays on one partition, in order."""
        self.emitted[topic].append((key, value, headers or []))

    def put(self, key: bytes, value: bytes | None) -> None:
        """Store an item of this partition's state; None deletes it."""
        self.state.pop(key, None)
        self.state[key] = value

    def forward(self, work: Topic, route: str, record: Record, value: bytes | None = None) -> None:
        """Pass a record, or `value` in its place, to the one processor that handles `route`."""
        [forwarded] = self.with_origins(route, [record])
        forwarded.value = record.value if value is None else value
        self.forwarded[work].append(forwarded)

    def reject(self, record: Record, refusal: Refused) -> None:
        """Make a dead letter of a record."""
        # Its traceback would keep the whole batch alive, until the garbage collector's rare visit.
        refusal.__traceback__ = refusal.__context__ = refusal.__cause__ = None
        route = record.route if isinstance(record, Forwarded) else ""
        self.rejected += [(each, refusal) for each in singles(self.with_origins(route, [record]))]

    def when_written(self, topic: Topic, hook: Callable[[list[int], "Output"], None]) -> None:
        """Learn the offsets of what was emitted to `topic`, in time to store them with it."""
        self.write_hooks[topic] = hook

    def on_commit(self, hook: Callable[[], object]) -> None:
        """Run something quick, such as counting a metric, only if the batch is committed."""
        self.commit_hooks.append(hook)

    def with_origins(self, route: str, records: Sequence[Record]) -> list[Forwarded]:
        """Copies of records of one kind, as a work topic carries them."""
        if records and isinstance(records[0], Forwarded):
            passed = cast(Sequence[Forwarded], records)
            return [replace(record, route=route, offset=0, place=0) for record in passed]
        topic, partition = self.topic, self.partition
        return [
            Forwarded(route, r.key, r.value, r.headers, r.timestamp, topic, partition, r.offset)
            for r in records
        ]

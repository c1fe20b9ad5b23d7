"""Everything that one batch causes. It is committed whole or not at all."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from siftstream.errors import Refused
from siftstream.kafka.records import Headers, Outgoing, Record
from siftstream.kafka.topics import Topic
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

    def forward(
        self,
        work: Topic,
        route: str,
        record: Record,
        value: bytes | None = None,
        parsed: object = None,
    ) -> None:
        """Pass a record, or `value` in its place, to the one processor that handles `route`."""
        self.forwarded[work].append(self._with_origin(route, record, value, parsed))

    def forward_all(self, work: Topic, routed: Sequence[tuple[str, Record, object]]) -> None:
        """`forward` for many records at once, each between its route and its parsed form."""
        self.forwarded[work] += [
            self._with_origin(route, record, None, parsed) for route, record, parsed in routed
        ]

    def reject(self, record: Record, refusal: Refused) -> None:
        """Make a dead letter of a record."""
        # Its traceback would keep the whole batch alive, until the garbage collector's rare visit.
        refusal.__traceback__ = refusal.__context__ = refusal.__cause__ = None
        route = record.route if isinstance(record, Forwarded) else ""
        self.rejected.append((self._with_origin(route, record, None), refusal))

    def when_written(self, topic: Topic, hook: Callable[[list[int], "Output"], None]) -> None:
        """Learn the offsets of what was emitted to `topic`, in time to store them with it."""
        self.write_hooks[topic] = hook

    def on_commit(self, hook: Callable[[], object]) -> None:
        """Run something quick, such as counting a metric, only if the batch is committed."""
        self.commit_hooks.append(hook)

    def _with_origin(
        self, route: str, record: Record, value: bytes | None, parsed: object = None
    ) -> Forwarded:
        content = record.value if value is None else value
        if type(record) is Forwarded:
            return replace(record, route=route, value=content, offset=0, place=0, parsed=parsed)
        return Forwarded(
            route, record.key, content, record.headers, record.timestamp,
            self.topic, self.partition, record.offset, False, 0, 0, parsed,
        )  # fmt: skip

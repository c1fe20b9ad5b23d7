"""A lane on Kafka: its stages, their processors, and the state that all workers follow."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from siftstream.kafka.records import Record
from siftstream.kafka.topics import MIB, Topic
from siftstream.runtime.output import Output


def group_of(lane: str) -> str:
    return f"siftstream-{lane}"


class Postponed(Exception):
    """A processor lacks something from outside, and has changed nothing. Its batch comes again."""


class Processor:
    """A stage's work on one partition.

    Unless their stage is `parallel`, a lane's processors share one thread and need no locks.
    After any failure a processor is closed and a new one restored, so it never undoes anything.
    """

    # `tick` runs once the wall clock passes this. Any thread may set it.
    due: float = math.inf

    def restore(self, state: dict[bytes, bytes]) -> None:
        """Take what `Output.put` has stored, in the order of each key's last write."""

    def process(self, records: Sequence[Any], out: Output) -> None:
        """Handle a batch: of `Forwarded` in a stage with state, of `Record` in any other."""
        raise NotImplementedError

    def tick(self, out: Output) -> None:
        """Do work that time brings, and set `due` again if there will be more."""

    def close(self) -> None:
        """Release what is held outside this process's memory."""


@dataclass(frozen=True)
class Stage:
    """A topic and what handles it. A stage with `state` reads a work topic."""

    topic: Topic
    processor: Callable[[], Processor]
    # A value that must work. It warms the kernels, and tells a bad record from bad code.
    probe: bytes
    state: Topic | None = None
    max_record_bytes: int = MIB
    batch_records: int = 20_000
    # A backlog is read so much at a time. Large records need more to be worth a transaction.
    fetch_bytes: int = field(default=2 * MIB, kw_only=True)
    # Under steady traffic, the time from one batch to the next over all its partitions.
    pace_seconds: float = field(default=0.012, kw_only=True)
    # The lane only samples this topic: it is read in no hurry, and not counted as input.
    sampled: bool = False
    # For how many seconds on end it gives way to a backlog of input.
    most_pauses: int = 10
    # For a thread-safe stage without state: one partition's kernels run beside another's Python.
    parallel: bool = False
    # Its processor reads `Frames`, so the runtime need not make an object of each record.
    framed: bool = field(default=False, kw_only=True)
    # Its records are dead letters on their second try.
    replays: bool = False
    # What the stored items are read into, for `Processor.restore`.
    new_state: Callable[[], dict[bytes, bytes]] = dict

    @property
    def reads_input(self) -> bool:
        """Work topics and sampled ones hold only what an earlier stage has already let in."""
        return self.state is None and not self.sampled


@dataclass(frozen=True)
class Followed:
    """A compacted topic that each worker reads from the start before the lane begins.

    `apply` runs on the lane's thread. A record whose value is None deletes its key.
    """

    topic: Topic
    apply: Callable[[Sequence[Record]], None]


class Latest(dict[str, bytes]):
    """The current value of each key on a followed topic."""

    def apply(self, records: Sequence[Record]) -> None:
        for record in records:
            name = (record.key or b"").decode(errors="replace")
            if record.value is None:
                self.pop(name, None)
            else:
                self[name] = record.value


@dataclass(frozen=True, kw_only=True)
class Topology:
    name: str
    stages: Sequence[Stage]
    outputs: Sequence[Topic]
    followed: Sequence[Followed] = ()
    # Calls the kernels that no probe reaches, before a worker is ready and in `siftstream compile`.
    warm_up: Callable[[], object] = lambda: None

    def topics(self) -> list[Topic]:
        return [
            *(stage.topic for stage in self.stages),
            *(stage.state for stage in self.stages if stage.state),
            *(followed.topic for followed in self.followed),
            *self.outputs,
        ]

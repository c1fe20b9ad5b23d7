"""What a lane declares: its stages, their processors, and the state that all workers follow."""

import math
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from siftstream.stream.output import Output
from siftstream.stream.records import Record
from siftstream.topics import MIB, Topic

if TYPE_CHECKING:
    from siftstream.stream.runtime import Runtime


def work_topic(name: str, max_bytes: int = 8 * MIB) -> Topic:
    """Where `Output.forward` brings records that share state together."""
    return Topic(f"siftstream.{name}.work", max_bytes=max_bytes)


def state_topic(name: str, max_bytes: int = 8 * MIB) -> Topic:
    """Partitioned like the work topic, so that state moves with its partition."""
    return Topic(f"siftstream.{name}.state", compacted=True, max_bytes=max_bytes)


def shared_topic(name: str, max_bytes: int = 8 * MIB) -> Topic:
    """State that every worker follows."""
    return Topic(f"siftstream.{name}.shared", compacted=True, max_bytes=max_bytes, partitions=1)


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
    # The lane only samples this topic: it is read in no hurry, and not counted as input.
    sampled: bool = False
    # For a thread-safe stage without state: one partition's kernels run beside another's Python.
    parallel: bool = False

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
class Lane:
    name: str
    stages: Sequence[Stage]
    outputs: Sequence[Topic]
    followed: Sequence[Followed] = ()
    # Runs on the event loop while the brokers can be reached, and anew after each outage.
    background: Callable[["Runtime"], Coroutine[Any, Any, None]] | None = None

    def topics(self) -> list[Topic]:
        return [
            *(stage.topic for stage in self.stages),
            *(stage.state for stage in self.stages if stage.state),
            *(followed.topic for followed in self.followed),
            *self.outputs,
        ]

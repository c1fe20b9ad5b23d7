"""A stage's input on one partition, cut into batches."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from siftstream.kafka.frames import Frames, offset_of_first
from siftstream.kafka.reader import Reader
from siftstream.runtime.packs import singles, size_of, unpack
from siftstream.runtime.topology import Stage

# A slow stage gets smaller batches, so that it commits, and can stop, about this often.
_BATCH_SECONDS = 0.5


class Position(NamedTuple):
    """The next record to handle: an offset and, on a work topic, a place in that pack."""

    offset: int
    place: int = 0


class Feed:
    def __init__(self, stage: Stage, reader: Reader, start: Position) -> None:
        self.reader = reader
        self.records_per_offset = 1.0
        self._stage = stage
        self._start = start
        self._limit = min(stage.batch_records, 1000)
        # What was decoded, and how much of that has been taken.
        self._decoded: Sequence[Any] = ()
        self._taken = 0
        # The place there of a record that is known to crash, and why. It is a batch of its own.
        self._culprit: tuple[int, BaseException] | None = None
        self.postponed = False

    @property
    def has_more(self) -> bool:
        return self._taken < len(self._decoded) or self.reader.buffered

    @property
    def position(self) -> Position:
        """Where to resume, once all that was taken has been handled."""
        if following := self._decoded[self._taken : self._taken + 1]:
            place = following[0].place if self._stage.state else 0
            return Position(offset_of_first(following), place)
        offset = self.reader.position
        return self._start if offset == self._start.offset else Position(offset)

    def take(self) -> tuple[Sequence[Any], BaseException | None]:
        """A batch and, if it is one record that is known to crash, the cause."""
        if self._taken == len(self._decoded):
            self._decoded, self._taken = self._decode(), 0
        start, end, cause = self._taken, self._taken + self._limit, None
        if self._stage.state:
            sizes = list(accumulate(map(size_of, self._decoded[start:end])))
            end = start + bisect_left(sizes, self._limit) + 1
        if self._culprit and self._culprit[0] == start:
            end, cause, self._culprit = start + 1, self._culprit[1], None
        elif self._culprit:
            end = min(end, self._culprit[0])
        batch = self._decoded[start:end]
        self._taken += len(batch)
        return batch, cause

    def release(self) -> None:
        """Nothing that was taken will be put back."""
        if self._taken == len(self._decoded):
            self._decoded, self._taken = (), 0

    def unbundle(self, count: int) -> Sequence[Any]:
        """The last batch as single records, which it also is when it is put back."""
        batch = self._decoded[self._taken - count : self._taken]
        if self._stage.state:
            batch = singles(batch)
            self._decoded, self._taken = [*batch, *self._decoded[self._taken :]], len(batch)
        return batch

    def put_back(self, count: int, culprit: tuple[int, BaseException] | None) -> None:
        """Offer the last batch again, in smaller ones. `culprit` has its place in that batch."""
        self._taken -= count
        self._culprit = culprit and (self._taken + culprit[0], culprit[1])
        self.slow_down(count)

    def postpone(self, count: int) -> None:
        """Offer the last batch again, after a pause."""
        self._taken, self.postponed = self._taken - count, True

    def slow_down(self, records: int) -> None:
        self._limit = max(1, records // 2)

    def rewind(self) -> None:
        """The reader has gone back, so the pack that we started in is another one now."""
        self._start = Position(self.reader.position)

    def pace(self, records: int, seconds: float) -> None:
        affordable = int(records * _BATCH_SECONDS / max(seconds, 1e-6))
        if seconds > _BATCH_SECONDS:
            self._limit = max(1, affordable)
        elif records >= self._limit:
            self._limit = min(self._stage.batch_records, affordable, 2 * records)

    def _decode(self) -> Sequence[Any]:
        if self._stage.state is None:
            taken = self.reader.take(self._stage.batch_records)
            return (
                Frames.read(taken) if self._stage.framed and not taken.unread else taken.records()
            )
        before = self.reader.position
        records = [record for pack in self.reader.take().records() for record in unpack(pack)]
        if records:
            self.records_per_offset = sum(map(size_of, records)) / (self.reader.position - before)
            if records[0].offset == self._start.offset and self._start.place:
                return singles(records)[self._start.place :]
        return records

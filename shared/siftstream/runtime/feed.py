"""A stage's input on one partition, cut into batches."""

from typing import Any, NamedTuple

from siftstream.kafka.reader import Reader
from siftstream.runtime.packs import unpack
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
        self._pending: list[Any] = []
        # A pending record that is known to crash, and why. It is a batch of its own.
        self.culprit: tuple[Any, BaseException] | None = None
        self.postponed = False

    @property
    def has_more(self) -> bool:
        return bool(self._pending) or self.reader.buffered

    @property
    def position(self) -> Position:
        """Where to resume, once all that was taken has been handled."""
        if self._pending:
            record = self._pending[0]
            return Position(record.offset, record.place if self._stage.state else 0)
        offset = self.reader.position
        return self._start if offset == self._start.offset else Position(offset)

    def take(self) -> list[Any]:
        if not self._pending:
            self._pending = self._decode()
        size = self._limit
        if self.culprit:
            place = next(n for n, it in enumerate(self._pending) if it is self.culprit[0])
            size = min(size, place or 1)
        batch, self._pending = self._pending[:size], self._pending[size:]
        return batch

    def put_back(self, batch: list[Any]) -> None:
        """Offer the same records again, in smaller batches."""
        self._pending = batch + self._pending
        self.slow_down(len(batch))

    def postpone(self, batch: list[Any]) -> None:
        """Offer the same records again, after a pause."""
        self._pending, self.postponed = batch + self._pending, True

    def slow_down(self, records: int) -> None:
        self._limit = max(1, records // 2)

    def rewind(self) -> None:
        """The reader has gone back, so the pack that we started in is another one now."""
        self._start = Position(self.reader.position)

    def pace(self, records: int, seconds: float) -> None:
        affordable = int(records * _BATCH_SECONDS / max(seconds, 1e-6))
        if seconds > _BATCH_SECONDS:
            self._limit = max(1, affordable)
        elif records == self._limit:
            self._limit = min(self._stage.batch_records, affordable, 2 * records)

    def _decode(self) -> list[Any]:
        if self._stage.state is None:
            return self.reader.take(self._stage.batch_records)
        before = self.reader.position
        records = [record for pack in self.reader.take() for record in unpack(pack)]
        if records:
            self.records_per_offset = len(records) / (self.reader.position - before)
            if records[0].offset == self._start.offset:
                del records[: self._start.place]
        return records

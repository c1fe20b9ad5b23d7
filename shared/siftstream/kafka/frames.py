"""Records left as Kafka frames them, for a stage that passes most of its input on.

An object for each record, made and then encoded again, costs more than scoring a message does.
The layout is that of https://kafka.apache.org/documentation/#recordbatch.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeAlias, overload

import numpy as np
from aiokafka.record.default_records import DefaultRecordBatchBuilder
from numpy.typing import NDArray

from siftstream.kafka.batches import (
    CHECKED_FROM,
    COUNT_AT,
    FIRST_TIME_AT,
    HEADER_BYTES,
    LAST_TIME_AT,
    LENGTH_AT,
    LENGTH_END,
    Batches,
)
from siftstream.kafka.records import Record
from siftstream.kernels import kernel
from siftstream.kernels.text import Ints, bounds_of, lean_kernel, subroutine

Octets: TypeAlias = NDArray[np.uint8]

# The columns of a row. A key's span has its length, and the headers' their count; a value's has
# neither. PLACE is the record's among those that were read together.
PLACE, OFFSET, TIME, KEY, KEY_END, VALUE, VALUE_END, HEADERS, HEADERS_END = range(9)
COLUMNS = 9

# Among a batch's attributes, with which its checked part begins.
_TIMED_BY_BROKER = 0b1000
_LONGEST_VARINT = 10


@dataclass(frozen=True, eq=False)
class Frames(Sequence[Record]):
    """Taking a single record out decodes them all, once, and gives it as it came."""

    data: bytes
    rows: Ints
    _decoded: Callable[[], Sequence[Record]]

    @classmethod
    def read(cls, batches: Batches) -> "Frames":
        return cls(*_framed(batches.unpacked, batches.start), cache(batches.records))

    @classmethod
    def of(cls, records: Sequence[Record]) -> "Frames":
        if isinstance(records, Frames):
            return records
        builder = DefaultRecordBatchBuilder(2, 0, False, -1, -1, 0, 2**31 - 1)
        for place, record in enumerate(records):
            builder.append(place, 0, record.key, record.value, record.headers)
        data, rows = _framed([builder.build()], 0)
        rows[:, OFFSET] = [record.offset for record in records]
        rows[:, TIME] = [record.timestamp for record in records]
        return cls(data, rows, lambda: records)

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, place: int) -> Record: ...
    @overload
    def __getitem__(self, place: slice | NDArray[Any]) -> "Frames": ...
    def __getitem__(self, place: int | slice | NDArray[Any]) -> "Record | Frames":
        if isinstance(place, int):
            return self._decoded()[int(self.rows[place, PLACE])]
        return Frames(self.data, self.rows[place], self._decoded)

    @property
    def octets(self) -> Octets:
        return np.frombuffer(self.data, np.uint8)

    def value(self, place: int) -> bytes:
        """A null one is empty."""
        return self.data[self.rows[place, VALUE] : self.rows[place, VALUE_END]]

    def values(self) -> Iterator[bytes]:
        starts, ends = self.rows[:, VALUE].tolist(), self.rows[:, VALUE_END].tolist()
        return map(self.data.__getitem__, map(slice, starts, ends))

    def with_values(self, values: Mapping[int, bytes]) -> "Frames":
        """With other values at some places."""
        if not values:
            return self
        rows, places = self.rows.copy(), list(values)
        bounds = len(self.data) + bounds_of(list(map(len, values.values())))
        rows[places, VALUE], rows[places, VALUE_END] = bounds[:-1], bounds[1:]
        return replace(self, data=b"".join([self.data, *values.values()]), rows=rows)

    def cut_before_last(self, byte: bytes) -> "Frames":
        """With each value ending before its last such byte."""
        rows = self.rows.copy()
        _cut(self.octets, rows, ord(byte))
        return replace(self, rows=rows)


def timestamps_of(records: Sequence[Record]) -> Ints:
    if isinstance(records, Frames):
        return records.rows[:, TIME]
    return np.array([record.timestamp for record in records], np.int64)


def offset_of_first(records: Sequence[Record]) -> int:
    return int(records.rows[0, OFFSET]) if isinstance(records, Frames) else records[0].offset


def largest_value(records: Sequence[Record]) -> int:
    if isinstance(records, Frames):
        return int((records.rows[:, VALUE_END] - records.rows[:, VALUE]).max(initial=0))
    return max([len(record.value or b"") for record in records], default=0)


def _framed(batches: Sequence[bytes], start: int) -> tuple[bytes, Ints]:
    data = b"".join(batches)
    return data, _split(np.frombuffer(data, np.uint8), start)


@kernel(error_model="numpy")
def _split(data: Octets, start: int) -> Ints:
    """A row for each record from the offset `start` on."""
    total = batch = 0
    while batch < len(data):
        total += _integer(data, batch + COUNT_AT, 4)
        batch += LENGTH_END + _integer(data, batch + LENGTH_AT, 4)
    rows, count, batch = np.empty((min(total, len(data)), COLUMNS), np.int64), 0, 0
    while batch < len(data):
        end = min(len(data), batch + LENGTH_END + _integer(data, batch + LENGTH_AT, 4))
        first_offset, at = _integer(data, batch, 8), batch + HEADER_BYTES
        by_broker = _integer(data, batch + CHECKED_FROM, 2) & _TIMED_BY_BROKER
        time = _integer(data, batch + (LAST_TIME_AT if by_broker else FIRST_TIME_AT), 8)
        for _ in range(_integer(data, batch + COUNT_AT, 4)):
            row = rows[count]
            if not _read_record(data, at, end, row):
                raise ValueError("a record does not fit its batch")
            row[PLACE], at = count, row[HEADERS_END]
            row[OFFSET] += first_offset
            row[TIME] = time if by_broker else time + row[TIME]
            count += row[OFFSET] >= start
        batch = end
    return rows[:count]


@subroutine
def _read_record(data: Octets, at: int, end: int, row: Ints) -> bool:
    """Its offset and time are left relative to the batch's. False if it passes `end`."""
    length, at = _varint(data, at, end)
    row[HEADERS_END] = at + length
    # One byte of attributes, which no version uses.
    row[TIME], at = _varint(data, at + 1, end)
    row[OFFSET], row[KEY] = _varint(data, at, end)
    length, at = _varint(data, row[KEY], end)
    row[KEY_END] = at + min(max(length, 0), end)
    length, row[VALUE] = _varint(data, row[KEY_END], end)
    row[VALUE_END] = row[HEADERS] = row[VALUE] + min(max(length, 0), end)
    return bool(row[HEADERS] < row[HEADERS_END] <= end)


@subroutine
def _integer(data: Octets, at: int, size: int) -> int:
    value = 0
    for octet in data[at : at + size]:
        value = value << 8 | np.int64(octet)  # type: ignore[assignment]
    return value


@subroutine
def _varint(data: Octets, at: int, end: int) -> tuple[int, int]:
    """A zigzag number, and the place after it."""
    bits = np.uint64(0)
    for place in range(at, min(end, at + _LONGEST_VARINT)):
        bits |= np.uint64(data[place] & 0x7F) << np.uint64(7 * (place - at))
        if data[place] < 0x80:
            return int(np.int64(bits >> np.uint64(1)) ^ -np.int64(bits & np.uint64(1))), place + 1
    return 0, end


@lean_kernel
def _cut(data: Octets, rows: Ints, byte: int) -> None:
    for row in rows:
        end = row[VALUE_END] - 1
        while end > row[VALUE] and data[end] != byte:
            end -= 1
        row[VALUE_END] = max(end, row[VALUE])

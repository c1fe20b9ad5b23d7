"""Writes `Frames` on, each with its key and headers as they came and an ending after its value."""

import struct
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from aiokafka.producer.message_accumulator import BatchBuilder
from crc32c import crc32c

from siftstream.kafka.batches import CHECKED_FROM, HEADER_BYTES, LENGTH_END
from siftstream.kafka.catalog import LiveTopic
from siftstream.kafka.frames import (
    HEADERS,
    HEADERS_END,
    KEY,
    KEY_END,
    VALUE,
    VALUE_END,
    Frames,
    Octets,
)
from siftstream.kafka.writer import batch_bytes, closed
from siftstream.kernels import kernel
from siftstream.kernels.text import Ints, bounds_of, subroutine

# A batch's header: up to its checksum, and what that covers.
_UNCHECKED, _CHECKED = struct.Struct(">qiibI"), struct.Struct(">hiqqqhii")
_NO_EPOCH, _MAGIC, _TRANSACTIONAL = -1, 2, 0b10000


class Relay(NamedTuple):
    frames: Frames
    endings: Sequence[bytes]

    def batches(self, topic: LiveTopic) -> Iterator[BatchBuilder]:
        """For a transaction. Raises `Refused` for a record that the topic would not take."""
        for content, count in self.cut(batch_bytes(topic)):
            yield closed(_Filled(content, count), count, topic)

    def cut(self, size: int) -> Iterator[tuple[Octets, int]]:
        """Batches without their headers, each with its count. Only a lone record passes `size`."""
        endings = np.frombuffer(b"".join(self.endings), np.uint8)
        bounds = bounds_of(np.fromiter(map(len, self.endings), np.int64, len(self.endings)))
        data, rows, done = self.frames.octets, self.frames.rows, 0
        while done < len(rows):
            content, count = _fill(data, rows[done:], endings, bounds[done:], size)
            yield content, count
            done += count


class _Filled(BatchBuilder):  # type: ignore[misc]
    """A batch learns its producer just before it is first sent, and keeps that for any retry."""

    def __init__(self, content: Octets, count: int) -> None:
        super().__init__(0, 0)
        self._buffer, self._count, self._time = content.data, count, int(time.time() * 1000)

    def _set_producer_state(self, *producer: int) -> None:
        checked = _TRANSACTIONAL, self._count - 1, self._time, self._time, *producer, self._count
        _CHECKED.pack_into(self._buffer, CHECKED_FROM, *checked)
        length, checksum = self.size() - LENGTH_END, crc32c(self._buffer[CHECKED_FROM:])
        _UNCHECKED.pack_into(self._buffer, 0, 0, length, _NO_EPOCH, _MAGIC, checksum)


@kernel(error_model="numpy")
def _fill(data: Octets, rows: Ints, endings: Octets, bounds: Ints, most: int) -> tuple[Octets, int]:
    size, count = HEADER_BYTES, 0
    while count < len(rows):
        length = _lengths(rows[count], bounds, count)[0]
        if count and size + _varint_size(length) + length > most:
            break
        size, count = size + _varint_size(length) + length, count + 1
    content = np.empty(size, np.uint8)
    _write(data, rows[:count], endings, bounds, content)
    return content, count


@subroutine
def _lengths(row: Ints, bounds: Ints, place: int) -> tuple[int, int]:
    """Of a record after its own length, and of its value."""
    value = row[VALUE_END] - row[VALUE] + bounds[place + 1] - bounds[place]
    copied = row[KEY_END] - row[KEY] + row[HEADERS_END] - row[HEADERS]
    return 2 + _varint_size(place) + _varint_size(value) + value + copied, value


@subroutine
def _write(data: Octets, rows: Ints, endings: Octets, bounds: Ints, content: Octets) -> None:
    at = HEADER_BYTES
    for place in range(len(rows)):
        row = rows[place]
        length, value_length = _lengths(row, bounds, place)
        at = _put_varint(length, content, at)
        # No attributes, and the batch's own time.
        content[at] = content[at + 1] = 0
        at = _put_varint(place, content, at + 2)
        at = _put(data[row[KEY] : row[KEY_END]], content, at)
        at = _put_varint(value_length, content, at)
        at = _put(data[row[VALUE] : row[VALUE_END]], content, at)
        at = _put(endings[bounds[place] : bounds[place + 1]], content, at)
        at = _put(data[row[HEADERS] : row[HEADERS_END]], content, at)


@subroutine
def _put(octets: Octets, content: Octets, at: int) -> int:
    room = content[at : at + len(octets)]
    for place in range(len(octets)):
        room[place] = octets[place]
    return at + len(octets)


@subroutine
def _varint_size(number: int) -> int:
    size = 1
    while 2 * number >> 7 * size:
        size += 1
    return size


@subroutine
def _put_varint(number: int, content: Octets, at: int) -> int:
    """For a number that is not negative, whose zigzag form is its double."""
    bits = 2 * number
    while bits >= 0x80:
        content[at], bits, at = bits & 0x7F | 0x80, bits >> 7, at + 1
    content[at] = bits
    return at + 1

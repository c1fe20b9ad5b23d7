"""Kafka's record batches, as a fetch brings them, turned into records."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import cramjam
import numpy as np
from aiokafka.record.default_records import DefaultRecordBatch, _DefaultRecordBatchPy
from crc32c import crc32c

from siftstream.errors import Refused
from siftstream.kafka.records import Headers, Record
from siftstream.kafka.topics import MIB

MAX_UNPACKED_BYTES, MAX_UNPACKED_RECORDS = 128 * MIB, 1_000_000

# Says from a batch's unpacked bytes whether its records are worth decoding.
BatchTest = Callable[[bytes], object]

# Places in a batch's header.
LENGTH_AT, LENGTH_END, _CHECKSUM_AT, CHECKED_FROM, _CODEC_AT = 8, 12, 17, 21, 22
FIRST_TIME_AT, LAST_TIME_AT, COUNT_AT, HEADER_BYTES = 27, 35, 57, 61
_CODEC_BITS = 0b111
_XERIAL_MAGIC, _XERIAL_HEADER_BYTES = b"\x82SNAPPY\0", 16


def _unsnap_into(packed: bytes, buffer: Any) -> int:
    """Java's clients frame snappy in blocks, each after its length; librdkafka does not."""
    if not packed.startswith(_XERIAL_MAGIC):
        return cramjam.snappy.decompress_raw_into(packed, buffer)
    start, size = _XERIAL_HEADER_BYTES, 0
    while start < len(packed):
        end = start + 4 + int.from_bytes(packed[start : start + 4])
        size += cramjam.snappy.decompress_raw_into(packed[start + 4 : end], buffer[size:])
        start = end
    return size


_CODECS: dict[int, Callable[[bytes, Any], int]] = {
    1: cramjam.gzip.decompress_into,
    2: _unsnap_into,
    3: cramjam.lz4.decompress_into,
    4: cramjam.zstd.decompress_into,
}


@dataclass(frozen=True)
class Unread:
    """Stands for a whole batch that is too large to unpack, and has its bytes as the value."""

    value: bytes
    offset: int
    timestamp: int
    key: None = None
    headers: Headers = field(default_factory=list)

    def refusal(self) -> Refused:
        limits = f"{MAX_UNPACKED_BYTES:,} bytes or {MAX_UNPACKED_RECORDS:,} records"
        return Refused("too_large", f"this is a whole Kafka batch, which unpacks to over {limits}")


@dataclass
class Batches:
    """Some that follow one another. Records before the offset `start` have been read already."""

    start: int
    unpacked: list[bytes] = field(default_factory=list)
    # The one after them, if it is too large.
    unread: Unread | None = None

    def records(self) -> list[Record]:
        records: list[Record] = []
        for batch in self.unpacked:
            records += decode(batch)
        del records[: bisect_left(records, self.start, key=attrgetter("offset"))]
        return [*records, self.unread] if self.unread else records


def whole_batches(raw: bytes) -> Iterator[bytes]:
    """A fetch may end in the middle of a batch."""
    start = 0
    while start + LENGTH_END <= len(raw):
        end = start + LENGTH_END + int.from_bytes(raw[start + LENGTH_AT : start + LENGTH_END])
        if end > len(raw):
            return
        yield raw[start:end]
        start = end


def is_intact(encoded: bytes) -> bool:
    """aiokafka's own checksum does not use the processor's instruction for it."""
    checksum = int.from_bytes(encoded[_CHECKSUM_AT:CHECKED_FROM])
    return crc32c(memoryview(encoded)[CHECKED_FROM:]) == checksum


def count_of(batch: bytes) -> int:
    return int.from_bytes(batch[COUNT_AT:HEADER_BYTES])


def unpack(encoded: bytes) -> bytes | Unread:
    """The same batch without compression."""
    if plain := _unpacked(encoded):
        return plain
    batch = DefaultRecordBatch(encoded)
    return Unread(encoded, batch.base_offset, batch.max_timestamp)


def decode(unpacked: bytes) -> list[Record]:
    try:
        return list(DefaultRecordBatch(unpacked))
    except UnicodeDecodeError:
        return _with_mended_header_names(unpacked)


def _unpacked(encoded: bytes) -> bytes | None:
    """aiokafka would unpack any size, and so die on the same batch after every restart."""
    unpack_into = _CODECS.get(encoded[_CODEC_AT] & _CODEC_BITS)
    if unpack_into is None:
        return encoded
    if count_of(encoded) > MAX_UNPACKED_RECORDS:
        return None
    header = bytearray(encoded[:HEADER_BYTES])
    header[_CODEC_AT] &= ~_CODEC_BITS
    for size in (min(16 * len(encoded), MAX_UNPACKED_BYTES), MAX_UNPACKED_BYTES):
        buffer = np.empty(size, np.uint8)
        # The broker has unpacked it once already, so only the room can be at fault.
        with suppress(cramjam.DecompressionError):
            length = unpack_into(encoded[HEADER_BYTES:], buffer)
            header[LENGTH_AT:LENGTH_END] = (HEADER_BYTES - LENGTH_END + length).to_bytes(4)
            return b"".join([header, buffer.data[:length]])
    return None


def _with_mended_header_names(encoded: bytes) -> list[Any]:
    """Kafka stores a header name that is not UTF-8, on which aiokafka would fail for good."""

    class Forgiving(bytearray):
        def __getitem__(self, place: Any) -> Any:
            found = super().__getitem__(place)
            return Forgiving(found) if isinstance(place, slice) else found

        def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
            return super().decode(encoding, errors)

    batch = _DefaultRecordBatchPy(encoded)
    batch._maybe_uncompress()
    batch._buffer = Forgiving(batch._buffer)
    return list(batch)

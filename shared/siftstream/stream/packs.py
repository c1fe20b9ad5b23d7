"""Work topics carry records in packs, so that a small one costs little."""

from collections.abc import Iterator, Sequence

import msgspec

from siftstream.formats import Format
from siftstream.stream.records import Forwarded, Record

PACK = Format("work-pack", 1)
_PACK_BYTES = 256 * 1024
_decode = msgspec.msgpack.Decoder(list[Forwarded]).decode


def pack(records: Sequence[Forwarded]) -> Iterator[bytes]:
    packed = msgspec.msgpack.encode(records)
    if len(packed) <= _PACK_BYTES or len(records) == 1:
        yield bytes([PACK.version]) + packed
        return
    size = max(1, len(records) // (len(packed) // _PACK_BYTES + 2))
    for start in range(0, len(records), size):
        yield from pack(records[start : start + size])


def unpack(record: Record) -> list[Forwarded]:
    packed = record.value or b"\0"
    PACK.check_version(packed[0])
    records = _decode(memoryview(packed)[1:])
    offset = record.offset
    for place, forwarded in enumerate(records):
        forwarded.offset, forwarded.place = offset, place
    return records

"""Work topics carry records in packs, so that a small one costs little."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

import msgspec

from siftstream.formats import Format
from siftstream.kafka.catalog import LiveTopic
from siftstream.kafka.connection import Partition
from siftstream.kafka.records import Outgoing, Record
from siftstream.runtime.records import Forwarded

PACK = Format("work-pack", 1)
_PACK_BYTES, _FIRST_GUESS = 256 * 1024, 200
_decode = msgspec.msgpack.Decoder(list[Forwarded]).decode
_route = attrgetter("route")


def by_route(records: Sequence[Forwarded]) -> dict[str, list[Forwarded]]:
    routed: defaultdict[str, list[Forwarded]] = defaultdict(list)
    for route, run in groupby(records, _route):
        routed[route] += run
    return routed


def packs_by_partition(
    records: Sequence[Forwarded], work: LiveTopic
) -> dict[Partition, list[Outgoing]]:
    partition_of = {route: work.partition_of(route) for route in set(map(_route, records))}
    together: defaultdict[Partition, list[Forwarded]] = defaultdict(list)
    for route, run in groupby(records, _route):
        together[partition_of[route]] += run
    return {
        partition: [(None, packed, []) for packed in _pack(members)]
        for partition, members in together.items()
    }


def _pack(records: Sequence[Forwarded]) -> Iterator[bytes]:
    """Each pack's number of records is a guess from the one before, so few are encoded twice."""
    start, count = 0, _FIRST_GUESS
    while start < len(records):
        some = records[start : start + count]
        packed = msgspec.msgpack.encode(some)
        if len(packed) <= _PACK_BYTES or len(some) == 1:
            yield bytes([PACK.version]) + packed
            start += len(some)
        count = max(1, len(some) * _PACK_BYTES * 3 // (4 * len(packed)))


def unpack(record: Record) -> list[Forwarded]:
    packed = record.value or b"\0"
    PACK.check_version(packed[0])
    records = _decode(memoryview(packed)[1:])
    offset = record.offset
    for place, forwarded in enumerate(records):
        forwarded.offset, forwarded.place = offset, place
    return records

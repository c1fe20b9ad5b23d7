"""Work topics carry records in packs, so that a small one costs little."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from siftstream.formats import Format
from siftstream.kafka.records import Outgoing, Record
from siftstream.runtime.records import Forwarded

# Every command imports this file, and most need no Kafka client.
if TYPE_CHECKING:
    from siftstream.kafka.catalog import LiveTopic
    from siftstream.kafka.connection import Partition

PACK = Format("work-pack", 1)
_PACK_BYTES, _FIRST_GUESS = 256 * 1024, 200
# A header, so that release 0.1.0 still reads the pack.
_BUNDLE_HEADER = "bundle"
_encode = msgspec.msgpack.encode
_decode = msgspec.msgpack.Decoder(list[Forwarded]).decode
_route = attrgetter("route")


class Bundle(Forwarded):
    """Stands for the records of one route and origin, whose pack is its value.

    It brings what the stage before made of them, so the pack is opened only if one is refused.
    """

    timestamps: Sequence[int] = ()
    origin_offsets: Sequence[int] = ()
    # MessagePack: a list for each field, with an entry for each record.
    parsed: bytes = b""


def singles(records: Iterable[Forwarded]) -> list[Forwarded]:
    """With its records in place of each bundle."""
    return [
        single
        for record in records
        for single in (_open(record.value, record.offset) if type(record) is Bundle else [record])
    ]


def size_of(record: Record) -> int:
    """How many records this stands for."""
    return len(record.timestamps) if type(record) is Bundle else 1


def timestamps_within(records: Iterable[Record]) -> list[int]:
    """Those of all the records that these stand for."""
    timestamps: list[int] = []
    for record in records:
        timestamps += record.timestamps if type(record) is Bundle else [record.timestamp]
    return timestamps


def bundles(records: Sequence[Forwarded], columns: Sequence[Sequence[object]]) -> list[Forwarded]:
    """Each column has an entry for each record. One that fills a pack alone stays single."""
    bundled: list[Forwarded] = []
    for part, packed in _packs(records, _PACK_BYTES // 2):
        first = (some := records[part])[0]
        if len(some) == 1:
            bundled.append(first)
            continue
        origin = first.origin_topic, first.origin_partition, first.origin_offset
        bundle = Bundle(first.route, None, packed, [], first.timestamp, *origin)
        bundle.timestamps = [record.timestamp for record in some]
        bundle.origin_offsets = [record.origin_offset for record in some]
        bundle.parsed = _encode([column[part] for column in columns])
        bundled.append(bundle)
    return bundled


def by_route(records: Sequence[Forwarded]) -> dict[str, list[Forwarded]]:
    routed: defaultdict[str, list[Forwarded]] = defaultdict(list)
    for route, run in groupby(records, _route):
        routed[route] += run
    return routed


def packs_by_partition(
    records: Sequence[Forwarded], work: "LiveTopic"
) -> dict["Partition", list[Outgoing]]:
    partition_of = {route: work.partition_of(route) for route in set(map(_route, records))}
    together: defaultdict[Partition, list[Forwarded]] = defaultdict(list)
    for route, run in groupby(records, _route):
        together[partition_of[route]] += run
    return {partition: list(as_packs(members)) for partition, members in together.items()}


def unpack(record: Record) -> list[Forwarded]:
    header = dict(record.headers).get(_BUNDLE_HEADER)
    if header is None:
        return _open(record.value, record.offset)
    PACK.check_version(header[0])
    bundle = msgspec.msgpack.decode(memoryview(header)[1:], type=Bundle)
    return [replace(bundle, value=record.value, offset=record.offset)]


def as_packs(records: Sequence[Forwarded]) -> Iterator[Outgoing]:
    for kind, run in groupby(records, type):
        if kind is Bundle:
            for bundle in run:
                header = bytes([PACK.version]) + _encode(replace(bundle, value=None))
                yield None, bundle.value, [(_BUNDLE_HEADER, header)]
        else:
            yield from ((None, packed, []) for _, packed in _packs(list(run), _PACK_BYTES))


def _packs(records: Sequence[Forwarded], most_bytes: int) -> Iterator[tuple[slice, bytes]]:
    """Each pack's number of records is a guess from the one before, so few are encoded twice."""
    start, count = 0, _FIRST_GUESS
    while start < len(records):
        some = records[start : start + count]
        packed = _encode(some)
        if len(packed) <= most_bytes or len(some) == 1:
            yield slice(start, start + count), bytes([PACK.version]) + packed
            start += len(some)
        count = max(1, len(some) * most_bytes * 3 // (4 * len(packed)))


def _open(pack: bytes | None, offset: int) -> list[Forwarded]:
    packed = pack or b"\0"
    PACK.check_version(packed[0])
    records = _decode(memoryview(packed)[1:])
    for place, forwarded in enumerate(records):
        forwarded.offset, forwarded.place = offset, place
    return records

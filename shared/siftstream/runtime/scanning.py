"""Reads topics backwards, a page at a time, for routes that search what Kafka holds."""

import asyncio
import heapq
import itertools
import math
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from siftstream.errors import UserError
from siftstream.kafka.batches import BatchTest
from siftstream.kafka.reader import EARLIEST
from siftstream.kafka.records import Record
from siftstream.kafka.topics import MIB, Topic
from siftstream.runtime.runtime import Runtime

# After this long a page ends early, and its cursor says where to go on.
_PAGE_SECONDS = 20
_LONGEST_STRETCH = 65_536
# A guess, by which a short stretch asks for few bytes.
_RECORD_BYTES = 512
_CURSOR = re.compile(r"\d{1,18}(\.\d{1,18})*")


class Hit(NamedTuple):
    topic: Topic
    partition: int
    record: Record


class Page(NamedTuple):
    hits: list[Hit]
    # None once there is nothing older.
    cursor: str | None


@dataclass(frozen=True)
class Search:
    topics: Sequence[Topic]
    since: float = 0
    until: float = math.inf
    # How many offsets of each partition to look at, at most.
    depth: int = 2**63
    # A quick test of raw bytes, which every batch and value that holds a hit must pass.
    sieve: BatchTest | None = None
    # Picks the hits from a few records that passed the sieve. It runs on a thread.
    choose: Callable[[list[Record]], list[Record]] = list


@dataclass
class _Scan:
    """One partition, of which the offsets from `start` to `end` are still to be read."""

    topic: Topic
    partition: int
    start: int
    end: int
    # The newest first.
    hits: list[Hit] = field(default_factory=list)


async def newest(runtime: Runtime, search: Search, limit: int, cursor: str | None = None) -> Page:
    scans = [scan for topic in search.topics for scan in await _scans(runtime, topic, search)]
    if cursor:
        if not _CURSOR.fullmatch(cursor) or cursor.count(".") != len(scans) - 1:
            raise UserError("`cursor` must be the `next` of an earlier page of the same search")
        for scan, end in zip(scans, cursor.split("."), strict=True):
            scan.end = min(scan.end, int(end))
    deadline = time.monotonic() + _PAGE_SECONDS
    await asyncio.gather(*(_fill(runtime, search, scan, limit, deadline) for scan in scans))
    merged = heapq.merge(*(scan.hits for scan in scans), key=lambda hit: -hit.record.timestamp)
    hits = list(itertools.islice(merged, limit))
    for scan in scans:
        taken = sum(hit.topic is scan.topic and hit.partition == scan.partition for hit in hits)
        if taken < len(scan.hits):
            scan.end = scan.hits[taken].record.offset + 1
    has_more = any(scan.end > scan.start for scan in scans)
    return Page(hits, ".".join(str(scan.end) for scan in scans) if has_more else None)


async def between(
    runtime: Runtime,
    topic: Topic,
    partition: int,
    offsets: range,
    sieve: BatchTest | None = None,
) -> list[Record]:
    reader, records = runtime.reader(topic, partition, offsets.start, sieve), []
    while (left := offsets.stop - reader.position) > 0:
        records += await reader.read(0.1, min(left * _RECORD_BYTES, 2 * MIB))
    return [record for record in records if record.offset < offsets.stop]


async def _scans(runtime: Runtime, topic: Topic, search: Search) -> list[_Scan]:
    starts = await runtime.ends(topic, int(search.since * 1000) or EARLIEST)
    if search.until < time.time():
        ends = await runtime.ends(topic, int(search.until * 1000) + 1)
    else:
        ends = await runtime.ends(topic)
    return [
        _Scan(topic, partition, max(start, end - search.depth), end)
        for partition, (start, end) in enumerate(zip(starts, ends, strict=True))
    ]


async def _fill(runtime: Runtime, search: Search, scan: _Scan, limit: int, deadline: float) -> None:
    stretch = _LONGEST_STRETCH // 16 if search.sieve else limit + 16
    while scan.end > scan.start and len(scan.hits) < limit and time.monotonic() < deadline:
        offsets = range(max(scan.start, scan.end - stretch), scan.end)
        records = await between(runtime, scan.topic, scan.partition, offsets, search.sieve)
        scan.end = offsets.start
        if records:
            await asyncio.to_thread(_take, search, scan, records, limit)
        stretch = min(4 * stretch, _LONGEST_STRETCH)


def _take(search: Search, scan: _Scan, records: list[Record], limit: int) -> None:
    """Stops at `limit`, since choosing among a whole stretch can be slow."""
    sieved = (r for r in reversed(records) if not search.sieve or search.sieve(r.value or b""))
    while some := list(itertools.islice(sieved, max(limit, 256))):
        scan.hits += [Hit(scan.topic, scan.partition, record) for record in search.choose(some)]
        if len(scan.hits) >= limit and some[-1] is not records[0]:
            scan.end = some[-1].offset
            return

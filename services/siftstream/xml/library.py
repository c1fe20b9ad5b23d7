"""Fetches what a request needs: current versions from their keeper, and history from Kafka."""

import asyncio
import heapq
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeVar

from fastapi import HTTPException

from siftstream.collections.routes import ask_keeper
from siftstream.collections.routing import CollectionTopology
from siftstream.runtime.runtime import Runtime
from siftstream.xml.engine import history, timeline
from siftstream.xml.engine.history import NotFound
from siftstream.xml.engine.profiles import Keys
from siftstream.xml.engine.source import Source
from siftstream.xml.engine.tracker import Tracker
from siftstream.xml.keeper import Keeper
from siftstream.xml.topics import HISTORY

Answer = TypeVar("Answer")

# One request rebuilds about this much XML at most, and then says where to go on.
_PAGE_BYTES = 2**25
RECENT_VERSIONS = 200


class Held(NamedTuple):
    """A document as its keeper had it when asked."""

    id: str
    current: Source
    keys: Keys
    partition: int
    # Of each version's record on the history topic.
    offsets: "array[int]"

    @property
    def version(self) -> int:
        return len(self.offsets)

    @property
    def generation(self) -> int:
        """Differs for an id that was deleted and sent again, since offsets never repeat."""
        return self.offsets[0]

    def page(self, limit: int, before: int | None) -> range:
        stop = min(self.version + 1, before or self.version + 1)
        return range(max(1, stop - limit), stop)

    def affordable(self, limit: int) -> int:
        return max(1, min(limit, _PAGE_BYTES // len(self.current.text)))


class Recent(NamedTuple):
    """A collection's latest versions, first ones aside."""

    runs: list[tuple[Held, range]]
    # The offset of the latest version that is left for another request.
    following: int | None


@dataclass(frozen=True)
class Library:
    topology: CollectionTopology
    runtime: Runtime

    async def ask(self, collection: str, question: Callable[[Tracker], Answer]) -> Answer:
        return await self._ask_keeper(collection, lambda tracker, _: question(tracker))

    async def document(self, collection: str, document: str) -> Held:
        return await self._ask_keeper(collection, partial(_held, document=document))

    async def recent(self, collection: str, latest_offset: int) -> Recent:
        return await self._ask_keeper(collection, partial(_recent, latest_offset=latest_offset))

    async def version(self, held: Held, number: int) -> Source:
        try:
            way = history.way_to(number, held.version)
        except NotFound as error:
            raise HTTPException(404, str(error)) from None
        return await asyncio.to_thread(history.rewind, held.current, await self.records(held, way))

    async def runs(self, wanted: list[tuple[Held, range]]) -> list[timeline.Run]:
        found: dict[int, bytes] = {}
        needs = [_offsets(held, timeline.records_for(run, held.version)) for held, run in wanted]
        if wanted:
            found = await self._read(wanted[0][0].partition, (at for need in needs for at in need))
        return [
            timeline.Run(held.id, numbers, held.current, [found[at] for at in need])
            for (held, numbers), need in zip(wanted, needs, strict=True)
        ]

    async def records(self, held: Held, numbers: range) -> list[bytes]:
        found = await self._read(held.partition, offsets := _offsets(held, numbers))
        return [found[offset] for offset in offsets]

    async def _ask_keeper(
        self, collection: str, question: Callable[[Tracker, Keeper], Answer]
    ) -> Answer:
        def ask(keeper: Keeper) -> Answer:
            try:
                return question(keeper.collections[collection], keeper)
            except NotFound as error:
                raise HTTPException(404, str(error)) from None

        return await ask_keeper(self.topology, self.runtime, collection, ask)

    async def _read(self, partition: int, offsets: Iterable[int]) -> dict[int, bytes]:
        wanted, found = set(offsets), dict[int, bytes]()
        for offset in sorted(wanted):
            if offset not in found:
                # One byte gets the one Kafka batch that holds the record, and maybe later ones.
                records = await self.runtime.reader(HISTORY, partition, offset).read(max_bytes=1)
                found |= {r.offset: r.value for r in records if r.offset in wanted and r.value}
            if offset not in found:
                raise HTTPException(404, "that part of the history is no longer in Kafka")
        return found


def _offsets(held: Held, numbers: range) -> "array[int]":
    return held.offsets[numbers.start - 1 : numbers.stop - 1]


def _held(tracker: Tracker, keeper: Keeper, document: str) -> Held:
    trail = keeper.trails[tracker.head(document).serial]
    return Held(
        document, tracker.current(document), tracker.keys, trail.partition, trail.offsets[:]
    )


def _recent(tracker: Tracker, keeper: Keeper, latest_offset: int) -> Recent:
    def versions() -> Iterator[tuple[int, str, int]]:
        for name, head in tracker.heads.items():
            offsets = keeper.trails[head.serial].offsets
            for number in islice(
                range(bisect_right(offsets, latest_offset), 1, -1), RECENT_VERSIONS + 1
            ):
                yield offsets[number - 1], name, number

    runs: dict[str, range] = {}
    room, following = _PAGE_BYTES, None
    for count, (offset, name, number) in enumerate(heapq.nlargest(RECENT_VERSIONS + 1, versions())):
        if count == RECENT_VERSIONS or room <= 0:
            following = offset
            break
        runs[name] = range(number, runs[name].stop if name in runs else number + 1)
        room -= tracker.heads[name].bytes
    return Recent([(_held(tracker, keeper, name), run) for name, run in runs.items()], following)

"""The routes under /v1/xml. The collection's owner answers, reading history from Kafka."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, HTTPException, Query, Response

from siftstream.collections.budget import BUDGET
from siftstream.collections.routes import (
    Listings,
    ask_keeper,
    collection_router,
)
from siftstream.collections.routing import CollectionTopology
from siftstream.kafka.records import KeyValue
from siftstream.runtime.records import DEFAULT_COLLECTION
from siftstream.runtime.runtime import Runtime
from siftstream.xml import answers
from siftstream.xml.engine import history
from siftstream.xml.engine.delta import diff_documents
from siftstream.xml.engine.document import checked, coded
from siftstream.xml.engine.source import Source
from siftstream.xml.engine.tracker import NotFound, Tracker
from siftstream.xml.keeper import Keeper, Trail
from siftstream.xml.records import parse_version
from siftstream.xml.topics import HISTORY

Answer = TypeVar("Answer")
Rows = list[dict[str, Any]]
Id = Annotated[str, Query(alias="id", description="The document's id.")]
Limit = Annotated[int, Query(ge=1, le=100_000)]
ShortLimit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0)]

_DIFF_BYTES_A_BYTE = 30
_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


@dataclass(frozen=True)
class _Library:
    topology: CollectionTopology
    runtime: Runtime

    async def ask(self, collection: str, question: Callable[[Tracker], Answer]) -> Answer:
        return await self._ask_keeper(collection, lambda tracker, _: question(tracker))

    async def entries(self, collection: str, document: str, limit: int, before: int | None) -> Rows:
        def locate(tracker: Tracker, keeper: Keeper) -> tuple[range, Trail]:
            head = tracker.head(document)
            stop = min(head.version + 1, before or head.version + 1)
            return range(max(1, stop - limit), stop), keeper.trails[head.serial]

        numbers, trail = await self._ask_keeper(collection, locate)
        records = zip(numbers, await self._read(trail, numbers), strict=True)
        return [history.read_entry(record).describe(number) for number, record in records][::-1]

    async def versions(
        self, collection: str, document: str, choose: Callable[[int], Iterable[int]]
    ) -> list[tuple[int, Source]]:
        """`choose` is given the current version's number, and names those that are wanted."""

        def locate(tracker: Tracker, keeper: Keeper) -> tuple[list[range], Source, Trail]:
            head = tracker.head(document)
            ways = [tracker.way_to(document, number) for number in choose(head.version)]
            return ways, tracker.current(document), keeper.trails[head.serial]

        ways, current, trail = await self._ask_keeper(collection, locate)
        return [
            (
                way.start - 1,
                await asyncio.to_thread(history.rewind, current, await self._read(trail, way)),
            )
            for way in ways
        ]

    async def _ask_keeper(
        self, collection: str, question: Callable[[Tracker, Keeper], Answer]
    ) -> Answer:
        def ask(keeper: Keeper) -> Answer:
            try:
                return question(keeper.collections[collection], keeper)
            except NotFound as error:
                raise HTTPException(404, str(error)) from None

        return await ask_keeper(self.topology, self.runtime, collection, ask)

    async def _read(self, trail: Trail, versions: range) -> list[bytes]:
        offsets = trail.offsets[versions.start - 1 : versions.stop - 1]
        wanted = set(offsets)
        found: dict[int, bytes] = {}
        for offset in offsets:
            if offset not in found:
                # One byte gets the one Kafka batch that holds the record, and maybe later ones.
                records = await self.runtime.reader(HISTORY, trail.partition, offset).read(
                    max_bytes=1
                )
                found |= {r.offset: r.value for r in records if r.offset in wanted and r.value}
            if offset not in found:
                raise HTTPException(404, "that part of the history is no longer in Kafka")
        return [found[offset] for offset in offsets]


def _keyed(fields: dict[str, Any], value: bytes) -> KeyValue:
    version = parse_version(fields)
    if version.xml is not None:
        checked(version.xml)
    return version.id.encode(), value


def router(topology: CollectionTopology, runtime: Runtime) -> APIRouter:
    routes, library = collection_router(topology, runtime, _keyed), _Library(topology, runtime)

    async def one_version(
        collection: str, document: str, version: int | None
    ) -> tuple[int, Source]:
        found = await library.versions(
            collection, document, lambda current: [current if version is None else version]
        )
        return found[0]

    @routes.get("/collections", response_model=list[answers.XmlCollection])
    async def collections(page: Listings) -> Rows:
        """Every collection in the deployment; `bytes` is the size of its current versions."""
        return page.of(topology)

    @routes.get("/clusters", response_model=list[answers.XmlCluster])
    async def clusters(
        collection: str = DEFAULT_COLLECTION, limit: ShortLimit = 100, offset: Offset = 0
    ) -> Rows:
        """The clusters, largest first, each with its commonest root element and a few members."""
        return await library.ask(collection, lambda tracker: tracker.families(limit, offset))

    @routes.get("/members", response_model=list[answers.XmlMember])
    async def members(
        collection: str = DEFAULT_COLLECTION,
        cluster: int | None = None,
        limit: Limit = 1000,
        offset: Offset = 0,
    ) -> Rows:
        """A cluster's documents, or all of the collection's, in the order of their ids."""
        return await library.ask(collection, lambda t: t.members(cluster, limit, offset))

    @routes.get("/nearest", response_model=list[answers.XmlNeighbour])
    async def nearest(
        document: Id, collection: str = DEFAULT_COLLECTION, limit: ShortLimit = 10
    ) -> Rows:
        """The documents at the least distance from this one."""
        return await library.ask(collection, lambda tracker: tracker.nearest(document, limit))

    @routes.get("/history", response_model=list[answers.XmlVersion])
    async def document_history(
        document: Id,
        collection: str = DEFAULT_COLLECTION,
        limit: ShortLimit = 50,
        before: Annotated[int | None, Query(ge=1)] = None,
    ) -> Rows:
        """A document's versions, newest first; `before` pages back from a version."""
        return await library.entries(collection, document, limit, before)

    @routes.get("/version", response_class=Response, responses={200: {"content": _BYTES}})
    async def exact_version(
        document: Id, collection: str = DEFAULT_COLLECTION, version: int | None = None
    ) -> Response:
        """A version's exact bytes; by default the current one's."""
        _, source = await one_version(collection, document, version)
        # As XML, a browser would run the scripts in an SVG or XHTML document.
        return Response(
            await asyncio.to_thread(source.original),
            headers={"Content-Disposition": "attachment", "X-Content-Type-Options": "nosniff"},
            media_type="application/octet-stream",
        )

    @routes.get("/text", response_model=answers.XmlText)
    async def text(
        document: Id, collection: str = DEFAULT_COLLECTION, version: int | None = None
    ) -> dict[str, Any]:
        """A version as a JSON string, whatever its encoding."""
        number, source = await one_version(collection, document, version)
        facts = {"id": document, "version": number, "encoding": source.encoding}
        return facts | {"xml": source.text.decode()}

    @routes.get("/diff", response_model=answers.XmlDiff)
    async def diff(
        document: Id,
        collection: str = DEFAULT_COLLECTION,
        old: int | None = None,
        new: int | None = None,
        limit: Limit = 1000,
    ) -> dict[str, Any]:
        """The changes from one version to another. `new` is the current, `old` the one before."""

        def choose(current: int) -> tuple[int, int]:
            later = current if new is None else new
            return max(1, later - 1) if old is None else old, later

        (first, before), (second, after) = await library.versions(collection, document, choose)

        def describe() -> dict[str, Any]:
            found = diff_documents(coded(before), coded(after))
            changes = [change._asdict() for change in found.changes(limit)]
            return found.tally._asdict() | {"identical": found.identical, "changes": changes}

        async with BUDGET.working(_DIFF_BYTES_A_BYTE * (len(before.text) + len(after.text))):
            return {"id": document, "old": first, "new": second} | await asyncio.to_thread(describe)

    return routes

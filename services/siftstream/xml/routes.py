"""The routes under /v1/xml. The collection's owner answers, reading history from Kafka."""

import asyncio
import re
from collections.abc import Iterator
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Query, Response

from siftstream.collections.budget import BUDGET
from siftstream.collections.routes import (
    Listings,
    collection_router,
)
from siftstream.collections.routing import CollectionTopology
from siftstream.kafka.records import KeyValue
from siftstream.runtime.records import DEFAULT_COLLECTION
from siftstream.runtime.runtime import Runtime
from siftstream.xml import answers, recent
from siftstream.xml.engine import history, timeline
from siftstream.xml.engine.candidate import candidates
from siftstream.xml.engine.delta import diff_documents
from siftstream.xml.engine.document import coded
from siftstream.xml.engine.paths import parse_path
from siftstream.xml.engine.source import BadXml
from siftstream.xml.library import Library
from siftstream.xml.records import parse_version

Rows = list[dict[str, Any]]
Id = Annotated[str, Query(alias="id", description="The document's id.")]
Limit = Annotated[int, Query(ge=1, le=100_000)]
ShortLimit = Annotated[int, Query(ge=1, le=1000)]
Before = Annotated[int | None, Query(ge=1, description="Only versions before this one.")]
PathQuery = Annotated[str, Query(description="Such as product[@sku='B-200']/price.")]
Offset = Annotated[int, Query(ge=0)]

_DIFF_BYTES_A_BYTE = 30
_LONGEST_STEM, _CHECKED_AT_ONCE = 80, 256
_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


def _keyed(records: Rows, values: list[bytes]) -> Iterator[KeyValue]:
    for start in range(0, len(records), _CHECKED_AT_ONCE):
        versions = list(map(parse_version, records[start : start + _CHECKED_AT_ONCE]))
        xmls = [version.xml for version in versions if version.xml is not None]
        for found in candidates(xmls, [False] * len(xmls)):
            if isinstance(found, BadXml):
                raise found
        for version, value in zip(versions, values[start : start + len(versions)], strict=True):
            yield version.id.encode(), value


def _attachment(document: str, version: int) -> str:
    """The name always ends in `.xml`, so that an id cannot make a program of a download."""
    stem = re.sub(r"[^\w.-]+", "_", document.removesuffix(".xml"))[-_LONGEST_STEM:].lstrip(".")
    name = f"{stem}-v{version}.xml"
    plain = re.sub(r"[^ -~]", "_", name)
    return f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name)}"


def router(topology: CollectionTopology, runtime: Runtime) -> APIRouter:
    routes = collection_router(topology, runtime, _keyed)
    library = Library(topology, runtime)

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

    @routes.get("/cluster", response_model=answers.XmlCluster)
    async def one_cluster(cluster: int, collection: str = DEFAULT_COLLECTION) -> dict[str, Any]:
        """One row of `clusters`, by its id."""
        return await library.ask(collection, lambda tracker: tracker.family(cluster))

    @routes.get("/members", response_model=list[answers.XmlMember])
    async def members(
        collection: str = DEFAULT_COLLECTION,
        cluster: int | None = None,
        search: Annotated[str, Query(description="Part of an id, in any case.")] = "",
        limit: Limit = 1000,
        offset: Offset = 0,
    ) -> Rows:
        """A cluster's documents, or all of the collection's, in the order of their ids."""
        return await library.ask(collection, lambda t: t.members(cluster, limit, offset, search))

    @routes.get("/nearest", response_model=list[answers.XmlNeighbour])
    async def nearest(
        document: Id, collection: str = DEFAULT_COLLECTION, limit: ShortLimit = 10
    ) -> Rows:
        """The documents at the least distance from this one; of equals, the likest in content."""
        return await library.ask(collection, lambda tracker: tracker.nearest(document, limit))

    @routes.get("/history", response_model=list[answers.XmlVersion])
    async def document_history(
        document: Id,
        collection: str = DEFAULT_COLLECTION,
        limit: ShortLimit = 50,
        before: Before = None,
    ) -> Rows:
        """A document's versions, newest first; `before` pages back from a version."""
        held = await library.document(collection, document)
        numbers = held.page(limit, before)
        entries = map(history.read_entry, await library.records(held, numbers))
        return [
            entry.describe(number) | {"generation": held.generation}
            for number, entry in zip(numbers, entries, strict=True)
        ][::-1]

    @routes.get("/version", response_class=Response, responses={200: {"content": _BYTES}})
    async def exact_version(
        document: Id, collection: str = DEFAULT_COLLECTION, version: int | None = None
    ) -> Response:
        """A version's exact bytes; by default the current one's."""
        held = await library.document(collection, document)
        number = held.version if version is None else version
        source = await library.version(held, number)
        # As XML, a browser would run the scripts in an SVG or XHTML document.
        return Response(
            await asyncio.to_thread(source.original),
            headers={
                "Content-Disposition": _attachment(document, number),
                "X-Content-Type-Options": "nosniff",
            },
            media_type="application/octet-stream",
        )

    @routes.get("/text", response_model=answers.XmlText)
    async def text(
        document: Id, collection: str = DEFAULT_COLLECTION, version: int | None = None
    ) -> dict[str, Any]:
        """A version as a JSON string, whatever its encoding."""
        held = await library.document(collection, document)
        number = held.version if version is None else version
        source = await library.version(held, number)
        facts = {"id": document, "version": number, "generation": held.generation}
        return facts | {"encoding": source.encoding, "xml": source.text.decode()}

    @routes.get("/diff", response_model=answers.XmlDiff, response_model_exclude_unset=True)
    async def diff(
        document: Id,
        collection: str = DEFAULT_COLLECTION,
        old: int | None = None,
        new: int | None = None,
        limit: Limit = 1000,
        offset: Offset = 0,
    ) -> dict[str, Any]:
        """The changes from one version to another. `new` is the current, `old` the one before."""
        held = await library.document(collection, document)
        second = held.version if new is None else new
        first = max(1, second - 1) if old is None else old
        before, after = await library.version(held, first), await library.version(held, second)
        (record,) = await library.records(held, range(second, second + 1))
        facts = {"id": document, "generation": held.generation, "old": first, "new": second}

        def describe() -> dict[str, Any]:
            found = diff_documents(coded(before), coded(after), held.keys)
            changes = [change.describe() for change in found.changes(limit, offset)]
            counts = found.tally._asdict() | {"total": found.tally.changes}
            return counts | {"identical": found.identical, "changes": changes}

        async with BUDGET.working(_DIFF_BYTES_A_BYTE * (len(before.text) + len(after.text))):
            described = await asyncio.to_thread(describe)
        return history.read_entry(record).describe(second) | facts | described

    @routes.get("/values", response_model=answers.XmlValuePage)
    async def values(
        document: Id,
        path: PathQuery,
        collection: str = DEFAULT_COLLECTION,
        limit: ShortLimit = 1000,
        before: Before = None,
    ) -> dict[str, Any]:
        """What a path leads to in each of a document's versions, newest first."""
        steps, held = parse_path(path), await library.document(collection, document)
        if not (numbers := held.page(held.affordable(limit), before)):
            return {"versions": [], "next": None}
        (run,) = await library.runs([(held, numbers)])
        async with BUDGET.working(_DIFF_BYTES_A_BYTE * len(held.current.text)):
            rows = await asyncio.to_thread(timeline.path_values, run, steps)
        return {"versions": rows, "next": numbers.start if numbers.start > 1 else None}

    @routes.get("/changes", response_model=answers.XmlRecentPage, response_model_exclude_unset=True)
    async def changes(
        collection: str = DEFAULT_COLLECTION,
        path: PathQuery = "",
        limit: ShortLimit = 100,
        cursor: Annotated[str, Query(pattern=recent.CURSOR)] = recent.START,
    ) -> dict[str, Any]:
        """A collection's latest changes at or below a path, newest first."""
        steps = parse_path(path) if path else []
        latest = await library.recent(collection, recent.read_cursor(cursor)[0])
        runs = await library.runs(latest.runs)
        async with BUDGET.working(_DIFF_BYTES_A_BYTE * sum(len(run.current.text) for run in runs)):
            return await asyncio.to_thread(recent.page, latest, runs, steps, cursor, limit)

    return routes

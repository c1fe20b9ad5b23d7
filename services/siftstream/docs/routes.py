"""The document lane's HTTP routes."""

import itertools
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Query, Response

from siftstream.collections.keeper import Keeper
from siftstream.collections.periodic_routes import attachment, periodic_router
from siftstream.collections.routes import ask_keeper
from siftstream.collections.topology import PeriodicTopology
from siftstream.docs.answers import DocsDocument, DocsExcerpt, DocsPlacement
from siftstream.docs.campaigns.routes import campaign_router
from siftstream.docs.engine.description import excerpt
from siftstream.docs.job import DENDROGRAM, TOPIC_MAP
from siftstream.docs.records import parse, shown_text
from siftstream.docs.search_routes import search_router
from siftstream.docs.topics import CAMPAIGNS
from siftstream.docs.topology import place
from siftstream.kafka.topics import MIB
from siftstream.runtime.records import DEFAULT_COLLECTION
from siftstream.runtime.runtime import Runtime


def router(topology: PeriodicTopology, runtime: Runtime) -> APIRouter:
    routes = periodic_router(topology, runtime)
    routes.include_router(campaign_router(topology, runtime))
    routes.include_router(search_router(topology, runtime))

    async def picture(collection: str, name: str) -> Response:
        if collection == CAMPAIGNS:
            raise HTTPException(404, "campaigns have no pictures")
        content = await attachment(topology, runtime, collection, name)
        return Response(content, media_type="image/svg+xml")

    @routes.get("/dendrogram.svg")
    async def dendrogram(collection: str = DEFAULT_COLLECTION) -> Response:
        """How a collection's clusters would merge further."""
        return await picture(collection, DENDROGRAM)

    @routes.get("/map.svg")
    async def topic_map(collection: str = DEFAULT_COLLECTION) -> Response:
        """A collection's clusters as discs, with similar ones near each other."""
        return await picture(collection, TOPIC_MAP)

    @routes.post("/place")
    async def try_text(
        text: Annotated[str, Body(embed=True, max_length=MIB)], collection: str = DEFAULT_COLLECTION
    ) -> DocsPlacement:
        """The cluster that a text would join, and how well it fits. Nothing is stored."""
        payload = parse({"id": 0, "collection": collection, "text": text})[1] or b""
        [placement] = await ask_keeper(
            topology,
            runtime,
            collection,
            lambda keeper: place(keeper.collections[collection], [payload]),
        )
        return DocsPlacement(collection=collection, **placement)

    @routes.get("/document")
    async def document(id: str, collection: str = DEFAULT_COLLECTION) -> DocsDocument:
        """A stored document's text, cluster, time and metadata."""

        def look_up(keeper: Keeper) -> DocsDocument:
            held = keeper.collections[collection]
            if id not in held.items:
                raise HTTPException(404, "there is no such document")
            text = shown_text(collection, held.items[id].payload)
            [placement] = place(held, [held.items[id].payload])
            return DocsDocument(collection=collection, text=text, **placement | held.describe(id))

        return await ask_keeper(topology, runtime, collection, look_up)

    @routes.get("/members")
    async def members(
        cluster: int,
        collection: str = DEFAULT_COLLECTION,
        limit: Annotated[int, Query(ge=1, le=1000)] = 20,
        offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    ) -> list[DocsExcerpt]:
        """A cluster's documents, newest first, each with the start of its text."""

        def page(keeper: Keeper) -> list[DocsExcerpt]:
            held = keeper.collections[collection]
            ids = (each for each in reversed(held.items) if held.members.get(each) == cluster)
            return [
                DocsExcerpt(
                    text=excerpt(shown_text(collection, held.items[each].payload).encode()),
                    **held.describe(each),
                )
                for each in itertools.islice(ids, offset, offset + limit)
            ]

        return await ask_keeper(topology, runtime, collection, page)

    return routes

"""The routes that find documents. Each runs beside the lane, which only hands over the index."""

import asyncio
import math
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Annotated, TypeVar

from fastapi import APIRouter, Depends, HTTPException, Query

from siftstream.collections.keeper import Keeper
from siftstream.collections.metadata import metadata_fields
from siftstream.collections.routes import ask_keeper
from siftstream.collections.topology import PeriodicTopology
from siftstream.docs.answers import DocsHit, DocsHits, DuplicateGroup, DuplicateGroups
from siftstream.docs.engine.description import excerpt
from siftstream.docs.engine.index import Index
from siftstream.docs.engine.search import Hit, Searcher
from siftstream.docs.indexing import keep_index
from siftstream.runtime.records import DEFAULT_COLLECTION
from siftstream.runtime.runtime import Runtime

Answer = TypeVar("Answer")
Clusters = Mapping[str, int]
Moment = Annotated[datetime | None, Query(description="ISO 8601, or seconds since 1970.")]

_NAMED_DUPLICATES = 1000


def _page(
    limit: Annotated[int, Query(ge=1, le=1000)] = 20,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> slice:
    return slice(offset, offset + limit)


Page = Annotated[slice, Depends(_page)]


def search_router(topology: PeriodicTopology, runtime: Runtime) -> APIRouter:
    routes = APIRouter()

    async def ask_index(
        collection: str, question: Callable[[Searcher, Clusters], Answer], id: str | None = None
    ) -> Answer:
        def hand_over(keeper: Keeper) -> tuple[Index, Clusters]:
            held = keeper.collections[collection]
            keep_index(held, keeper.settings_of(collection))
            if not isinstance(held.items.index, Index):
                raise HTTPException(404, "campaigns cannot be searched")
            if id is not None and id not in held.items:
                raise HTTPException(404, "there is no such document")
            return held.items.index, held.members

        def ask(index: Index, clusters: Clusters) -> Answer:
            with index.searcher() as searcher:
                return question(searcher, clusters)

        held = await ask_keeper(topology, runtime, collection, hand_over)
        return await asyncio.to_thread(ask, *held)

    async def hits(
        collection: str,
        find: Callable[[Searcher, Clusters], tuple[int, list[Hit]]],
        id: str | None = None,
    ) -> DocsHits:
        def answer(searcher: Searcher, clusters: Clusters) -> DocsHits:
            total, found = find(searcher, clusters)
            documents = [_described(hit, clusters) for hit in found]
            return DocsHits(collection=collection, total=total, documents=documents)

        return await ask_index(collection, answer, id)

    @routes.get("/search")
    async def search(
        page: Page,
        q: Annotated[str, Query(max_length=1000, description="Words that must all occur.")] = "",
        where: Annotated[
            list[str] | None, Query(max_length=20, description="A metadata field, as NAME=VALUE.")
        ] = None,
        cluster: int | None = None,
        since: Moment = None,
        until: Moment = None,
        collection: str = DEFAULT_COLLECTION,
    ) -> DocsHits:
        """The documents that meet every condition: best match first, or without words newest."""
        conditions = q, list(map(_field, where or ())), _seconds(since, -math.inf), _seconds(until)

        def find(searcher: Searcher, clusters: Clusters) -> tuple[int, list[Hit]]:
            accept = None if cluster is None else lambda id: clusters.get(id) == cluster
            return searcher.search(*conditions, accept, page)

        return await hits(collection, find)

    @routes.get("/similar")
    async def similar(id: str, page: Page, collection: str = DEFAULT_COLLECTION) -> DocsHits:
        """The documents that are most like this one, with a `score` from 0 to 1."""
        return await hits(collection, lambda searcher, _: searcher.similar(id, page), id)

    @routes.get("/duplicates")
    async def duplicates(id: str, page: Page, collection: str = DEFAULT_COLLECTION) -> DocsHits:
        """A document's near duplicates. `score` estimates the share of word pairs in common."""
        return await hits(collection, lambda searcher, _: searcher.duplicates_of(id, page), id)

    @routes.get("/duplicate-groups")
    async def duplicate_groups(page: Page, collection: str = DEFAULT_COLLECTION) -> DuplicateGroups:
        """Every group of near duplicates with their ids, largest first."""
        total, groups = await ask_index(collection, lambda s, _: s.duplicate_groups(page))
        described = [
            DuplicateGroup(
                size=len(group),
                text=excerpt(group[0].payload),
                ids=[document.id for document in group[:_NAMED_DUPLICATES]],
            )
            for group in groups
        ]
        return DuplicateGroups(collection=collection, total=total, groups=described)

    return routes


def _field(condition: str) -> tuple[str, str]:
    name, equals, value = condition.partition("=")
    if not equals:
        raise HTTPException(400, f"give a field as NAME=VALUE, unlike {condition!r}")
    return name, value


def _seconds(moment: datetime | None, absent: float = math.inf) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment else absent


def _described(hit: Hit, clusters: Clusters) -> DocsHit:
    document = hit.document
    return DocsHit(
        id=document.id,
        text=excerpt(document.payload),
        time=document.time,
        metadata=metadata_fields(document.metadata),
        cluster=clusters.get(document.id),
        score=hit.score,
    )

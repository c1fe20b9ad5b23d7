"""The routes under /v1/graph."""

import asyncio
import heapq
import itertools
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Query, Response

from siftstream.collections.collection import Collection
from siftstream.collections.keeper import Keeper
from siftstream.collections.periodic_routes import attachment, periodic_router
from siftstream.collections.routes import ask_keeper
from siftstream.collections.topology import PeriodicTopology
from siftstream.graph.answers import GraphMembers, GraphNode, GraphNodes
from siftstream.graph.engine import drawing, storage
from siftstream.graph.labels import labels_of
from siftstream.graph.ring_routes import ring_router
from siftstream.runtime.records import DEFAULT_COLLECTION
from siftstream.runtime.runtime import Runtime

# Names are escaped already; this also holds if a browser opens the file as a page of its own.
_INERT = {"Content-Security-Policy": "default-src 'none'"}


def _node(held: Collection, name: str) -> GraphNode:
    label = labels_of(held).get(name)
    return GraphNode(collection=held.name, node=name, cluster=held.members[name], label=label)


def router(topology: PeriodicTopology, runtime: Runtime) -> APIRouter:
    routes = periodic_router(topology, runtime)

    routes.include_router(ring_router(topology, runtime), prefix="/rings")

    @routes.get("/picture.svg")
    async def picture(collection: str = DEFAULT_COLLECTION) -> Response:
        """The latest result, coloured by cluster."""
        content = await attachment(topology, runtime, collection, "svg")
        return Response(content, media_type="image/svg+xml", headers=_INERT)

    @routes.get("/graph.gexf")
    async def graph(collection: str = DEFAULT_COLLECTION) -> Response:
        """The graph of the latest result, with clusters, colours and positions, for Gephi."""
        stored = await attachment(topology, runtime, collection, "clustering")
        content = await asyncio.to_thread(lambda: drawing.gexf(storage.load(stored)))
        name = quote(f"{collection}.gexf", safe="")
        headers = _INERT | {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
        return Response(content, media_type="application/gexf+xml", headers=headers)

    @routes.get("/node")
    async def node(name: str, collection: str = DEFAULT_COLLECTION) -> GraphNode:
        """A node's cluster in the latest result."""

        def look_up(keeper: Keeper) -> GraphNode:
            if name not in keeper.collections[collection].members:
                raise HTTPException(404, "the latest result has no such node")
            return _node(keeper.collections[collection], name)

        return await ask_keeper(topology, runtime, collection, look_up)

    @routes.get("/nodes")
    async def nodes(
        search: str = "",
        collection: str = DEFAULT_COLLECTION,
        offset: Annotated[int, Query(ge=0)] = 0,
        limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    ) -> GraphNodes:
        """The nodes with this in their name or label, in any case; the shortest names first."""

        def find(keeper: Keeper) -> GraphNodes:
            held, part = keeper.collections[collection], search.strip().casefold()
            found = {name for name in held.members if part in name.casefold()}
            found |= {name for name, label in labels_of(held).items() if part in label.casefold()}
            first = heapq.nsmallest(offset + limit, found, lambda name: (len(name), name))
            return GraphNodes(found=len(found), nodes=[_node(held, n) for n in first[offset:]])

        return await ask_keeper(topology, runtime, collection, find)

    @routes.get("/members")
    async def members(
        cluster: int,
        collection: str = DEFAULT_COLLECTION,
        offset: Annotated[int, Query(ge=0)] = 0,
        limit: Annotated[int, Query(ge=1, le=100_000)] = 1000,
    ) -> GraphMembers:
        """A cluster's size, and a page of its nodes in order of name."""

        def listed(keeper: Keeper) -> list[str]:
            held = keeper.collections[collection].members
            return sorted(itertools.compress(held, map(cluster.__eq__, held.values())))

        nodes = await ask_keeper(topology, runtime, collection, listed)
        if not nodes:
            raise HTTPException(404, "the latest result has no such cluster")
        page = nodes[offset : offset + limit]
        return GraphMembers(collection=collection, cluster=cluster, size=len(nodes), nodes=page)

    return routes

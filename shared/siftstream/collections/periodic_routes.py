"""The routes that the lanes on a schedule have in common."""

import asyncio
import time
from functools import partial
from itertools import compress
from typing import Any

import msgspec
from fastapi import APIRouter, HTTPException, Response

from siftstream.collections.answers import Listed, Status, Summary
from siftstream.collections.keeper import Keeper
from siftstream.collections.method import Method
from siftstream.collections.routes import Listings, ask_keeper, collection_router
from siftstream.collections.routing import collections_of
from siftstream.collections.topology import PeriodicTopology
from siftstream.kafka.records import KeyValue
from siftstream.runtime.records import DEFAULT_COLLECTION, too_large
from siftstream.runtime.runtime import Runtime

_LONGEST_WAIT_SECONDS = 50


class _Published(msgspec.Struct):
    run: int = 0
    time: float | None = None


async def attachment(
    topology: PeriodicTopology, runtime: Runtime, collection: str, name: str
) -> bytes:
    content: bytes | None = await ask_keeper(
        topology,
        runtime,
        collection,
        lambda keeper: keeper.collections[collection].attachments.get(name),
    )
    if content is None:
        raise HTTPException(404, "the collection has no result yet")
    return content


def _keyed(method: Method, records: list[dict[str, Any]], values: list[bytes]) -> list[KeyValue]:
    """The records' keys and values, if the lane would let them all in."""
    if (size := max(map(len, values))) > method.max_record_bytes:
        raise too_large(size, method.max_record_bytes)
    names, parsed = collections_of(records), method.read(records)
    for name in set(compress(names, [payload is not None for payload in parsed.payloads])):
        method.check_open(name)
    keys = [None if item_id is None else item_id.encode() for item_id in parsed.ids]
    return list(zip(keys, values, strict=True))


def periodic_router(topology: PeriodicTopology, runtime: Runtime) -> APIRouter:
    method = topology.method
    routes = collection_router(topology, runtime, partial(_keyed, method), method.check_open)

    def published(collection: str) -> _Published:
        return msgspec.json.decode(topology.summaries.get(collection, b"{}"), type=_Published)

    @routes.get("/collections")
    async def collections(page: Listings) -> list[Listed]:
        """Every collection by name, with its size, its latest run and why that one failed."""
        return [
            Listed(
                **listing,
                **msgspec.structs.asdict(published(listing["collection"])),
                reserved=listing["collection"] in method.reserved,
            )
            for listing in page.of(topology)
        ]

    @routes.get("/result", response_model=Summary)
    async def result(collection: str = DEFAULT_COLLECTION) -> Response:
        """A collection's latest summary, as on the lane's result topic."""
        if (summary := topology.summaries.get(collection)) is None:
            raise HTTPException(404, "the collection has no result yet")
        return Response(summary, media_type="application/json")

    @routes.get("/status", response_model=Status)
    async def status(collection: str = DEFAULT_COLLECTION) -> dict[str, Any]:
        """A collection's size, whether a run is due or going on, and why the last one failed."""
        return await ask_keeper(
            topology, runtime, collection, partial(Keeper.status, name=collection)
        )

    @routes.post("/run", response_model=Status, responses={202: {"model": Status}})
    async def run(
        response: Response, collection: str = DEFAULT_COLLECTION, wait: bool = False
    ) -> dict[str, Any]:
        """Run now and give the status: 202 while running, or with `wait` 200 if done in 50 s."""
        goal = await ask_keeper(topology, runtime, collection, lambda k: k.request_run(collection))
        started = time.monotonic()
        while wait and (waited := time.monotonic() - started) < _LONGEST_WAIT_SECONDS:
            await asyncio.sleep(0.005 + waited / 100)
            current = await status(collection)
            # The result must also have reached this worker's copy of the topic.
            if current["finished_runs"] >= goal and published(collection).run >= current["run"]:
                return current
        response.status_code = 202
        return await status(collection)

    return routes

"""The routes that every lane with collections has, and those of the lanes on a schedule."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, TypeVar

import orjson
from fastapi import APIRouter, Body, HTTPException, Response
from pydantic import BaseModel

from siftstream.collections.keeper import Keeper
from siftstream.collections.method import Method
from siftstream.collections.routing import CollectionTopology
from siftstream.collections.topology import PeriodicTopology
from siftstream.errors import Refused
from siftstream.kafka.records import KeyValue
from siftstream.runtime.records import DEFAULT_COLLECTION, collection_of, json_value, too_large
from siftstream.runtime.runtime import Runtime

Answer = TypeVar("Answer")
OneOrMany = Annotated[dict[str, Any] | list[dict[str, Any]], Body()]

_LONGEST_WAIT_SECONDS = 50


class Accepted(BaseModel):
    accepted: int


class Published(BaseModel):
    collection: str
    run: int
    time: float
    items: int


class Summary(Published, extra="allow"):
    """The lane's page lists the other fields."""


class Status(BaseModel):
    collection: str
    items: int
    run: int
    changed: bool
    running: bool
    finished_runs: int
    error: str | None


async def ask_keeper(
    topology: CollectionTopology,
    runtime: Runtime,
    collection: str,
    question: Callable[[Any], Answer],
) -> Answer:
    """Ask the keeper of a collection, on whichever worker that is; 404 if there is none."""

    def ask(keeper: Any) -> Answer:
        if collection not in keeper.collections:
            raise HTTPException(404, "there is no such collection")
        return question(keeper)

    return await runtime.ask(topology.work, collection, ask)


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


def each_of(body: OneOrMany) -> list[dict[str, Any]]:
    return body if isinstance(body, list) else [body]


def _keyed(method: Method, fields: dict[str, Any]) -> KeyValue:
    """A record's key and value, if the lane's first stage would let it in."""
    value = json_value(fields)
    if len(value) > method.max_record_bytes:
        raise too_large(len(value), method.max_record_bytes)
    collection_of(fields)
    item_id, _ = method.parse(fields)
    return None if item_id is None else item_id.encode(), value


def collection_router(
    topology: CollectionTopology, runtime: Runtime, keyed: Callable[[dict[str, Any]], KeyValue]
) -> APIRouter:
    """`keyed` makes a record of fields that the lane would let in, and refuses any others."""
    routes = APIRouter()

    @routes.post("/records", status_code=202, response_model=Accepted)
    async def submit(body: OneOrMany) -> dict[str, int]:
        """Put one record, or a list, on the lane's input topic. One bad record refuses all."""
        try:
            records = await asyncio.to_thread(lambda: list(map(keyed, each_of(body))))
        except orjson.JSONEncodeError as error:
            raise Refused("not_json", str(error)) from None
        await runtime.publish(topology.input, records)
        return {"accepted": len(records)}

    return routes


def periodic_router(topology: PeriodicTopology, runtime: Runtime) -> APIRouter:
    routes = collection_router(topology, runtime, partial(_keyed, topology.method))

    @routes.get("/collections")
    async def collections() -> list[Published]:
        """Every collection that has a result, with that result's number, time and size."""
        return [Published.model_validate_json(it) for _, it in sorted(topology.summaries.items())]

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

    def is_shown(status: dict[str, Any]) -> bool:
        """Whether this worker has followed the result topic as far as that run."""
        summary = topology.summaries.get(status["collection"])
        if summary is None:
            return bool(status["error"] or not status["items"])
        return bool(orjson.loads(summary)["run"] >= status["run"])

    @routes.post("/run", response_model=Status, responses={202: {"model": Status}})
    async def run(
        response: Response, collection: str = DEFAULT_COLLECTION, wait: bool = False
    ) -> dict[str, Any]:
        """Run now and give the status: 202 while running, or with `wait` 200 if done in 50 s."""
        goal = await ask_keeper(topology, runtime, collection, lambda k: k.request_run(collection))
        for _ in range(_LONGEST_WAIT_SECONDS * 10 if wait else 0):
            await asyncio.sleep(0.1)
            current = await status(collection)
            if current["finished_runs"] >= goal and is_shown(current):
                return current
        response.status_code = 202
        return await status(collection)

    return routes

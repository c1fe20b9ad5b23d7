"""The routes that every lane with collections has."""

import asyncio
import heapq
import json
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import msgspec
import orjson
from fastapi import APIRouter, Body, Depends, HTTPException, Query, Request, Response

from siftstream.collections import stored
from siftstream.collections.answers import Accepted, Dropped, InForce, MemberPage
from siftstream.collections.base import COMMAND_KEY, NOT_LOADED, BaseKeeper, Command
from siftstream.collections.routing import CollectionTopology
from siftstream.errors import Refused, Unavailable
from siftstream.kafka.records import KeyValue
from siftstream.runtime.records import DEFAULT_COLLECTION, MAX_NAME_LENGTH
from siftstream.runtime.runtime import Runtime

Answer = TypeVar("Answer")
AnyKeeper = BaseKeeper[Any, Any]
OneOrMany = Annotated[dict[str, Any] | list[dict[str, Any]], Body()]
Name = Annotated[str, Query(min_length=1, max_length=MAX_NAME_LENGTH)]

_COMMAND_SECONDS, _DRAIN_SECONDS = 40, 10
_POLL_SECONDS = 0.03
_ONE_OR_MANY = {"anyOf": [{"type": "object"}, {"type": "array", "items": {"type": "object"}}]}
_RECORDS = {
    "requestBody": {"required": True, "content": {"application/json": {"schema": _ONE_OR_MANY}}}
}


@dataclass
class _Listings:
    search: Annotated[str, Query(description="Part of a name, in any case.")] = ""
    limit: Annotated[int | None, Query(ge=1)] = None
    offset: Annotated[int, Query(ge=0)] = 0

    def of(self, topology: CollectionTopology) -> list[dict[str, Any]]:
        part, listings = self.search.casefold(), topology.listings.copy()
        names = sorted(name for name in listings if part in name.casefold())
        return [orjson.loads(listings[name]) for name in names[self.offset :][: self.limit]]


Listings = Annotated[_Listings, Depends()]


async def ask_keeper(
    topology: CollectionTopology,
    runtime: Runtime,
    collection: str,
    question: Callable[[Any], Answer],
) -> Answer:
    """Ask the keeper of a collection, on whichever worker that is; 404 if there is none."""

    def ask(keeper: AnyKeeper) -> Answer:
        if collection in keeper.unloaded:
            raise Unavailable(NOT_LOADED)
        if collection not in keeper.collections:
            raise HTTPException(404, "there is no such collection")
        return question(keeper)

    return await runtime.ask(topology.work, collection, ask)


def each_of(body: OneOrMany) -> list[dict[str, Any]]:
    return body if isinstance(body, list) else [body]


def _records_in(body: bytes) -> list[dict[str, Any]]:
    """FastAPI would parse on the event loop, slowly, and then copy every record."""
    try:
        try:
            content = orjson.loads(body)
        except orjson.JSONDecodeError:
            # Python's own clients write NaN for a gap.
            content = json.loads(body)
    except (ValueError, RecursionError):
        raise HTTPException(422, "the body is not JSON") from None
    if not {dict}.issuperset(map(type, records := each_of(content))):
        raise HTTPException(422, "the body must be a JSON object, or a list of them")
    return records


def collection_router(
    topology: CollectionTopology,
    runtime: Runtime,
    keyed: Callable[[list[dict[str, Any]], list[bytes]], Iterable[KeyValue]],
    check_settable: Callable[[str], None] = lambda _: None,
) -> APIRouter:
    """`keyed` makes records of their fields and their JSON, and refuses what the lane would."""
    routes = APIRouter()
    in_force: Any = InForce.__class_getitem__(type(topology.defaults))

    @routes.post("/records", status_code=202, response_model=Accepted, openapi_extra=_RECORDS)
    async def submit(request: Request) -> dict[str, int]:
        """Put one record, or a list, on the lane's input topic. One bad record refuses all."""

        def encode() -> list[KeyValue]:
            objects = _records_in(request.state.body)
            try:
                values = list(map(msgspec.json.Encoder().encode, objects))
            except (UnicodeError, RecursionError) as error:
                raise Refused("not_json", str(error)) from None
            return list(keyed(objects, values)) if objects else []

        records = await asyncio.to_thread(encode)
        await runtime.publish(topology.input, records)
        return {"accepted": len(records)}

    @routes.get("/settings", response_model=in_force)
    async def settings(collection: Name = DEFAULT_COLLECTION) -> Response:
        """The settings in force for a collection, which need not exist yet."""

        def look_up(keeper: AnyKeeper) -> Response:
            found = {
                "collection": collection,
                "settings": keeper.settings_of(collection).model_dump(),
                "overridden": sorted(keeper.overrides.get(collection, ())),
            }
            return Response(orjson.dumps(found), media_type="application/json")

        return await runtime.ask(topology.work, collection, look_up)

    @routes.post("/settings", response_model=in_force)
    async def change_settings(
        changes: Annotated[dict[str, Any], Body()], collection: Name = DEFAULT_COLLECTION
    ) -> Response:
        """Change the named settings, and give all once they are in force. Null resets one."""
        check_settable(collection)
        checked = topology.defaults.with_changes(changes).model_dump(mode="json")
        typed = {name: None if value is None else checked[name] for name, value in changes.items()}
        await _command(topology, runtime, collection, settings=typed)
        return await settings(collection)

    @routes.delete("/collections")
    async def drop(collection: Name) -> Dropped:
        """Delete a collection with its items, results, history and settings."""
        await _await_routing(topology, runtime)
        if not await _command(topology, runtime, collection, drop=True):
            raise HTTPException(404, "there is no such collection")
        return Dropped(dropped=collection)

    @routes.get("/export", response_model=MemberPage)
    async def export(
        collection: str = DEFAULT_COLLECTION,
        after: Annotated[str, Query(description="The `next` of the page before.")] = "",
        limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
    ) -> Response:
        """A collection's current members in order of id, with their clusters and metadata."""

        def page(keeper: AnyKeeper) -> bytes:
            ids = keeper.member_ids(collection)
            first = heapq.nsmallest(limit + 1, filter(after.__lt__, ids))
            members = list(keeper.describe(collection, first[:limit]))
            following = first[limit - 1] if len(first) > limit else None
            return orjson.dumps(
                {"collection": collection, "total": len(ids), "members": members, "next": following}
            )

        content = await ask_keeper(topology, runtime, collection, page)
        return Response(content, media_type="application/json")

    return routes


async def _await_routing(topology: CollectionTopology, runtime: Runtime) -> None:
    """Let what is on the input topic now reach its keepers first, unless that takes long."""
    ends = await runtime.ends(topology.input)
    with suppress(TimeoutError):
        async with asyncio.timeout(_DRAIN_SECONDS):
            for partition, end in enumerate(ends):
                while await runtime.position(topology.name, topology.input, partition) < end:
                    await asyncio.sleep(_POLL_SECONDS)


async def _command(
    topology: CollectionTopology, runtime: Runtime, collection: str, **orders: Any
) -> bool:
    """Returns, once the keeper has obeyed, whether it knew the collection."""
    # Only the owner goes on, so that the command is sent once.
    await runtime.ask(topology.work, collection, lambda _: None)
    command = Command(uuid.uuid4().hex, **orders)
    await runtime.forward(topology.work, [(collection, COMMAND_KEY, stored.pack(command))])
    for _ in range(int(_COMMAND_SECONDS / _POLL_SECONDS)):
        obeyed = await runtime.ask(topology.work, collection, lambda keeper: dict(keeper.obeyed))
        if command.token in obeyed:
            return bool(obeyed[command.token])
        await asyncio.sleep(_POLL_SECONDS)
    raise Unavailable("the change is stored, and takes effect after the records before it")

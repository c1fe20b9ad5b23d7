"""The routes under /v1/rules."""

import asyncio
import time
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Body, HTTPException, Response

from siftstream.periodic.api import periodic_router
from siftstream.rules import records, why_spam
from siftstream.rules.agent import RulesLane
from siftstream.rules.engine.rule_list import RuleList
from siftstream.rules.settings import listed
from siftstream.rules.why_spam import metadata
from siftstream.stream import Refused, collection_of, string_field
from siftstream.stream.records import DEFAULT_COLLECTION
from siftstream.stream.runtime import Runtime
from siftstream.topics import MIB, RULES_RECORDS

Records = Annotated[dict[str, Any] | list[dict[str, Any]], Body()]


def router(lane: RulesLane, runtime: Runtime) -> APIRouter:
    routes = periodic_router(lane, runtime)

    async def answer(collection: str, rows: list[dict[str, Any]], many: bool) -> Response:
        if (summary := lane.summaries.get(collection)) is None:
            raise HTTPException(404, "the collection has no result yet")
        fired = await asyncio.to_thread(_fired, summary, rows)
        return Response(orjson.dumps(fired if many else fired[0]), media_type="application/json")

    @routes.post("/records", status_code=202)
    async def submit(body: Records) -> dict[str, int]:
        """Put one rules.records record, or a list, on that topic. One bad record refuses all."""
        keyed = await asyncio.to_thread(lambda: list(map(_keyed, _each(body))))
        await runtime.publish(RULES_RECORDS, keyed)
        return {"accepted": len(keyed)}

    @routes.post("/apply")
    async def apply(body: Records, collection: str = DEFAULT_COLLECTION) -> Response:
        """The latest rule that fires for a record's `attributes`, or for each of a list."""
        rows = await asyncio.to_thread(lambda: list(map(records.attributes_of, _each(body))))
        return await answer(collection, rows, isinstance(body, list))

    @routes.get("/why-spam")
    async def why_spam_rules() -> Response:
        """The latest rules over the filter's verdicts; `rules` is empty until there are some."""
        nothing = orjson.dumps({"collection": why_spam.COLLECTION, "rules": []})
        summary = lane.summaries.get(why_spam.COLLECTION, nothing)
        return Response(summary, media_type="application/json")

    @routes.post("/why-spam")
    async def explain(message: Annotated[dict[str, Any], Body()]) -> Response:
        """The rule that an sms.inbound record would fall under now. Nothing is stored."""
        string_field(message, "text")
        extra = listed(lane.settings.rules_why_spam_fields)
        row = await asyncio.to_thread(metadata.attributes, message, time.time(), extra)
        return await answer(why_spam.COLLECTION, [row], many=False)

    return routes


def _each(body: Records) -> list[dict[str, Any]]:
    return body if isinstance(body, list) else [body]


def _keyed(fields: dict[str, Any]) -> tuple[bytes | None, bytes]:
    """The record's key and value, if the lane's first stage would let it in."""
    try:
        value = orjson.dumps(fields)
    except orjson.JSONEncodeError as error:
        raise Refused("not_json", str(error)) from None
    if len(value) > MIB:
        raise Refused("too_large", f"a record has {len(value):,} bytes; the limit is {MIB:,}")
    collection_of(fields)
    row_id = records.parse(fields)[0]
    return None if row_id is None else row_id.encode(), value


def _fired(summary: bytes, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    shown = ("decision", "rule", "support", "confidence", "text")
    rules = [{name: rule[name] for name in shown} for rule in orjson.loads(summary)["rules"]]
    return [rules[each.rule - 1] for each in RuleList.from_json(summary).predict(rows)]

"""The routes under /v1/rules."""

import asyncio
import time
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Body, HTTPException, Response

from siftstream.collections.periodic_routes import periodic_router
from siftstream.collections.routes import OneOrMany, each_of
from siftstream.rules import records, why_spam
from siftstream.rules.answers import FiredRule, WhySpam
from siftstream.rules.engine.rule_list import RuleList
from siftstream.rules.settings import listed
from siftstream.rules.topology import RulesTopology
from siftstream.rules.why_spam import metadata
from siftstream.runtime import string_field
from siftstream.runtime.records import DEFAULT_COLLECTION
from siftstream.runtime.runtime import Runtime


def router(topology: RulesTopology, runtime: Runtime) -> APIRouter:
    routes = periodic_router(topology, runtime)

    async def answer(collection: str, rows: list[dict[str, Any]], many: bool) -> Response:
        if (summary := topology.summaries.get(collection)) is None:
            raise HTTPException(404, "the collection has no result yet")
        fired = await asyncio.to_thread(_fired, summary, rows)
        return Response(orjson.dumps(fired if many else fired[0]), media_type="application/json")

    @routes.post("/apply", response_model=FiredRule | list[FiredRule])
    async def apply(body: OneOrMany, collection: str = DEFAULT_COLLECTION) -> Response:
        """The latest rule that fires for a record's `attributes`, or for each of a list."""
        rows = await asyncio.to_thread(lambda: list(map(records.attributes_of, each_of(body))))
        return await answer(collection, rows, isinstance(body, list))

    @routes.get("/why-spam", response_model=WhySpam)
    async def why_spam_rules() -> Response:
        """The latest rules over the filter's verdicts; `rules` is empty until there are some."""
        nothing = orjson.dumps({"collection": why_spam.COLLECTION, "rules": []})
        summary = topology.summaries.get(why_spam.COLLECTION, nothing)
        return Response(summary, media_type="application/json")

    @routes.post("/why-spam", response_model=FiredRule)
    async def explain(message: Annotated[dict[str, Any], Body()]) -> Response:
        """The rule that an sms.inbound record would fall under now. Nothing is stored."""
        string_field(message, "text")
        extra = listed(topology.settings.rules_why_spam_fields)
        row = await asyncio.to_thread(metadata.attributes, message, time.time(), extra)
        return await answer(why_spam.COLLECTION, [row], many=False)

    return routes


def _fired(summary: bytes, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    shown = FiredRule.model_fields
    rules = [{name: rule[name] for name in shown} for rule in orjson.loads(summary)["rules"]]
    return [rules[each.rule - 1] for each in RuleList.from_json(summary).predict(rows)]

"""The routes about campaigns."""

import asyncio
import time

import orjson
from fastapi import APIRouter, HTTPException, Response

from siftstream.collections.culprit_routes import culprit_router
from siftstream.collections.periodic_routes import attachment
from siftstream.collections.topology import PeriodicTopology
from siftstream.docs.campaigns.answers import Campaigns
from siftstream.docs.campaigns.job import CULPRITS
from siftstream.docs.campaigns.trend import with_trends
from siftstream.docs.topics import CAMPAIGNS
from siftstream.runtime.runtime import Runtime
from siftstream.verdicts.culprits import Culprits, load_culprits


def campaign_router(topology: PeriodicTopology, runtime: Runtime) -> APIRouter:
    routes = APIRouter()

    @routes.get("/campaigns", response_model=Campaigns)
    async def campaigns() -> Response:
        """The latest summary of spam campaigns; its `clusters` are empty until there is one."""
        summary = {"collection": CAMPAIGNS, "kind": "campaigns", "clusters": []}
        summary |= orjson.loads(topology.summaries.get(CAMPAIGNS, b"{}"))
        current = with_trends(summary, time.time(), topology.method.interval_seconds)
        return Response(orjson.dumps(current), media_type="application/json")

    async def look_up(campaign: int) -> Culprits:
        stored = await attachment(topology, runtime, CAMPAIGNS, CULPRITS)
        if culprits := (await asyncio.to_thread(load_culprits, stored)).get(campaign):
            return culprits
        raise HTTPException(404, "the latest result has no such campaign")

    routes.include_router(culprit_router(look_up), prefix="/campaigns")
    return routes

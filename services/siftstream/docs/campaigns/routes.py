"""The routes about campaigns."""

import orjson
from fastapi import APIRouter, Response

from siftstream.collections.topology import PeriodicTopology
from siftstream.docs.campaigns.answers import Campaigns
from siftstream.docs.topics import CAMPAIGNS


def campaign_router(topology: PeriodicTopology) -> APIRouter:
    routes = APIRouter()

    @routes.get("/campaigns", response_model=Campaigns)
    async def campaigns() -> Response:
        """The latest summary of spam campaigns; its `clusters` are empty until there is one."""
        nothing = orjson.dumps({"collection": CAMPAIGNS, "kind": "campaigns", "clusters": []})
        return Response(topology.summaries.get(CAMPAIGNS, nothing), media_type="application/json")

    return routes

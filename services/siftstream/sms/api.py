"""The SMS lane's HTTP routes."""

from fastapi import APIRouter

from siftstream.sms.agent import SmsLane
from siftstream.stream.runtime import Runtime


def router(lane: SmsLane, runtime: Runtime) -> APIRouter:
    routes = APIRouter()

    @routes.get("/model")
    async def model() -> dict[str, object]:
        """The model in use and its threshold."""
        return {"model": lane.model.name, "threshold": lane.threshold}

    return routes

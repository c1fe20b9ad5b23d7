"""The SMS lane's HTTP routes."""

from fastapi import APIRouter

from siftstream.sms.agent import SmsLane
from siftstream.sms.routes import corrections, gateways, models, senders, verdicts
from siftstream.stream.runtime import Runtime


def router(lane: SmsLane, runtime: Runtime) -> APIRouter:
    routes = APIRouter()
    for part in (gateways, verdicts, corrections, senders, models):
        part.add_routes(routes, lane.replica, runtime)
    return routes

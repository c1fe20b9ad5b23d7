"""The SMS lane's HTTP routes."""

from fastapi import APIRouter

from siftstream.runtime.runtime import Runtime
from siftstream.sms.gateways.webhooks import routes as webhooks
from siftstream.sms.routes import (
    corrections,
    customers,
    explanations,
    incidents,
    messages,
    models,
    policy,
    review,
    senders,
    stopping,
    verdicts,
)
from siftstream.sms.topology import SmsTopology


def router(topology: SmsTopology, runtime: Runtime) -> APIRouter:
    routes = APIRouter()
    webhooks.add_routes(routes, topology.inline, runtime)
    incidents.add_routes(routes, topology.incidents, runtime)
    learning = explanations, corrections, review, models
    for part in (verdicts, senders, policy, stopping, customers, messages, *learning):
        part.add_routes(routes, topology.firewall, runtime)
    return routes

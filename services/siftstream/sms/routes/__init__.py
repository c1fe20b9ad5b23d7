"""The SMS lane's HTTP routes."""

from fastapi import APIRouter

from siftstream.runtime.runtime import Runtime
from siftstream.sms.gateways.webhooks import routes as webhooks
from siftstream.sms.routes import (
    corrections,
    customers,
    messages,
    models,
    policy,
    senders,
    verdicts,
)
from siftstream.sms.topology import SmsTopology


def router(topology: SmsTopology, runtime: Runtime) -> APIRouter:
    routes = APIRouter()
    webhooks.add_routes(routes, topology.inline, runtime)
    for part in (verdicts, corrections, senders, policy, customers, messages, models):
        part.add_routes(routes, topology.firewall, runtime)
    return routes

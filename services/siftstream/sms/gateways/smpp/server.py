"""The proxy in a worker, on the worker's own filter."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

from siftstream.errors import Unavailable
from siftstream.runtime.runtime import UNREACHABLE, Runtime
from siftstream.sms.gateways.smpp.proxy import Proxy
from siftstream.sms.gateways.smpp.screen import Screen
from siftstream.sms.topology import SmsTopology

log = logging.getLogger(__name__)

_START_SECONDS = 20


@asynccontextmanager
async def serving(topology: SmsTopology, runtime: Runtime) -> AsyncIterator[None]:
    async with _proxy(topology, runtime).serving() if topology.smpp.smpp_port else nullcontext():
        yield
    try:
        await topology.inline.flush(runtime)
        await topology.firewall.tallies.send(runtime)
    except Unavailable as error:
        log.error("the last inline verdicts are not recorded", extra={"cause": str(error)})


def _proxy(topology: SmsTopology, runtime: Runtime) -> Proxy:
    firewall, deadline = topology.firewall, time.monotonic() + _START_SECONDS

    async def wait_for_filter() -> None:
        """Clients reconnect at once, so each restart would otherwise let spam through."""
        while not (
            firewall.replica.ready
            or runtime.problems().get(topology.name) == UNREACHABLE
            or time.monotonic() > deadline
        ):
            await asyncio.sleep(0.05)

    screen = Screen(
        topology.inline.judge,
        lambda messages: firewall.ready_judge().judge(messages, counting=False),
    )
    return Proxy(topology.smpp, screen, wait_for_filter)

"""Watches the other workers: for a lane that none runs, and for one that has our address."""

import asyncio
import logging
import time

from siftstream.app.lanes import LANES
from siftstream.errors import Unavailable, UserError
from siftstream.kafka.connection import OUTAGES
from siftstream.kafka.groups import SESSION_SECONDS, STARTED, Member
from siftstream.runtime import metrics
from siftstream.runtime.runtime import Runtime

log = logging.getLogger(__name__)

_CHECK_SECONDS = 3
# A killed worker stays in its groups for a session, or two if it died in a rebalance.
_CLASH_SECONDS = 3 * SESSION_SECONDS


async def watch_peers(runtime: Runtime) -> None:
    """Runs until cancelled. Of two workers with one address, the newer raises `UserError`."""
    lanes, unattended = list(LANES.keys() | runtime.lanes.keys()), set[str]()
    alone_at = time.monotonic()
    while True:
        await asyncio.sleep(_CHECK_SECONDS)
        try:
            groups = {lane: await runtime.members(lane) for lane in lanes}
            unattended = await _report_unattended(runtime, groups, unattended)
        except (Unavailable, UserError, *OUTAGES):
            groups = {}
        older = [
            member for group in groups.values() for member in group if member.started < STARTED
        ]
        if all(member.address != runtime.address for member in older):
            alone_at = time.monotonic()
        elif time.monotonic() > alone_at + _CLASH_SECONDS:
            raise UserError(
                f"another worker already advertises {runtime.address}; give each one an address "
                "that the others can reach, with --host or --advertise"
            )


async def _report_unattended(
    runtime: Runtime, groups: dict[str, list[Member]], reported: set[str]
) -> set[str]:
    """Returns the lanes for which input waits with no worker."""
    unattended = set()
    for name, lane in LANES.items():
        is_run = groups[name] or name in runtime.lanes
        waiting = 0 if is_run else await runtime.committed_lag(name, lane.inputs)
        metrics.UNATTENDED.labels(name).set(waiting)
        if waiting:
            unattended.add(name)
            if name not in reported:
                log.warning("input waits for a lane that no worker runs", extra={"lane": name})
    return unattended

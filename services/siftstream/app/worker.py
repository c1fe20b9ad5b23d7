"""A worker process: the chosen lanes on the runtime, with the web app beside them."""

import asyncio
import gc
import logging
import resource
import signal
import socket
import sys
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

import platformdirs
import uvloop

from siftstream.app.lanes import LANES, chosen_lanes
from siftstream.app.peers import watch_peers
from siftstream.app.sources.settings import SourceSettings
from siftstream.app.sources.stages import with_sources
from siftstream.app.web import web_app
from siftstream.broker.discovery import announced
from siftstream.broker.embedded import EmbeddedKafka
from siftstream.broker.ports import require_free
from siftstream.broker.supervision import supervise
from siftstream.collections.budget import BUDGET
from siftstream.errors import UserError
from siftstream.kafka.topics import AUDIT, MIB
from siftstream.program.logs import configure_logging
from siftstream.program.settings import KafkaSettings, WorkerSettings
from siftstream.runtime import Topology
from siftstream.runtime.dead_letters import DEAD_LETTERS
from siftstream.runtime.lane import Streaming
from siftstream.runtime.runtime import Runtime

log = logging.getLogger(__name__)

# A lane's parts, with the topology that they have built.
BuiltLane = tuple[Streaming[Any, Any], Topology]
# Runs beside the lanes, and stops the worker by raising.
Watch = Callable[[], Coroutine[Any, Any, None]]


def serve(
    kafka: KafkaSettings,
    worker: WorkerSettings,
    sources: SourceSettings,
    lane_settings: Mapping[str, Any],
) -> None:
    configure_logging(worker.verbose)
    chosen = {lane.name: lane.streaming() for lane in chosen_lanes(worker.lanes)}
    require_free(worker.host, worker.port, "--port")
    topologies = [parts.topology(lane_settings[name]) for name, parts in chosen.items()]
    _check_retentions(kafka, topologies)
    lanes = list(zip(chosen.values(), with_sources(topologies, sources, kafka.prefix), strict=True))
    watches: list[Watch] = []
    with ExitStack() as cleanup:
        if not kafka.brokers:
            # Until the loop handles it, SIGTERM must still stop Kafka in good order.
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            folder = worker.data or platformdirs.user_data_path("siftstream") / "kafka"
            broker = cleanup.enter_context(
                EmbeddedKafka(folder, port=worker.kafka_port, durable=True)
            )
            cleanup.enter_context(announced(broker.address))
            kafka = replace(kafka, brokers=broker.address)
            watches.append(partial(supervise, broker))
        run_worker(kafka, worker, lanes, watches)


def _check_retentions(kafka: KafkaSettings, topologies: Sequence[Topology]) -> None:
    """Topics of other lanes pass, so that all workers can share one setting."""
    topics = [AUDIT, DEAD_LETTERS, *(topic for lane in topologies for topic in lane.topics())]
    expiring = {topic.name for topic in topics if not topic.compacted}
    unchecked = {"", "siftstream", *LANES} - {lane.name for lane in topologies}
    for name in kafka.retentions.keys() - expiring:
        if name.partition(".")[0] not in unchecked:
            raise UserError(f"--retention-days: no topic named {name} has records that expire")


def run_worker(
    kafka: KafkaSettings,
    worker: WorkerSettings,
    lanes: Sequence[BuiltLane],
    watches: Sequence[Watch] = (),
) -> None:
    """Work until SIGTERM or SIGINT, then finish the batches in hand and leave the groups."""
    _tune_process()
    if worker.memory:
        BUDGET.share_out(worker.memory * MIB)
    uvloop.run(_work(kafka, worker, lanes, watches))


async def _work(
    kafka: KafkaSettings,
    worker: WorkerSettings,
    lanes: Sequence[BuiltLane],
    watches: Sequence[Watch],
) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    topologies = [topology for _, topology in lanes]
    runtime = Runtime(kafka, topologies, _address(worker), worker.max_crash_share)
    routes = {topology.name: parts.routes(topology, runtime) for parts, topology in lanes}
    for parts, topology in lanes:
        if parts.background:
            runtime.while_connected(partial(parts.background, topology, runtime))
    api = web_app(runtime, worker, routes)
    async with runtime.serving(api, worker.host, worker.port), AsyncExitStack() as servers:
        for parts, topology in lanes:
            if parts.server:
                await servers.enter_async_context(parts.server(topology, runtime))
        work = [runtime.run(), watch_peers(runtime), *(watch() for watch in watches)]
        tasks = list(map(asyncio.create_task, work))
        for task in tasks:
            task.add_done_callback(lambda _: stop.set())
        tasks.append(asyncio.create_task(_freeze_once_ready(runtime)))
        await stop.wait()
        # Servers drain first, while what they took can still be written to Kafka.
        await servers.aclose()
        await runtime.finish()
        for task in tasks:
            task.cancel()
        for outcome in await asyncio.gather(*tasks, return_exceptions=True):
            if isinstance(outcome, Exception):
                raise outcome
        log.info("stopped")


async def _freeze_once_ready(runtime: Runtime) -> None:
    """Loaded kernels are many objects, and each visit of the collector would stall the streams."""
    while runtime.problems():
        await asyncio.sleep(0.1)
    gc.freeze()


def _address(worker: WorkerSettings) -> str:
    host = worker.host
    if host in ("0.0.0.0", "::") and not worker.advertise:
        host = socket.gethostbyname(socket.gethostname())
    return worker.advertise or (
        f"[{host}]:{worker.port}" if ":" in host else f"{host}:{worker.port}"
    )


def _tune_process() -> None:
    gc.freeze()
    # Collecting less often than this makes each pause long enough to show in p99.
    gc.set_threshold(15_000, 10, 100)
    # Each owned partition keeps three connections.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))

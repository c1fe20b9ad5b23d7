"""A worker's lanes on a Faust app, and what the HTTP API may ask of them."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import faust
import numpy as np
from faust.app.base import BootStrategy
from faust.contrib.asgi import serve_asgi
from starlette.types import ASGIApp

from siftstream.errors import Unavailable, UserError
from siftstream.kafka.batches import BatchTest
from siftstream.kafka.catalog import Catalog, LiveTopic, ensure_topics
from siftstream.kafka.connection import (
    OUTAGES,
    Client,
    Partition,
    describe,
    open_client,
    open_producer,
    reach_any_broker,
    track_topics,
)
from siftstream.kafka.groups import Member, committed_offset, members
from siftstream.kafka.publisher import Publisher
from siftstream.kafka.reader import LATEST, Reader, list_offsets
from siftstream.kafka.records import KeyValue, Outgoing
from siftstream.kafka.topics import Topic
from siftstream.kafka.writer import by_key
from siftstream.program.settings import KafkaSettings
from siftstream.runtime import metrics
from siftstream.runtime.agent import LaneAgent, Result
from siftstream.runtime.checkpoint import positions_topic
from siftstream.runtime.dead_letters import DEAD_LETTERS
from siftstream.runtime.layout import LAYOUT, check_layout
from siftstream.runtime.owner import LaneContext
from siftstream.runtime.packs import packs_by_partition
from siftstream.runtime.precedence import Precedence
from siftstream.runtime.records import CAUSES, Forwarded
from siftstream.runtime.replay import replay_stage
from siftstream.runtime.runner import LaneRunner
from siftstream.runtime.topology import Topology, group_of

log = logging.getLogger(__name__)

UNREACHABLE = "Kafka is unreachable"
_SILENCE_SECONDS = 5
# Twilio waits 15 s for an answer.
_WRITE_SECONDS = 8

Chore = Callable[[], Coroutine[Any, Any, None]]


class OwnedElsewhere(Exception):
    """Another worker holds the answer. The web app passes the request on to it."""

    def __init__(self, address: str) -> None:
        self.address = address


class _App(faust.App):
    logger = logging.getLogger("faust.app")

    async def on_first_start(self) -> None:
        """Faust would make folders for its tables here, where we may not be able to write."""


class _WithoutFaustKafka(BootStrategy):
    # Faust's own consumer is thirty times slower, and commits records that failed.
    enable_kafka = False


@dataclass
class _Session:
    """What exists only while the brokers can be reached."""

    catalog: Catalog
    client: Client
    runners: dict[str, LaneRunner]
    publisher: Publisher


class Runtime:
    """Create it on the running loop, and await `run` inside `serving`."""

    def __init__(self, kafka: KafkaSettings, lanes: Sequence[Topology], address: str) -> None:
        self.kafka, self.address = kafka, address
        self.lanes = {
            lane.name: replace(lane, stages=[*lane.stages, replay_stage(lane)]) for lane in lanes
        }
        self._app = _App("siftstream", loop=asyncio.get_running_loop(), web_enabled=True)
        self._app.boot_strategy = _WithoutFaustKafka(self._app)
        self._app.flow_control.resume()
        self.every(0.1, self._wake_due)
        self._chores: list[Chore] = []
        self._agents = {name: LaneAgent(self._app, name) for name in self.lanes}
        self._parallel_agents = self._agents | {
            name: LaneAgent(self._app, f"{name}.parallel", threads=2)
            for name, lane in self.lanes.items()
            if any(stage.parallel for stage in lane.stages)
        }
        self._followed_positions: dict[str, dict[Partition, int]] = {n: {} for n in self.lanes}
        self._session: _Session | None = None
        self._problem = "starting"
        for name in self.lanes:
            for metric in (metrics.RECORDS, metrics.EXPIRED, metrics.FAILURES, metrics.LAG):
                metric.labels(name)
            # A series that begins above zero hides its first rise from `rate`.
            for cause in CAUSES:
                metrics.DEAD_LETTERS.labels(name, cause)
            metrics.RECORD_AGE.observe(np.empty(0), name)
            metrics.READY.labels(name).set_function(partial(self._is_ready, name))

    def every(self, seconds: float, chore: Chore) -> None:
        """Repeat something quick that never raises. Call this before `serving`."""
        self._app.timer(seconds, name=chore.__qualname__)(chore)

    def while_connected(self, chore: Chore) -> None:
        """Keep a task going while the brokers can be reached, and start it anew after an outage."""
        self._chores.append(chore)

    @asynccontextmanager
    async def serving(self, api: ASGIApp, host: str, port: int) -> AsyncIterator[None]:
        """Run the agents, the timers and the web server for the length of the block."""
        serve_asgi(self._app, api, host=host, port=port, access_log=False)
        await self._app.start()
        try:
            yield
        finally:
            await self._app.stop()

    def problems(self) -> dict[str, str]:
        """Why each lane that is not ready is not."""
        if self._session is None:
            return dict.fromkeys(self.lanes, self._problem)
        runners = self._session.runners
        return {name: runner.problem for name, runner in runners.items() if runner.problem}

    async def run(self) -> None:
        """Work until cancelled, through any outage. Raises `UserError` for an unsafe topic."""
        while True:
            try:
                await self._run_session()
            except OUTAGES as error:
                if self._problem != UNREACHABLE:
                    extra = {"brokers": self.kafka.brokers, "cause": describe(error)}
                    log.error("Kafka is unreachable; trying again until it answers", extra=extra)
                self._problem = UNREACHABLE
            except UserError:
                raise
            except Exception as error:
                self._problem = "reconnecting to Kafka"
                log.error("the connection to Kafka failed; making it anew", exc_info=error)
            await asyncio.sleep(0.5)

    async def finish(self) -> None:
        """Let the batches in hand commit; then `run` can be cancelled at no cost."""
        if self._session:
            await asyncio.gather(*(runner.finish() for runner in self._session.runners.values()))

    async def call(self, lane: str, function: Callable[[], Result]) -> Result:
        """Run a function on a lane's thread, between its batches."""
        return await self._agents[lane].run(function)

    async def ask(self, work: Topic, route: str, question: Callable[[Any], Result]) -> Result:
        """Call `question` with the processor that handles `route`, or raise `OwnedElsewhere`."""
        session = self._live()
        lane = next(name for name, lane in self.lanes.items() if work in lane.topics())
        partition = session.catalog[work].partition_of(route)
        if owner := session.runners[lane].owners.get(partition):
            return await owner.ask(question)
        for member in await self.members(lane):
            if partition in member.partitions and member.address != self.address:
                raise OwnedElsewhere(member.address)
        raise Unavailable("the collection is moving between workers")

    async def members(self, lane: str) -> list[Member]:
        """The workers that run a lane, anywhere in the deployment."""
        return await members(self._live().client, self.kafka.prefix + group_of(lane))

    async def publish(self, topic: Topic, records: Iterable[KeyValue]) -> None:
        """Return only once Kafka has the records."""
        live = self._live().catalog[topic]
        await self._write(live, by_key(live, records))

    async def forward(
        self, work: Topic, records: Iterable[tuple[str, bytes | None, bytes]]
    ) -> None:
        """Like `publish`, for a work topic: each record is a route, a key and a value."""
        now = int(time.time() * 1000)
        forwarded = [Forwarded(*record, [], now, work.name, 0, 0) for record in records]
        live = self._live().catalog[work]
        await self._write(live, packs_by_partition(forwarded, live))

    async def ends(self, topic: Topic, which: int = LATEST) -> list[int]:
        """By partition, what `list_offsets` finds: the `LATEST`, the `EARLIEST` or a time's."""
        session = self._live()
        partitions = session.catalog[topic].all_partitions()
        ends = await list_offsets(session.client, partitions, which)
        return [ends[partition] for partition in partitions]

    async def position(self, lane: str, topic: Topic, partition: int) -> int:
        """Where a lane's stage has got to, whichever worker runs it; 0 before its first commit."""
        session, group = self._live(), self.kafka.prefix + group_of(lane)
        place = session.catalog[topic].partition(partition)
        return await committed_offset(session.client, group, place) or 0

    def reader(
        self, topic: Topic, partition: int, offset: int, wanted: BatchTest | None = None
    ) -> Reader:
        """For reading on demand; `partition` is taken as `Output.emit` takes it."""
        session = self._live()
        return Reader(session.client, session.catalog[topic].partition(partition), offset, wanted)

    async def _write(self, topic: LiveTopic, records: Mapping[Partition, list[Outgoing]]) -> None:
        try:
            async with asyncio.timeout(_WRITE_SECONDS):
                await self._live().publisher.write(topic, records)
        except OUTAGES as error:
            raise Unavailable("Kafka did not confirm the write") from error

    def _live(self) -> _Session:
        if self._session is None:
            raise Unavailable(self._problem)
        return self._session

    def _is_ready(self, lane: str) -> bool:
        return lane not in self.problems()

    async def _run_session(self) -> None:
        topics = [topic for lane in self.lanes.values() for topic in lane.topics()]
        catalog = await ensure_topics(
            self.kafka, [*topics, *map(positions_topic, self.lanes), DEAD_LETTERS, LAYOUT]
        )
        async with open_client(self.kafka) as client:
            await track_topics(client, (topic.name for topic in catalog.values()))
            stages = [stage for lane in self.lanes.values() for stage in lane.stages]
            async with open_producer(self.kafka) as producer:
                await check_layout(producer, catalog, stages)
            precedence = Precedence()
            runners = {
                name: LaneRunner(
                    lane,
                    LaneContext(
                        name,
                        self.kafka,
                        catalog,
                        self._agents[name],
                        self._parallel_agents[name],
                        precedence,
                    ),
                    client,
                    self._followed_positions[name],
                )
                for name, lane in self.lanes.items()
            }
            session = self._session = _Session(catalog, client, runners, Publisher(self.kafka))
            self._problem = "stopping"
            log.info("connected to Kafka", extra={"brokers": self.kafka.brokers})
            tasks = [asyncio.create_task(runner.run(self.address)) for runner in runners.values()]
            tasks.append(asyncio.create_task(session.publisher.run()))
            tasks += [asyncio.create_task(chore()) for chore in self._chores]
            try:
                await self._watch(session)
            except OUTAGES:
                self._problem = "reconnecting to Kafka"
                raise
            finally:
                self._session = None
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

    async def _watch(self, session: _Session) -> None:
        """Measure lag apart from the lanes, so that it stays right when one is stuck."""
        was_ready = False
        while True:
            try:
                async with asyncio.timeout(2):
                    await self._measure_lag(session)
            except OUTAGES:
                # One silent broker is no outage, as long as another answers.
                async with asyncio.timeout(_SILENCE_SECONDS):
                    await reach_any_broker(self.kafka)
            ready = not self.problems()
            if ready and not was_ready:
                log.info("ready", extra={"address": f"http://{self.address}"})
            was_ready = ready
            await asyncio.sleep(1)

    async def _measure_lag(self, session: _Session) -> None:
        owned = {partition for runner in session.runners.values() for partition in runner.owners}
        if not owned:
            await reach_any_broker(self.kafka)
        ends = await list_offsets(session.client, owned, LATEST)
        for name, runner in session.runners.items():
            metrics.LAG.labels(name).set(await runner.lag(ends))
            metrics.PARTITIONS.labels(name).set(len(runner.owners))

    async def _wake_due(self) -> None:
        for runner in self._session.runners.values() if self._session else ():
            for owner in runner.owners.values():
                owner.wake_if_due()

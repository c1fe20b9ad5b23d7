"""A worker's lanes on a Faust app, and what the HTTP API may ask of them."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import faust
import numpy as np
from faust.app.base import BootStrategy
from faust.contrib.asgi import serve_asgi
from starlette.types import ASGIApp

from siftstream.errors import Unavailable, UserError
from siftstream.kafka.batches import BatchTest
from siftstream.kafka.catalog import Catalog, LiveTopic, describe_topics, ensure_topics
from siftstream.kafka.connection import (
    OUTAGES,
    Client,
    Partition,
    describe,
    open_client,
    open_producer,
    track_topics,
)
from siftstream.kafka.groups import Member, committed_lag, committed_offset, members
from siftstream.kafka.publisher import Item
from siftstream.kafka.reader import LATEST, Reader, list_offsets
from siftstream.kafka.records import KeyValue, Outgoing
from siftstream.kafka.topics import AUDIT, Topic
from siftstream.kafka.writer import by_key, require_fit
from siftstream.program.logs import warn_sparingly
from siftstream.program.settings import KafkaSettings, WorkerSettings
from siftstream.runtime import metrics
from siftstream.runtime.agent import LaneAgent, Result, answered_in_time
from siftstream.runtime.checkpoint import positions_topic
from siftstream.runtime.dead_letters import DEAD_LETTERS
from siftstream.runtime.layout import LAYOUT, check_layout
from siftstream.runtime.ledger import LEDGER, Ledger, Settled
from siftstream.runtime.owner import LaneContext
from siftstream.runtime.packs import as_packs
from siftstream.runtime.precedence import Precedence
from siftstream.runtime.records import CAUSES, Forwarded
from siftstream.runtime.replay import replay_stage
from siftstream.runtime.runner import LaneRunner
from siftstream.runtime.session import Chore, Session
from siftstream.runtime.topology import Topology, group_of

log = logging.getLogger(__name__)

UNREACHABLE = "Kafka is unreachable"
# Twilio waits 15 s for an answer.
_WRITE_SECONDS = 8
# A write of this many is part of a bulk load, for which only the rate counts.
_BULK_RECORDS = 1000
_RECONNECTING = "reconnecting to Kafka"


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


class Runtime:
    """Create it on the running loop, and await `run` inside `serving`."""

    def __init__(
        self,
        kafka: KafkaSettings,
        lanes: Sequence[Topology],
        address: str,
        max_crash_share: float = WorkerSettings.max_crash_share,
    ) -> None:
        self.kafka, self.address, self._max_crash_share = kafka, address, max_crash_share
        self.lanes = {
            lane.name: replace(lane, stages=[*lane.stages, replay_stage(lane)]) for lane in lanes
        }
        self._declared_lanes = dict(self.lanes)
        self._app = _App("siftstream", loop=asyncio.get_running_loop(), web_enabled=True)
        self._app.boot_strategy = _WithoutFaustKafka(self._app)
        self._app.flow_control.resume()
        self.every(0.1, self._wake_due)
        self._precedence = Precedence()
        self.every(0.25, self._precedence.set_turns)
        self._chores: list[Chore] = []
        self._agents = {name: LaneAgent(self._app, name) for name in self.lanes}
        self._parallel_agents = self._agents | {
            name: LaneAgent(self._app, f"{name}.parallel", threads=2)
            for name, lane in self.lanes.items()
            if any(stage.parallel for stage in lane.stages)
        }
        self._followed_positions: dict[str, dict[Partition, int]] = {n: {} for n in self.lanes}
        self._session: Session | None = None
        self._catalog: Catalog = {}
        self._ledger = Ledger(kafka)
        self._problem = "starting"
        for name in self.lanes:
            for metric in (metrics.RECORDS, metrics.EXPIRED, metrics.FAILURES, metrics.LAG):
                metric.labels(name)
            # A series that begins above zero hides its first rise from `rate`.
            for cause in CAUSES:
                metrics.DEAD_LETTERS.labels(name, cause)
            for cause in ("recreated", "truncated"):
                metrics.TOPIC_RESETS.labels(name, cause)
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
        return self._session.problems()

    async def run(self) -> None:
        """Work until cancelled, through any outage. Raises `UserError` for an unsafe topic."""
        while True:
            try:
                await self._run_session()
            except (*OUTAGES, Unavailable) as error:
                problem = str(error) if isinstance(error, Unavailable) else "Kafka is unreachable"
                if self._problem != problem:
                    extra = {"brokers": self.kafka.brokers, "cause": describe(error)}
                    log.error(f"{problem}; trying again until that changes", extra=extra)
                self._problem = problem
            except UserError:
                raise
            except Exception as error:
                self._problem = _RECONNECTING
                log.error("the connection to Kafka failed; making it anew", exc_info=error)
            await asyncio.sleep(0.5)

    async def finish(self) -> None:
        """Let the batches in hand commit; then `run` can be cancelled at no cost."""
        if self._session:
            await asyncio.gather(*(runner.finish() for runner in self._session.runners.values()))

    async def call(self, lane: str, function: Callable[[], Result]) -> Result:
        """Run a function on a lane's thread, between its batches."""
        async with answered_in_time(lane):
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
        live = self._writable(topic)
        placed = by_key(live, records)
        require_fit(chain.from_iterable(placed.values()), live)
        if sum(map(len, placed.values())) >= _BULK_RECORDS:
            self._precedence.note_backlog()
        await self._write(live, placed, iter, _WRITE_SECONDS)

    async def forward(
        self,
        work: Topic,
        records: Iterable[tuple[str, bytes | None, bytes]],
        seconds: float = _WRITE_SECONDS,
    ) -> None:
        """Like `publish`, for a work topic: each record is a route, a key and a value."""
        live, now = self._writable(work), int(time.time() * 1000)
        placed: dict[Partition, list[Forwarded]] = {}
        for route, key, value in records:
            forwarded = Forwarded(route, key, value, [], now, work.name, 0, 0)
            if 4 * len(route) + len(key or b"") + len(value) > live.max_bytes // 2:
                require_fit(as_packs([forwarded]), live)
            placed.setdefault(live.partition_of(route), []).append(forwarded)
        await self._write(live, placed, as_packs, seconds)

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

    async def committed_lag(self, lane: str, topics: Iterable[Topic]) -> int:
        """What waits for a lane by its group's offsets, which need no worker to be known."""
        client, prefix = self._live().client, self.kafka.prefix
        found = await describe_topics(client, [topic.full_name(prefix) for topic in topics])
        partitions = [partition for live in found.values() for partition in live.all_partitions()]
        ends = await list_offsets(client, partitions, LATEST)
        group = prefix + group_of(lane)
        return sum([await committed_lag(client, group, *end) for end in ends.items() if end[1]])

    async def settled_letters(self) -> list[Settled]:
        """By partition, the dead letters that have been replayed or dismissed."""
        session = self._live()
        topics = session.catalog[LEDGER], session.catalog[DEAD_LETTERS]
        return await self._ledger.read(session.client, *topics)

    def reader(
        self, topic: Topic, partition: int, offset: int, wanted: BatchTest | None = None
    ) -> Reader:
        """For reading on demand; `partition` is taken as `Output.emit` takes it."""
        session = self._live()
        return Reader(session.client, session.catalog[topic].partition(partition), offset, wanted)

    async def _write(
        self,
        topic: LiveTopic,
        items: Mapping[Partition, list[Item]],
        as_records: Callable[[list[Item]], Iterable[Outgoing]],
        seconds: float,
    ) -> None:
        try:
            await self._live().publisher.write(topic, items, as_records, seconds)
        except OUTAGES as error:
            _report_unconfirmed_write()
            raise Unavailable("Kafka did not confirm the write") from error

    def _writable(self, topic: Topic) -> LiveTopic:
        if self._session is None:
            _report_unconfirmed_write()
        return self._live().catalog[topic]

    def _live(self) -> Session:
        if self._session is None:
            raise Unavailable(self._problem)
        return self._session

    def _is_ready(self, lane: str) -> bool:
        return lane not in self.problems()

    async def _run_session(self) -> None:
        topics = [topic for lane in self._declared_lanes.values() for topic in lane.topics()]
        common = [*map(positions_topic, self.lanes), DEAD_LETTERS, LEDGER, LAYOUT, AUDIT]
        catalog = await ensure_topics(self.kafka, [*topics, *common])
        missing = [topic.name for topic in topics if topic not in catalog]
        self._do_without(missing, catalog)
        self._notice_new_topics(catalog)
        stages = [stage for lane in self.lanes.values() for stage in lane.stages]
        async with open_producer(self.kafka) as producer:
            await check_layout(producer, catalog, stages)
        async with open_client(self.kafka) as client:
            await track_topics(client, (topic.name for topic in catalog.values()))
            runners = {name: self._runner(name, catalog, client) for name in self.lanes}
            self._session = Session(self.kafka, catalog, client, runners, missing)
            self._problem = _RECONNECTING
            log.info("connected to Kafka", extra={"brokers": self.kafka.brokers})
            await self._session.run(self.address, self._chores, self._end_session)

    def _do_without(self, missing: Sequence[str], catalog: Catalog) -> None:
        """A missing external topic must not stop the rest. It is read once it is there."""
        for name in missing:
            log.error("a source's topic is missing; going on without it", extra={"topic": name})
        for name, lane in self._declared_lanes.items():
            self.lanes[name] = replace(lane, stages=[s for s in lane.stages if s.topic in catalog])

    def _end_session(self) -> None:
        self._session = None

    def _runner(self, lane: str, catalog: Catalog, client: Client) -> LaneRunner:
        agents = self._agents[lane], self._parallel_agents[lane]
        context = LaneContext(
            lane, self.kafka, catalog, *agents, self._precedence, self._max_crash_share
        )
        return LaneRunner(self.lanes[lane], context, client, self._followed_positions[lane])

    def _notice_new_topics(self, catalog: Catalog) -> None:
        """Report those that were made anew since the last session, and follow them afresh."""
        for name, lane in self.lanes.items():
            for topic in {*lane.topics(), DEAD_LETTERS}:
                live = catalog[topic]
                if self._catalog.get(topic, live).id != live.id:
                    extra = {"lane": name, "topic": live.name}
                    log.error("a topic was deleted with its records, and made anew", extra=extra)
                    metrics.TOPIC_RESETS.labels(name, "recreated").inc()
                    for partition in self._catalog[topic].all_partitions():
                        self._followed_positions[name].pop(partition, None)
        self._catalog = catalog

    async def _wake_due(self) -> None:
        for runner in self._session.runners.values() if self._session else ():
            for owner in runner.owners.values():
                owner.wake_if_due()


def _report_unconfirmed_write() -> None:
    metrics.UNCONFIRMED_WRITES.inc()
    warn_sparingly(log, "a caller's write was not confirmed in time")

"""Owns one partition of one stage. Exactly-once delivery is decided in this file."""

import asyncio
import itertools
import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import orjson
from aiokafka import AIOKafkaProducer, TopicPartition

from siftstream.errors import UserError
from siftstream.metrics import runtime as metrics
from siftstream.settings import KafkaSettings
from siftstream.stream import step
from siftstream.stream.agent import LaneAgent, Result
from siftstream.stream.catalog import Catalog
from siftstream.stream.connection import OUTAGES, TRANSACTION_SECONDS, describe, open_producer
from siftstream.stream.feed import Feed, Position
from siftstream.stream.groups import committed_offset, group_of
from siftstream.stream.lane import Processor, Stage
from siftstream.stream.output import Output
from siftstream.stream.reader import EARLIEST, LONG_POLL_SECONDS, Reader, list_offsets
from siftstream.stream.records import Refused
from siftstream.stream.writer import Batches, deliver
from siftstream.topics import MIB

log = logging.getLogger(__name__)

# A stage with state keeps its position beside that state, since a group's offsets expire.
POSITION_KEY = b"\0position"


class Unavailable(Exception):
    """The answer cannot be had just now; asking again soon should work."""


@dataclass(frozen=True)
class LaneContext:
    """What all of a lane's partitions share."""

    name: str
    kafka: KafkaSettings
    catalog: Catalog
    agent: LaneAgent
    # Bounds the memory of uncommitted batches, however many partitions there are.
    in_flight: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(8))


class _Crash(Exception):
    """The processor raised `__cause__` on these records, and may be half changed."""

    def __init__(self, records: list[Any]) -> None:
        self.records = records


class Owner:
    def __init__(self, lane: LaneContext, stage: Stage, number: int) -> None:
        self.stage = stage
        self.partition = TopicPartition(lane.catalog[stage.topic].name, number)
        self.fetch_bytes = 2 * MIB
        # Set while the partition is not at work.
        self.problem: str | None = "taking over a partition"
        self._lane = lane
        self._where = {"lane": lane.name, "topic": self.partition.topic, "partition": number}
        self._processor = Processor()
        self._feed: Feed | None = None
        self._handled = self._committed = Position(0)
        self._busy = asyncio.Lock()
        self._wake = asyncio.Event()
        self._stopping = False

    async def run(self) -> None:
        """Work until stopped. After any failure, start again from what Kafka has committed."""
        failures = 0
        while not self._stopping:
            started = time.monotonic()
            try:
                await self._own()
            except UserError as error:
                self.problem = f"stopped: {error}"
                log.error(self.problem, extra=self._where, exc_info=error.__cause__)
                return
            except Exception as error:
                outage = isinstance(error, OUTAGES)
                self.problem = describe(error) if outage else type(error).__name__
                extra = self._where | {"cause": self.problem}
                log.warning("taking the partition over again", extra=extra, exc_info=not outage)
                metrics.FAILURES.labels(self._lane.name).inc()
            else:
                return
            failures = failures + 1 if time.monotonic() - started < 30 else 1
            # A fenced worker must hear from its group before it fences the new owner in turn.
            await asyncio.sleep(min(failures, 5))

    def stop(self) -> None:
        """Have `run` return after the batch in hand."""
        self._stopping = True
        self._wake.set()

    def wake_if_due(self) -> None:
        if self._processor.due <= time.time():
            self._wake.set()

    def lag(self, end: int) -> int | None:
        """Records before the offset `end` that still wait; unknown until the first takeover."""
        if self._feed is None:
            return None
        return math.ceil(max(0, end - self._handled.offset) * self._feed.records_per_offset)

    async def ask(self, question: Callable[[Any], Result]) -> Result:
        """Call `question` with the processor between batches, when all it holds is committed."""
        async with self._busy:
            if self.problem:
                raise Unavailable(self.problem)
            return await self._lane.agent.run(partial(question, self._processor))

    async def _own(self) -> None:
        name = f"{group_of(self._lane.name)}-{self.stage.topic.name}-{self.partition.partition}"
        # 1. Fence the last owner. Kafka ends its open transaction before this returns.
        async with open_producer(self._lane.kafka, name) as producer:
            try:
                # 2. Only now are the state and the position final.
                self._handled = self._committed = start = await self._restore(producer)
                reader = Reader(producer.client, self.partition, start.offset)
                self._feed = Feed(self.stage, reader, start)
                self.problem = None
                await self._serve(producer, self._feed)
            finally:
                self.problem = self.problem or "handing over a partition"
                await self._lane.agent.run(self._processor.close)

    async def _restore(self, producer: AIOKafkaProducer) -> Position:
        state: dict[bytes, bytes] = {}
        if self.stage.state:
            partition = self._lane.catalog[self.stage.state].partition(self.partition.partition)
            async for records in Reader(producer.client, partition, 0).to_end():
                for record in records:
                    state.pop(record.key or b"", None)
                    if record.key is not None and record.value is not None:
                        state[record.key] = record.value
            stored = state.pop(POSITION_KEY, None)
            position = Position(*orjson.loads(stored)) if stored else None
        else:
            group = self._lane.kafka.prefix + group_of(self._lane.name)
            offset = await committed_offset(producer.client, group, self.partition)
            position = None if offset is None else Position(offset)
        self._processor = await self._lane.agent.run(self.stage.processor)
        await self._lane.agent.run(partial(self._processor.restore, state))
        if position is None:
            earliest = await list_offsets(producer.client, [self.partition], EARLIEST)
            position = Position(earliest[self.partition])
        return position

    async def _serve(self, producer: AIOKafkaProducer, feed: Feed) -> None:
        fetch: asyncio.Task[None] | None = None
        try:
            while not self._stopping:
                if fetch and fetch.done():
                    fetch.result()
                    fetch = None
                    self._count_expired(feed.reader)
                    if not feed.has_more and self._committed != feed.position:
                        # Only markers were passed; lag exporters should see zero too.
                        await self._step(producer, feed, self._nothing)
                if self._processor.due <= time.time():
                    await self._step(producer, feed, self._tick)
                if fetch is None and feed.has_more:
                    await self._step(producer, feed, self._process)
                    continue
                if fetch is None:
                    fetch = asyncio.create_task(
                        feed.reader.fetch(LONG_POLL_SECONDS, self.fetch_bytes)
                    )
                    fetch.add_done_callback(lambda _: self._wake.set())
                await self._wake.wait()
                self._wake.clear()
        finally:
            if fetch:
                fetch.cancel()

    async def _step(
        self, producer: AIOKafkaProducer, feed: Feed, work: Callable[[Feed], "_Done | None"]
    ) -> None:
        async with self._lane.in_flight, self._busy:
            try:
                try:
                    # 3. The lane's code runs on its own thread, before any transaction is open.
                    done = await self._lane.agent.run(partial(work, feed))
                except _Crash as crash:
                    done = await self._recover(producer, feed, crash)
                if done:
                    await self._commit(producer, done)
                self._handled = feed.position
            except BaseException:
                self.problem = "a batch failed"
                raise

    async def _commit(self, producer: AIOKafkaProducer, done: "_Done") -> None:
        # 4. One transaction writes the outputs, the state and the position.
        async with asyncio.timeout(TRANSACTION_SECONDS + 5):
            await producer.begin_transaction()
            written = await deliver(producer, done.batches)
            for topic, hook in done.out.write_hooks.items():
                partition = self._lane.catalog[topic].partition(self.partition.partition)
                offsets = list(itertools.chain(*written.get(partition, ())))
                await deliver(
                    producer, await self._lane.agent.run(partial(self._follow_up, hook, offsets))
                )
            group = self._lane.kafka.prefix + group_of(self._lane.name)
            await producer.send_offsets_to_transaction(
                {self.partition: done.position.offset}, group
            )
            await producer.commit_transaction()
        # 5. Metrics count only what was committed.
        self._committed = done.position
        self._count(done)

    async def _recover(
        self, producer: AIOKafkaProducer, feed: Feed, crash: _Crash
    ) -> "_Done | None":
        """Halve a batch that crashed until one record is left, and make that a dead letter."""
        if self.stage.state:
            await self._lane.agent.run(self._processor.close)
            await self._restore(producer)
        if len(crash.records) > 1:
            feed.put_back(crash.records, len(crash.records) // 2)
            return None
        try:
            await self._lane.agent.run(partial(step.probe, self.stage))
        except Exception as error:
            raise UserError(
                "the stage fails on a good record too, so the code is at fault"
            ) from error
        cause = crash.__cause__
        if not isinstance(cause, Refused):
            log.error("a record crashed the stage", extra=self._where, exc_info=cause)
            cause = Refused("crash", f"{type(cause).__name__}: {cause}")
        out = self._output(feed)
        out.reject(crash.records[0], cause)
        return self._done(out, feed, crash.records)

    def _process(self, feed: Feed) -> "_Done | None":
        records = feed.take()
        if not records:
            return None
        started, out = time.monotonic(), self._output(feed)
        try:
            step.process(self.stage, self._processor, records, out)
            done = self._done(out, feed, records)
        except (*OUTAGES, MemoryError):
            raise
        except Exception as error:
            raise _Crash(records) from error
        feed.pace(len(records), time.monotonic() - started)
        return done

    def _tick(self, feed: Feed) -> "_Done | None":
        out = self._output(feed)
        self._processor.due = math.inf
        self._processor.tick(out)
        changed = out.emitted or out.forwarded or out.state or out.rejected or out.commit_hooks
        return self._done(out, feed, []) if changed else None

    def _nothing(self, feed: Feed) -> "_Done":
        return self._done(self._output(feed), feed, [])

    def _follow_up(self, hook: Callable[[list[int], Output], None], offsets: list[int]) -> Batches:
        out = Output(self.stage.topic.name, self.partition.partition)
        hook(offsets, out)
        return step.encode_output(out, self._lane.name, self.stage, self._lane.catalog)

    def _output(self, feed: Feed) -> Output:
        caught_up = feed.reader.caught_up and not feed.has_more
        return Output(self.stage.topic.name, self.partition.partition, caught_up=caught_up)

    def _done(self, out: Output, feed: Feed, records: list[Any]) -> "_Done":
        if self.stage.state:
            out.put(POSITION_KEY, orjson.dumps(tuple(feed.position)))
        batches = step.encode_output(out, self._lane.name, self.stage, self._lane.catalog)
        # A record that was passed on has its age taken where it is finished.
        passed_on = sum(map(len, out.forwarded.values())) >= len(records)
        timestamps = np.array([] if passed_on else [record.timestamp for record in records])
        out.emitted.clear()
        out.forwarded.clear()
        return _Done(out, batches, feed.position, len(records), timestamps)

    def _count(self, done: "_Done") -> None:
        lane, now = self._lane.name, time.time()
        if self.stage.state is None:
            metrics.RECORDS.labels(lane).inc(done.records)
        metrics.RECORD_AGE.observe(np.maximum(now - done.timestamps / 1000, 0), lane)
        metrics.LAST_SUCCESS.labels(lane).set(now)
        for _, refusal in done.out.rejected:
            metrics.DEAD_LETTERS.labels(lane, refusal.cause).inc()
        for hook in done.out.commit_hooks:
            hook()

    def _count_expired(self, reader: Reader) -> None:
        if reader.expired:
            extra = self._where | {"records": reader.expired}
            log.error("Kafka deleted input before it was read", extra=extra)
            metrics.EXPIRED.labels(self._lane.name).inc(reader.expired)
            reader.expired = 0


@dataclass(frozen=True)
class _Done:
    """A batch that is ready to commit."""

    out: Output
    batches: Batches
    position: Position
    records: int
    timestamps: np.ndarray

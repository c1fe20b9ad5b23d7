"""Owns one partition of one stage. Exactly-once delivery is decided in this file."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import orjson

from siftstream.errors import Unavailable, UserError
from siftstream.kafka.catalog import Catalog
from siftstream.kafka.connection import (
    OUTAGES,
    Partition,
    Producer,
    describe,
    explain,
    open_producer,
)
from siftstream.kafka.patches import throttled_seconds
from siftstream.kafka.reader import EARLIEST, LONG_POLL_SECONDS, Reader, list_offsets
from siftstream.kafka.topics import MIB, Topic
from siftstream.kafka.writer import deliver, transaction
from siftstream.program.settings import KafkaSettings
from siftstream.runtime import metrics
from siftstream.runtime.agent import LaneAgent, Result, answered_in_time
from siftstream.runtime.checkpoint import Checkpoint, Stored, positions_topic
from siftstream.runtime.crashes import CrashLimit
from siftstream.runtime.feed import Feed, Position
from siftstream.runtime.pacing import Pacer
from siftstream.runtime.precedence import Precedence
from siftstream.runtime.step import POSITION_KEY, Crash, Done, Steps
from siftstream.runtime.topology import Stage, group_of

log = logging.getLogger(__name__)

_QUIET_SECONDS = 0.5
# A backlog is read in large fetches, a few at a time. Partitions that wait for input may all get
# some at once, and so share a budget.
_WAITING_BUDGET_BYTES = 24 * MIB
# Under a quota, batches shrink until their pauses fit well inside a transaction's time.
_THROTTLE_SECONDS = 2


@dataclass(frozen=True)
class LaneContext:
    """What all of a lane's partitions share."""

    name: str
    kafka: KafkaSettings
    catalog: Catalog
    agent: LaneAgent
    parallel_agent: LaneAgent
    precedence: Precedence
    max_crash_share: float
    # Bounds memory under a backlog, however many partitions share it.
    buffers: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(5))
    pacers: dict[Topic, Pacer] = field(default_factory=dict)


class Owner:
    def __init__(self, lane: LaneContext, stage: Stage, number: int) -> None:
        self.stage = stage
        self.partition = Partition(lane.catalog[stage.topic].name, number)
        # Set while the partition is not at work.
        self.problem: str | None = "taking over a partition"
        self._lane, self._topic = lane, lane.catalog[stage.topic]
        self._waiting_bytes = min(
            stage.fetch_bytes, _WAITING_BUDGET_BYTES // self._topic.partitions
        )
        self._agent = lane.parallel_agent if stage.parallel else lane.agent
        self._pacer = lane.pacers.setdefault(stage.topic, Pacer(stage.pace_seconds))
        self._where = {"lane": lane.name, "topic": self.partition.topic, "partition": number}
        self._steps = Steps(
            lane.name, stage, number, lane.catalog, CrashLimit(lane.max_crash_share)
        )
        self._group = lane.kafka.prefix + group_of(lane.name)
        self._feed: Feed | None = None
        self._handled = Position(0)
        self._checkpoint = self._new_checkpoint()
        self._busy = asyncio.Lock()
        self._wake = asyncio.Event()
        self._stopping = self._still_ours = False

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
                if self._stopping and isinstance(error, OUTAGES):
                    return  # The next owner has fenced us, as it should.
                outage = isinstance(error, OUTAGES)
                self.problem = explain(error)
                extra = self._where | {"cause": describe(error) if outage else type(error).__name__}
                log.warning("taking the partition over again", extra=extra, exc_info=not outage)
                metrics.FAILURES.labels(self._lane.name).inc()
            else:
                return
            failures = failures + 1 if time.monotonic() - started < 30 else 1
            # A fenced worker must hear from its group before it fences the new owner in turn.
            await asyncio.sleep(min(failures, 5))

    def stop(self, still_ours: bool) -> None:
        """Have `run` return after the batch in hand."""
        self._stopping, self._still_ours = True, still_ours
        self._wake.set()

    def wake_if_due(self) -> None:
        if self._steps.processor.due <= time.time():
            self._wake.set()

    def lag(self, end: int) -> int | None:
        """Records before the offset `end` that still wait; unknown until the first takeover."""
        if self._feed is None:
            return None
        return math.ceil(max(0, end - self._handled.offset) * self._feed.records_per_offset)

    async def ask(self, question: Callable[[Any], Result]) -> Result:
        """Call `question` with the processor between batches, when all it holds is committed."""
        async with answered_in_time(self._lane.name), self._busy:
            if self.problem:
                raise Unavailable(self.problem)
            answer = await self._agent.run(partial(question, self._steps.processor))
        # Whoever asks for timed work, or after it, need not wait for the timer.
        self.wake_if_due()
        return answer

    def _new_checkpoint(self) -> Checkpoint:
        positions = (
            None if self.stage.state else self._lane.catalog[positions_topic(self._lane.name)]
        )
        return Checkpoint(self._group, self._topic, self.partition.partition, positions)

    async def _own(self) -> None:
        name = f"{group_of(self._lane.name)}-{self.stage.topic.name}-{self.partition.partition}"
        # 1. Fence the last owner. Kafka ends its open transaction before this returns.
        async with open_producer(self._lane.kafka, name) as producer:
            try:
                # 2. Only now are the state and the position final.
                self._checkpoint = self._new_checkpoint()
                self._handled = start = await self._find_start(producer)
                reader = Reader(
                    producer.client, self.partition, start.offset, topic_id=self._topic.id
                )
                self._feed = Feed(self.stage, reader, start)
                self.problem = None
                await self._serve(producer, self._feed)
            finally:
                self.problem = self.problem or "handing over a partition"
                await self._agent.run(self._steps.close)

    async def _restore(self, producer: Producer) -> Stored | None:
        """Make a new processor, and return the position that its state belongs to, if any."""
        state, last_position = self.stage.new_state(), None
        if self.stage.state:
            partition = self._lane.catalog[self.stage.state].partition(self.partition.partition)
            async for records in Reader(producer.client, partition, 0).to_end():
                for record in records:
                    state.pop(record.key or b"", None)
                    if record.key == POSITION_KEY:
                        last_position = record
                    elif record.key is not None and record.value is not None:
                        state[record.key] = record.value
        await self._agent.run(partial(self._steps.restore, state))
        return Stored.of(last_position) if last_position else None

    async def _find_start(self, producer: Producer) -> Position:
        stored = await self._restore(producer) or await self._checkpoint.load(producer)
        if stored and stored.is_of(self._topic):
            parts = orjson.loads(stored.value)
            return Position(*parts) if self.stage.state else Position(parts)
        if stored:
            self._report_reset("recreated", "the topic was made anew; reading it from its start")
        earliest = await list_offsets(producer.client, [self.partition], EARLIEST)
        return Position(earliest[self.partition])

    def _report_reset(self, cause: str, message: str) -> None:
        log.error(message, extra=self._where)
        metrics.TOPIC_RESETS.labels(self._lane.name, cause).inc()

    async def _serve(self, producer: Producer, feed: Feed) -> None:
        had_input = False
        while not self._stopping:
            behind = not feed.reader.caught_up
            if unhurried := self.stage.sampled and not feed.reader.has_backlog:
                await self._lane.precedence.give_way(lambda: self._stopping, self.stage.most_pauses)
            elif self.stage.reads_input and feed.reader.has_backlog and not feed.has_more:
                self._lane.precedence.note_backlog()
            elif had_input and not behind:
                busy = self._lane.precedence.loop_is_busy
                await asyncio.sleep(self._pacer.pause(time.monotonic(), busy))
            async with self._lane.buffers if behind else nullcontext():
                patience = _QUIET_SECONDS if self._unsynced(feed) else LONG_POLL_SECONDS
                if not feed.has_more:
                    await self._fetch(producer, feed, 0.01 if behind else patience)
                had_input = feed.has_more
                if not feed.has_more and not self._stopping:
                    await self._sync(producer, feed)
                while feed.has_more and not (self._stopping or feed.postponed):
                    if unhurried and not behind:
                        await self._lane.precedence.take_turn()
                    await self._step(producer, feed, self._steps.process)
                    await self._tick_if_due(producer, feed)
            if feed.postponed:
                await asyncio.sleep(_QUIET_SECONDS)
                feed.postponed = False

        if self._still_ours:
            await self._sync(producer, feed)

    def _unsynced(self, feed: Feed) -> bool:
        return feed.position.offset != self._checkpoint.synced

    async def _sync(self, producer: Producer, feed: Feed) -> None:
        """Bring the group's offset up to date, for those who watch lag from outside."""
        if self._unsynced(feed):
            await self._step(producer, feed, self._steps.nothing)

    async def _fetch(self, producer: Producer, feed: Feed, wait: float) -> None:
        """Wait for input, doing timed work meanwhile."""
        size = self._waiting_bytes if feed.reader.caught_up else self.stage.fetch_bytes
        fetch = asyncio.create_task(feed.reader.fetch(wait, size))
        fetch.add_done_callback(lambda _: self._wake.set())
        try:
            while not fetch.done():
                await self._wake.wait()
                self._wake.clear()
                if self._stopping:
                    return
                await self._tick_if_due(producer, feed)
            fetch.result()
        finally:
            fetch.cancel()
        if (jump := feed.reader.take_jump()) < 0:
            feed.rewind()
            self._report_reset("truncated", "the log ends before our position; reading it again")
        elif jump:
            extra = self._where | {"records": jump}
            log.error("Kafka deleted input before it was read", extra=extra)
            metrics.EXPIRED.labels(self._lane.name).inc(jump)

    async def _tick_if_due(self, producer: Producer, feed: Feed) -> None:
        if self._steps.processor.due <= time.time():
            await self._step(producer, feed, self._steps.tick)

    async def _step(
        self, producer: Producer, feed: Feed, work: Callable[[Feed], Done | None]
    ) -> None:
        async with self._busy:
            try:
                try:
                    # 3. The lane's code runs on its own thread, before any transaction is open.
                    done = await self._agent.run(partial(work, feed))
                except Crash as crash:
                    await self._isolate(producer, feed, crash)
                    return
                if done:
                    await self._commit(producer, done)
                    if done.records and throttled_seconds(producer.client) > _THROTTLE_SECONDS:
                        feed.slow_down(done.records)
                self._handled = feed.position
            except BaseException:
                self.problem = "a batch failed"
                raise

    async def _isolate(self, producer: Producer, feed: Feed, crash: Crash) -> None:
        """Restoring is slow, so a crash costs two at most: one to search, and one to go on."""
        if self.stage.state and len(crash.records) > 1:
            await self._restore(producer)
        await self._agent.run(partial(self._steps.isolate, feed, crash))
        if self.stage.state:
            await self._restore(producer)

    async def _commit(self, producer: Producer, done: Done) -> None:
        # 4. One transaction writes the outputs, the state and the position.
        offset = done.position.offset
        async with transaction(producer):
            written = await deliver(producer, {**done.batches, **self._checkpoint.records(offset)})
            if done.out.write_hooks:
                follow_up = partial(self._steps.follow_up, done, written)
                await deliver(producer, await self._agent.run(follow_up))
            await self._checkpoint.sync_if_due(producer, offset, written, force=not done.records)
        # 5. Metrics count only what was committed.
        self._count(done)

    def _count(self, done: Done) -> None:
        lane, now = self._lane.name, time.time()
        if self.stage.reads_input:
            metrics.RECORDS.labels(lane).inc(done.records)
        metrics.RECORD_AGE.observe(np.maximum(now - done.timestamps / 1000, 0), lane)
        metrics.LAST_SUCCESS.labels(lane).set(now)
        for _, refusal in done.out.rejected:
            metrics.DEAD_LETTERS.labels(lane, refusal.cause).inc()
        for hook in done.out.commit_hooks:
            hook()

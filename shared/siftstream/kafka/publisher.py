"""Writes outside transactions for many callers at once."""

import asyncio
import logging
from collections.abc import Mapping
from typing import NamedTuple

from siftstream.kafka.catalog import LiveTopic
from siftstream.kafka.connection import (
    REQUEST_SECONDS,
    Partition,
    Producer,
    describe,
    open_producer,
)
from siftstream.kafka.deadlines import Deadlines
from siftstream.kafka.records import Outgoing
from siftstream.kafka.writer import require_fit, write
from siftstream.program.settings import KafkaSettings

log = logging.getLogger(__name__)

# Among this many callers, waiting for more saves a request here and a transaction downstream.
_CROWD, _LINGER_SECONDS = 4, 0.005


class _Write(NamedTuple):
    topic: LiveTopic
    records: list[Outgoing]
    confirmed: asyncio.Future[None]


class Publisher:
    """A partition has one write in flight. What arrives meanwhile goes in the next, in order."""

    def __init__(self, kafka: KafkaSettings) -> None:
        self._kafka = kafka
        self._queues: dict[Partition, list[_Write]] = {}
        self._queued = asyncio.Event()
        self._deadlines = Deadlines()

    async def write(
        self, topic: LiveTopic, records: Mapping[Partition, list[Outgoing]], seconds: float
    ) -> None:
        """Return once Kafka has the records. Giving up withdraws those that are not yet sent."""
        for outgoing in records.values():
            require_fit(outgoing, topic)
        loop = asyncio.get_running_loop()
        writes = [_Write(topic, outgoing, loop.create_future()) for outgoing in records.values()]
        for partition, queued in zip(records, writes, strict=True):
            self._queues.setdefault(partition, []).append(queued)
        self._queued.set()
        await self._deadlines.wait([queued.confirmed for queued in writes], seconds)

    async def run(self) -> None:
        """Work until cancelled."""
        while True:
            try:
                async with open_producer(self._kafka) as producer:
                    await self._serve(producer)
            except* Exception as failures:
                # A lost batch leaves a gap in the producer's sequence, which Kafka never forgives.
                cause = describe(failures.exceptions[0])
                log.warning("a write failed; starting a new producer", extra={"cause": cause})
            await asyncio.sleep(0.2)

    async def _serve(self, producer: Producer) -> None:
        draining: dict[Partition, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._queued.clear()
                for partition in self._queues:
                    if partition not in draining or draining[partition].done():
                        draining[partition] = tasks.create_task(self._drain(producer, partition))
                await self._queued.wait()

    async def _drain(self, producer: Producer, partition: Partition) -> None:
        while writes := [it for it in self._queues.pop(partition, ()) if not it.confirmed.done()]:
            records = [record for queued in writes for record in queued.records]
            try:
                async with asyncio.timeout(REQUEST_SECONDS):
                    await write(producer, writes[-1].topic, {partition: records})
            except BaseException:
                _settle(writes, ConnectionError("the write was not confirmed"))
                raise
            _settle(writes, None)
            if len(writes) >= _CROWD:
                await asyncio.sleep(_LINGER_SECONDS)


def _settle(writes: list[_Write], failure: Exception | None) -> None:
    for _, _, confirmed in writes:
        if confirmed.done():
            continue
        if failure:
            confirmed.set_exception(failure)
        else:
            confirmed.set_result(None)

"""Writes outside transactions for many callers at once."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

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
from siftstream.kafka.writer import write
from siftstream.program.settings import KafkaSettings

log = logging.getLogger(__name__)

# Among this many callers, waiting for more saves a request here and a transaction downstream.
_CROWD, _LINGER_SECONDS = 4, 0.01

Item = TypeVar("Item")


class _Write(NamedTuple):
    topic: LiveTopic
    items: list[Any]
    as_records: Callable[[list[Any]], Iterable[Outgoing]]
    confirmed: asyncio.Future[None]


class Publisher:
    """A partition has one write in flight. What arrives meanwhile goes in the next, in order."""

    def __init__(self, kafka: KafkaSettings) -> None:
        self._kafka = kafka
        self._queues: dict[Partition, list[_Write]] = {}
        self._queued = asyncio.Event()
        self._deadlines = Deadlines()

    async def write(
        self,
        topic: LiveTopic,
        items: Mapping[Partition, list[Item]],
        as_records: Callable[[list[Item]], Iterable[Outgoing]],
        seconds: float,
    ) -> None:
        """Return once Kafka has the items. Giving up withdraws those that are not yet sent.

        `as_records` is given those of many callers at once, so each must be known to fit.
        """
        loop, confirmations = asyncio.get_running_loop(), []
        for partition, its_items in items.items():
            confirmations.append(confirmed := loop.create_future())
            queued = _Write(topic, its_items, as_records, confirmed)
            self._queues.setdefault(partition, []).append(queued)
        self._queued.set()
        await self._deadlines.wait(confirmations, seconds)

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
            last, items = writes[-1], [item for queued in writes for item in queued.items]
            try:
                async with asyncio.timeout(REQUEST_SECONDS):
                    await write(producer, last.topic, {partition: list(last.as_records(items))})
            except BaseException:
                _settle(writes, ConnectionError("the write was not confirmed"))
                raise
            _settle(writes, None)
            if len(writes) >= _CROWD:
                # All partitions go on at the same moment, and so share a request.
                await asyncio.sleep(_LINGER_SECONDS - time.monotonic() % _LINGER_SECONDS)


def _settle(writes: list[_Write], failure: Exception | None) -> None:
    for *_, confirmed in writes:
        if confirmed.done():
            continue
        if failure:
            confirmed.set_exception(failure)
        else:
            confirmed.set_result(None)

"""Kafka for one-off commands, where an outage is an error and not something to wait out."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Iterable
from typing import Any, TypeVar

from aiokafka import AIOKafkaClient, TopicPartition

from siftstream.errors import Unavailable, UserError
from siftstream.kafka.catalog import ensure_topics
from siftstream.kafka.connection import (
    OUTAGES,
    REQUEST_SECONDS,
    describe,
    open_client,
    open_producer,
)
from siftstream.kafka.reader import EARLIEST, LATEST, LONG_POLL_SECONDS, Reader, list_offsets
from siftstream.kafka.records import KeyValue, Record
from siftstream.kafka.topics import MIB, Topic
from siftstream.kafka.writer import FRAMING_BYTES, publish
from siftstream.program.logs import quieten_kafka_client
from siftstream.program.settings import KafkaSettings

Result = TypeVar("Result")


def run(kafka: KafkaSettings, work: Coroutine[Any, Any, Result]) -> Result:
    quieten_kafka_client()
    try:
        return asyncio.run(work)
    except BrokenPipeError:
        raise
    except Unavailable as error:
        raise UserError(str(error)) from error
    except OUTAGES as error:
        raise UserError(f"cannot reach Kafka at {kafka.brokers} ({describe(error)})") from error


async def send(kafka: KafkaSettings, topic: Topic, records: Iterable[KeyValue]) -> int:
    """Create the topic if need be, and return the number of records once Kafka has them all."""
    live = (await ensure_topics(kafka, [topic]))[topic]
    pieces: list[list[KeyValue]] = [[]]
    size = 0
    # Everything is read and measured first, so that a bad file sends nothing.
    for number, (key, value) in enumerate(records, 1):
        length = len(key or b"") + len(value or b"")
        if length > live.max_bytes - FRAMING_BYTES:
            raise UserError(f"record {number} is too large for {live.name}: {length:,} bytes")
        if size > 8 * MIB:
            pieces.append([])
            size = 0
        pieces[-1].append((key, value))
        size += length
    async with open_producer(kafka) as producer:
        for piece in pieces:
            await asyncio.wait_for(publish(producer, live, piece), 4 * REQUEST_SECONDS)
    return sum(map(len, pieces))


async def watch(
    kafka: KafkaSettings, topic: str, *, from_start: bool = True, follow: bool = False
) -> AsyncIterator[list[Record]]:
    """A topic's committed records, in order within each partition. `topic` has no prefix."""
    async with open_client(kafka) as client:
        partitions = await _partitions(client, kafka.prefix + topic)
        starts = await list_offsets(client, partitions, EARLIEST if from_start else LATEST)
        readers = [Reader(client, partition, starts[partition]) for partition in partitions]
        if not follow:
            for reader in readers:
                async for records in reader.to_end():
                    yield records
            return
        reads = {asyncio.create_task(reader.read(LONG_POLL_SECONDS)): reader for reader in readers}
        try:
            while True:
                done, _ = await asyncio.wait(reads, return_when=asyncio.FIRST_COMPLETED)
                for read in done:
                    reader = reads.pop(read)
                    yield read.result()
                    reads[asyncio.create_task(reader.read(LONG_POLL_SECONDS))] = reader
        finally:
            for read in reads:
                read.cancel()


async def _partitions(client: AIOKafkaClient, topic: str) -> list[TopicPartition]:
    numbers = (await client.fetch_all_metadata()).partitions_for_topic(topic)
    if not numbers:
        raise UserError(f"there is no topic named {topic}")
    return [TopicPartition(topic, number) for number in sorted(numbers)]

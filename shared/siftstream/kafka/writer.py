"""Turns records into Kafka batches and delivers them."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import asynccontextmanager

from aiokafka import AIOKafkaProducer, TopicPartition
from aiokafka.producer.message_accumulator import BatchBuilder
from aiokafka.structs import OffsetAndMetadata
from murmurhash2 import murmurhash2

from siftstream.errors import Refused
from siftstream.kafka.catalog import LiveTopic
from siftstream.kafka.connection import TRANSACTION_SECONDS
from siftstream.kafka.patches import throttled_seconds
from siftstream.kafka.records import KeyValue, Outgoing
from siftstream.kafka.topics import MIB

_PARTITIONER_SEED = 0x9747B28C

Encoded = Mapping[TopicPartition, list[BatchBuilder]]
# More than a batch adds to one record without headers.
FRAMING_BYTES = 128


def encode(
    records: Iterable[Outgoing], topic: LiveTopic, transactional: bool = True
) -> Iterator[BatchBuilder]:
    """Raises `Refused` for a record that the topic would not take."""
    now = int(time.time() * 1000)
    remaining = iter(records)
    first = next(remaining, None)
    while first is not None:
        batch = BatchBuilder(batch_bytes(topic), 0, is_transactional=transactional)
        # The compiled builder inside is three times as fast as its wrapper.
        append = batch._builder.append
        append(0, now, *first)
        count, first = 1, None
        for key, value, headers in remaining:
            if append(count, now, key, value, headers) is None:
                first = key, value, headers
                break
            count += 1
        yield closed(batch, count, topic)


def batch_bytes(topic: LiveTopic) -> int:
    return min(MIB, topic.max_bytes - 64)


def closed(batch: BatchBuilder, count: int, topic: LiveTopic) -> BatchBuilder:
    if batch.size() > topic.max_bytes:
        raise Refused(
            "too_large",
            f"{batch.size():,} bytes are more than the {topic.max_bytes:,} of {topic.name}",
        )
    batch._relative_offset = count
    batch.close()
    return batch


async def deliver(
    producer: AIOKafkaProducer, batches: Encoded
) -> dict[TopicPartition, list[range]]:
    """Wait until Kafka has confirmed every batch, and return the offsets of each."""

    async def deliver_in_order(partition: TopicPartition) -> list[range]:
        offsets = []
        for batch in batches[partition]:
            delivery = await producer.send_batch(
                batch, partition.topic, partition=partition.partition
            )
            start = (await delivery).offset
            offsets.append(range(start, start + batch.record_count()))
            # aiokafka holds on to a producer's last batch until its next.
            batch._buffer = b""
        return offsets

    offsets = await asyncio.gather(*map(deliver_in_order, batches))
    return dict(zip(batches, offsets, strict=True))


def require_fit(records: Iterable[Outgoing], topic: LiveTopic) -> None:
    """Raise now what `encode` would, before the records are mixed with those of others."""
    for key, value, headers in records:
        if headers or len(key or b"") + len(value or b"") > topic.max_bytes - FRAMING_BYTES:
            next(encode([(key, value, headers)], topic))


def by_key(topic: LiveTopic, records: Iterable[KeyValue]) -> dict[TopicPartition, list[Outgoing]]:
    """Keys are placed as Kafka's Java client places them."""
    by_number: dict[int, list[Outgoing]] = defaultdict(list)
    for key, value in records:
        hashed = 0 if key is None else murmurhash2(key, _PARTITIONER_SEED) & 0x7FFFFFFF
        by_number[hashed % topic.partitions].append((key, value, []))
    return {topic.partition(number): outgoing for number, outgoing in by_number.items()}


async def publish(
    producer: AIOKafkaProducer, topic: LiveTopic, records: Iterable[KeyValue]
) -> None:
    """Write outside a transaction."""
    await write(producer, topic, by_key(topic, records))


async def write(
    producer: AIOKafkaProducer, topic: LiveTopic, records: Mapping[TopicPartition, list[Outgoing]]
) -> None:
    """Write to chosen partitions, outside a transaction."""
    batches = {
        partition: list(encode(outgoing, topic, transactional=False))
        for partition, outgoing in records.items()
    }
    await deliver(producer, batches)


async def add_offset(
    producer: AIOKafkaProducer,
    group: str,
    partition: TopicPartition,
    offset: int,
    metadata: str = "",
) -> None:
    """Commit a group's offset with the open transaction."""
    offsets = {partition: OffsetAndMetadata(offset, metadata)}
    await producer.send_offsets_to_transaction(offsets, group)


@asynccontextmanager
async def transaction(producer: AIOKafkaProducer) -> AsyncIterator[None]:
    """Commit what the block writes. Offsets go last: Kafka 4 turns writes away while it adds them.

    After a failure the producer must be dropped; starting the next one aborts the transaction.
    """
    # Waiting for a quota inside the transaction would use up its time.
    if pause := throttled_seconds(producer.client):
        await asyncio.sleep(pause)
    async with asyncio.timeout(TRANSACTION_SECONDS + 5):
        await producer.begin_transaction()
        yield
        await producer.commit_transaction()

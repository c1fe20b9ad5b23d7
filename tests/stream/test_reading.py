"""Reading a partition on demand, and taking one over."""

import asyncio

import pytest
from aiokafka.producer.message_accumulator import BatchBuilder

from siftstream.kafka import batches
from siftstream.kafka.catalog import ensure_topics
from siftstream.kafka.connection import open_client, open_producer
from siftstream.kafka.groups import committed
from siftstream.kafka.reader import Reader, list_offsets
from siftstream.kafka.topics import Topic
from siftstream.kafka.writer import deliver, publish, transaction
from siftstream.program.settings import KafkaSettings
from siftstream.runtime import checkpoint

SNAPPY = 2
INPUT, POSITIONS = Topic("in", partitions=1), checkpoint.positions_topic("lane")


@pytest.fixture
def kafka(deployment):
    return KafkaSettings(deployment.brokers, deployment.prefix)


def test_offsets_by_time_and_batches_by_their_bytes(deployment, kafka):
    place = asyncio.run(ensure_topics(kafka, [INPUT]))[INPUT].partition(0)
    producer = deployment.producer(compression_type="snappy")
    for second, word in enumerate([b"hay", b"needle", b"hay"], 1):
        producer.produce(place.topic, word * 100, timestamp=second * 1000)
        producer.flush()

    async def search():
        async with open_client(kafka) as client:
            times = [(await list_offsets(client, [place], at))[place] for at in (0, 1500, 9000)]
            reader = Reader(client, place, 0, lambda batch: b"needle" in batch)
            return times, [record.offset async for found in reader.to_end() for record in found]

    assert asyncio.run(search()) == ([0, 1, 3], [1])


def test_snappy_in_javas_framing_is_held_to_the_limit(monkeypatch):
    built = BatchBuilder(2**20, SNAPPY)
    built.append(timestamp=0, key=None, value=b"ab" * 100_000)
    encoded = bytes(built._build())
    assert [record.value for record in batches.decode(batches.unpack(encoded))] == [b"ab" * 100_000]
    monkeypatch.setattr(batches, "MAX_UNPACKED_BYTES", 199_000)
    assert type(batches.unpack(encoded)) is batches.Unread


@pytest.mark.parametrize(("distance", "in_group"), [(-1, 1), (0, 2)])
def test_a_position_is_found_on_either_side_of_the_reach(kafka, monkeypatch, distance, in_group):
    monkeypatch.setattr(checkpoint, "_SYNC_SECONDS", 3600)

    async def commit_twice():
        catalog, group = await ensure_topics(kafka, [INPUT, POSITIONS]), kafka.prefix + "group"
        about = group, catalog[INPUT], 0, catalog[POSITIONS]
        writer = checkpoint.Checkpoint(*about)
        async with open_producer(kafka, "owner") as producer, open_producer(kafka) as neighbour:

            async def commit(offset):
                async with transaction(producer):
                    written = await deliver(producer, writer.records(offset))
                    await writer.sync_if_due(producer, offset, written, force=False)
                return next(iter(written.values()))[0].start

            first = await commit(1)
            # The first commit's record and marker take two offsets.
            others = [(b"other", b"0")] * (checkpoint._REACH + distance - 2)
            await publish(neighbour, catalog[POSITIONS], others)
            assert await commit(2) == first + checkpoint._REACH + distance
        async with open_producer(kafka, "owner") as producer:
            stored = await checkpoint.Checkpoint(*about).load(producer)
            offset, _ = await committed(producer.client, group, catalog[INPUT].partition(0))
            return stored.value, offset

    assert asyncio.run(commit_twice()) == (b"2", in_group)

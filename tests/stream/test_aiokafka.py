"""What we assume of aiokafka's private parts, and what our patches to it must achieve.

`test_connection.py` covers the patches that need a broken connection.
"""

import asyncio
import inspect
import re
import time
import tracemalloc

import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.producer import sender
from aiokafka.producer.message_accumulator import BatchBuilder
from aiokafka.record.default_records import DefaultRecordBatch, _DefaultRecordBatchPy

from siftstream.kafka import patches, requests
from siftstream.kafka.catalog import LiveTopic, describe_topics
from siftstream.kafka.connection import OUTAGES, open_client, open_producer
from siftstream.kafka.reader import EARLIEST, Reader, list_offsets
from siftstream.kafka.writer import encode, write
from siftstream.program.settings import KafkaSettings
from tests.support.deployment import ROOT

# Each is used by a test below.
PRIVATE_NAMES = {
    *("_builder", "_relative_offset", "_buffer", "_maybe_uncompress", "_closed", "_sender"),
    *("_client", "_conns", "_writer", "_md_update_fut", "_allow_auto_topic_creation"),
    *("_read", "_reader", "_handle_frame"),
}


def test_every_private_name_in_use_is_listed():
    source = "".join(path.read_text() for path in ROOT.glob("shared/siftstream/kafka/*.py"))
    assert set(re.findall(r"(?<!self)\.(_[a-z]\w*)", source)) - {"_asdict"} == PRIVATE_NAMES


def test_the_inner_builder_makes_the_wrappers_batch():
    records = [(b"k%d" % n, b"v", [("h", b"x")]) for n in range(3)]
    [ours] = encode(records, LiveTopic("t", 1, 2**20), transactional=False)
    assert ours._builder.size() == ours.size()
    assert ours.record_count() == ours._relative_offset == 3
    encoded = bytes(ours._build())

    theirs = BatchBuilder(2**20, 0)
    for key, value, headers in records:
        timestamp = DefaultRecordBatch(encoded).max_timestamp
        theirs.append(timestamp=timestamp, key=key, value=value, headers=headers)
    assert encoded == bytes(theirs._build())


def test_the_python_decoder_reads_from_its_buffer():
    [built] = encode([(None, b"old", [])], LiveTopic("t", 1, 2**20))
    batch = _DefaultRecordBatchPy(bytes(built._build()))
    batch._maybe_uncompress()
    batch._buffer = bytearray(batch._buffer).replace(b"old", b"new")
    assert [record.value for record in batch] == [b"new"]


def test_the_backoff_that_we_shorten_is_read_at_each_use():
    assert "return BACKOFF_OVERRIDE" in inspect.getsource(sender.AddPartitionsToTxnHandler)


def test_a_dropped_producer_has_stopped_and_a_consumer_has_a_client(brokers):
    async def drop():
        async with open_producer(KafkaSettings(brokers)) as producer:
            assert (producer._closed, producer._sender.sender_task.done()) == (False, False)
        assert (producer._closed, producer._sender.sender_task.done()) == (True, True)
        consumer = AIOKafkaConsumer(bootstrap_servers=brokers)
        assert type(consumer._client) is type(producer.client)
        await consumer.stop()

    asyncio.run(drop())


def test_a_throttled_connection_waits_before_it_sends(brokers):
    async def ask():
        async with open_client(KafkaSettings(brokers)) as client:
            await describe_topics(client, [])
            assert patches.throttled_seconds(client) == 0
            [connection] = client._conns.values()
            assert not connection._writer.is_closing()
            connection.throttled_until = until = time.monotonic() + 0.3
            assert patches.throttled_seconds(client) > 0 or time.monotonic() > until
            await describe_topics(client, [])
            assert time.monotonic() >= until

    asyncio.run(ask())


def test_an_idle_client_keeps_neither_its_last_batch_nor_its_last_answer(deployment):
    deployment.create_topic("large", 1)
    topic, size = LiveTopic(deployment.prefix + "large", 1, 2**20), 900_000

    async def bytes_kept():
        async with open_producer(KafkaSettings(deployment.brokers)) as producer:
            await write(producer, topic, {topic.partition(0): [(None, b"x" * size, [])]})
            assert len(await Reader(producer.client, topic.partition(0), 0).read()) == 1
            await asyncio.sleep(0)
            return sum(t.size for t in tracemalloc.take_snapshot().traces if t.size >= size)

    tracemalloc.start()
    try:
        assert asyncio.run(bytes_kept()) == 0
    finally:
        tracemalloc.stop()


def test_asking_about_a_topic_never_creates_it(deployment):
    async def ask():
        async with open_client(KafkaSettings(deployment.brokers)) as client:
            await client.add_topic(deployment.prefix + "missing")

    assert hasattr(patches.MetadataRequest(), "_allow_auto_topic_creation")
    asyncio.run(ask())
    # The controller creates topics in order.
    deployment.create_topic("later", 1)
    assert deployment.prefix + "missing" not in deployment.admin.list_topics().topics


@pytest.mark.parametrize("turns", [0, 2])
def test_closing_a_client_ends_the_requests_that_wait_on_it(brokers, turns):
    async def abandon():
        async with open_client(KafkaSettings(brokers)) as client:
            asking = asyncio.create_task(list_offsets(client, [TopicPartition("no", 0)], EARLIEST))
            for _ in range(turns):
                await asyncio.sleep(0)
            assert bool(client._md_update_fut) == bool(turns)
        await asyncio.wait([asking], timeout=20)
        assert isinstance(asking.exception(), OUTAGES)

    asyncio.run(abandon())


def test_a_broker_without_topic_ids_is_asked_by_name(deployment, monkeypatch):
    deployment.create_topic("old", 2)
    deployment.send("old", [b"value"])

    async def read():
        async with open_client(KafkaSettings(deployment.brokers)) as client:
            [topic] = (await describe_topics(client, [deployment.prefix + "old"])).values()
            records = await Reader(client, topic.partition(0), 0, topic_id=topic.id).read()
            return topic.id != requests.NO_ID, topic.partitions, records[0].value

    assert asyncio.run(read()) == (True, 2, b"value")
    monkeypatch.setattr(requests, "_speaks", lambda *_: False)
    assert asyncio.run(read()) == (False, 2, b"value")

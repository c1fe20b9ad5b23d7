"""Steady SMS traffic for SIFTSTREAM_MINUTES, by default twenty, watching memory and lag."""

import asyncio
import itertools
import os
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks.report import kafka, table
from benchmarks.stream.measure import VERDICT_TOPICS
from benchmarks.stream.messages import message
from siftstream.kafka.catalog import LiveTopic
from siftstream.kafka.connection import open_producer
from siftstream.kafka.writer import write
from siftstream.program.settings import KafkaSettings
from tests.support.deployment import eventually

PARTITIONS, PERIODS = 4, 5
MINUTES = float(os.environ.get("SIFTSTREAM_MINUTES", "20"))
_DISTINCT, _BATCH = 2_000_000, 2000
# The traffic would otherwise fill 60 GB.
_SHORT_RETENTION = {"retention_bytes": 2**29, "segment_bytes": 2**26}
_QUICK_DELETION = {"log.retention.check.interval.ms": 5000, "log.segment.delete.delay.ms": 1000}


def report(texts, rate, minutes=MINUTES):
    values = [message(texts, number) for number in range(_DISTINCT)]
    with kafka(_QUICK_DELETION) as deployment, deployment() as site, ThreadPoolExecutor() as pool:
        for topic in ("sms.inbound", *VERDICT_TOPICS):
            site.create_topic(topic, PARTITIONS, **_SHORT_RETENTION)
        worker = site.start()
        sending = pool.submit(asyncio.run, _send(site, values, rate, 60 * minutes))
        rows = [_watch(worker, period, minutes / PERIODS) for period in range(PERIODS)]
        sent = sending.result()
        eventually(lambda: worker.metric("siftstream_sms_verdicts_total") == sent)
        assert worker.metric("siftstream_expired_records_total") == 0
        assert site.dead_letters() == []
    table(f"{sent:,} messages at {rate:,.0f} a second", rows)


async def _send(site, values, rate, seconds):
    """Whole batches through siftstream's writer: a call for each message would take a core."""
    topic = LiveTopic(site.prefix + "sms.inbound", PARTITIONS, 2**20)
    records, started = ((None, value, []) for value in itertools.cycle(values)), time.monotonic()
    batches = int(rate * seconds / _BATCH)
    async with open_producer(KafkaSettings(brokers=site.brokers)) as producer:
        for number in range(batches):
            await asyncio.sleep(started + number * _BATCH / rate - time.monotonic())
            batch = list(itertools.islice(records, _BATCH))
            await write(producer, topic, {topic.partition(number): batch})
    return batches * _BATCH


def _watch(worker, period, minutes):
    process, started = psutil.Process(worker.process.pid), time.monotonic()
    before, megabytes, lags = worker.metric("siftstream_sms_verdicts_total"), [], []
    while (elapsed := time.monotonic() - started) < 60 * minutes:
        megabytes.append(process.memory_info().rss / 1e6)
        lags.append(int(worker.metric("siftstream_lag_records", lane="sms")))
        time.sleep(2)
    return {
        "minutes": f"{period * minutes:g} to {(period + 1) * minutes:g}",
        "messages/s": (worker.metric("siftstream_sms_verdicts_total") - before) / elapsed,
        "mean MB": sum(megabytes) / len(megabytes),
        "most MB": max(megabytes),
        "most lag, messages": max(lags),
        "items in derived collections": int(worker.metric("siftstream_collection_items")),
    }

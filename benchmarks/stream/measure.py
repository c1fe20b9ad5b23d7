"""Measures any worker from outside, through confluent-kafka."""

import gc
import signal
import time
from contextlib import suppress
from typing import NamedTuple

import orjson
import psutil
from confluent_kafka import OFFSET_END, TopicPartition
from confluent_kafka.admin import OffsetSpec

from benchmarks.stream.messages import message
from tests.support.deployment import SIFTSTREAM

WORKER = (*SIFTSTREAM, "serve")
SMS_WORKER = (*WORKER, "--lanes", "sms")
VERDICT_TOPICS = ("sms.ham", "sms.spam")


class Drain(NamedTuple):
    rate: float
    peak_megabytes: float
    # Processor time for each message.
    microseconds: float


def fill(site, texts, count, partitions, start=0, **producer_config):
    producer = site.producer(linger_ms=50, **producer_config)
    for number in range(start, start + count):
        value = message(texts, number)
        producer.produce(site.prefix + "sms.inbound", value, str(number), number % partitions)
        if number % 50_000 == 0:
            producer.flush()
    producer.flush()


def written(site, partitions):
    """The verdict topics' end offsets, which cost the machine next to nothing to watch."""
    wanted = {
        TopicPartition(site.prefix + topic, number): OffsetSpec.latest()
        for topic in VERDICT_TOPICS
        for number in range(partitions)
    }
    return sum(end.result().offset for end in site.admin.list_offsets(wanted).values())


def drain(site, command, texts, count, partitions, **producer_config):
    """Timed from 10% of a backlog to its end."""
    for topic in ("sms.inbound", *VERDICT_TOPICS):
        site.create_topic(topic, partitions)
    fill(site, texts, count, partitions, **producer_config)
    worker = site.start(command=command, ready=False)
    process, first, peak = psutil.Process(worker.process.pid), None, 0
    while True:
        assert worker.process.poll() is None, worker.log()
        done, now = written(site, partitions), time.monotonic()
        peak = max(peak, process.memory_info().rss)
        if first is None and done >= count / 10:
            first = done, now, _busy_seconds(process)
        elif done >= count:
            break
        time.sleep(0.05)
    timed, busy = count - first[0], _busy_seconds(process) - first[2]
    assert _count_committed(site, count) == count
    worker.stop(signal.SIGKILL)
    return Drain(timed / (now - first[1]), peak / 1e6, 1e6 * busy / timed)


def _busy_seconds(process):
    """Its own, and those of its periodic runs."""
    seconds = sum(process.cpu_times()[:4])
    for child in process.children():
        with suppress(psutil.NoSuchProcess):
            seconds += _busy_seconds(child)
    return seconds


def _count_committed(site, expected):
    consumer, count = site.consumer(*VERDICT_TOPICS), 0
    while batch := consumer.consume(50_000, 0.2 if count >= expected else 2):
        count += len(batch)
    consumer.close()
    return count


def latencies(site, texts, rate, seconds):
    """Milliseconds from when each message was due to be sent until a consumer has its verdict."""
    consumer = site.consumer(*VERDICT_TOPICS)
    consumer.assign(
        [TopicPartition(p.topic, p.partition, OFFSET_END) for p in consumer.assignment()]
    )
    producer = site.producer(linger_ms=0 if rate < 1000 else 5, socket_nagle_disable=True)
    producer.list_topics(site.prefix + "sms.inbound")
    consumer.consume(1, 1.5)
    total, sent, arrivals = rate * seconds, 0, []
    values = [message(texts, number) for number in range(total)]
    topic, received, start = site.prefix + "sms.inbound", 0, time.monotonic()
    # A pause in this process would count against the worker.
    gc.disable()
    while received < total:
        due = min(total, int((time.monotonic() - start) * rate) + 1)
        for number in range(sent, due):
            producer.produce(topic, values[number], str(number))
        sent = due
        producer.poll(0)
        if batch := consumer.consume(10_000, 0.001):
            arrivals.append((time.monotonic(), batch))
            received += len(batch)
        assert time.monotonic() < start + seconds + 60
    gc.enable()
    consumer.close()
    return [
        1000 * (arrived - start - int(orjson.loads(verdict.value())["id"]) / rate)
        for arrived, batch in arrivals
        for verdict in batch
    ]


def start_and_idle(site, command):
    """Seconds until a worker is ready on its second start, and its CPU use with no traffic."""
    site.start(command=command).stop()
    started = time.monotonic()
    worker = site.start(command=command)
    seconds = time.monotonic() - started
    time.sleep(1)
    return seconds, psutil.Process(worker.process.pid).cpu_percent(10)

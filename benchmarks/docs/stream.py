"""The lane on Kafka and HTTP, and what it costs the SMS filter in the same worker."""

import statistics
import time

import orjson
from confluent_kafka import OFFSET_END, TopicPartition

from benchmarks.docs import corpora
from benchmarks.report import data_file, kafka, table
from benchmarks.stream import measure
from benchmarks.stream.messages import labelled_texts
from tests.support.deployment import eventually

FIRST, BACKLOG = 2000, 50_000
SMS_RATE, SMS_SECONDS = 20_000, 8


def run(data):
    with kafka() as deployment, deployment() as site:
        on_site(data, site)


def on_site(data, site):
    _, messages = labelled_texts(data_file(data, "sms", "SMSSpamCollection"))
    worker = site.start("--lanes", "sms,docs", "--docs-interval", 3600)
    first, backlog = (
        [orjson.dumps(r) for r, _ in corpora.spliced_news(data, n, seed=n)]
        for n in (FIRST, BACKLOG)
    )
    site.send("docs.inbound", first)
    eventually(lambda: worker.http.get("/v1/docs/result").is_success)
    figures = {"documents a second, from send to assignment": ingest(site, backlog)}
    text = {"text": orjson.loads(backlog[0])["text"]}
    answers = [worker.http.post("/v1/docs/place", json=text) for _ in range(200)]
    figures["median ms of POST /v1/docs/place"] = 1000 * statistics.median(
        answer.raise_for_status().elapsed.total_seconds() for answer in answers
    )
    measure.latencies(site, messages, SMS_RATE, 3)
    figures[f"SMS p99 ms at {SMS_RATE:,} a second, no run"] = sms_p99(site, messages)
    worker.http.post("/v1/docs/run")
    figures["SMS p99 ms during a run"] = sms_p99(site, messages)
    figures["the run outlasted that measurement"] = "yes" if is_running(worker) else "no"
    worker.http.post("/v1/docs/run", params={"wait": True})
    figures[f"seconds of a run on {FIRST + BACKLOG:,} documents"] = worker.metric(
        "siftstream_periodic_run_seconds", lane="docs"
    )
    table(
        "Documents on a worker",
        [{"figure": name, "value": value} for name, value in figures.items()],
    )


def is_running(worker):
    return worker.http.get("/v1/docs/status").json()["running"]


def ingest(site, values):
    consumer = site.consumer("docs.assignments")
    consumer.assign(
        [TopicPartition(p.topic, p.partition, OFFSET_END) for p in consumer.assignment()]
    )
    consumer.consume(1, 1.5)
    started, placed = time.monotonic(), 0
    site.send("docs.inbound", values)
    while placed < len(values):
        assert time.monotonic() < started + 120
        placed += sum(
            orjson.loads(m.value())["cluster"] is not None for m in consumer.consume(10_000, 0.05)
        )
    seconds = time.monotonic() - started
    consumer.close()
    return len(values) / seconds


def sms_p99(site, messages):
    milliseconds = sorted(measure.latencies(site, messages, SMS_RATE, SMS_SECONDS))
    return milliseconds[int(len(milliseconds) * 0.99)]

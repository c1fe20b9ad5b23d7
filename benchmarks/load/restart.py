"""The time from starting a worker until it is ready again, with one large collection."""

import time

import psutil

from benchmarks.records import input_records
from benchmarks.report import kafka, table
from tests.support.deployment import eventually

_SIZES = {
    "graph.edges": 1_000_000,
    "rules.records": 200_000,
    "docs.inbound": 100_000,
    "xml.versions": 50_000,
}


def report(data):
    with kafka() as deployment:
        rows = [_restart(deployment, data, topic, count) for topic, count in _SIZES.items()]
    table("Restarting with large state", rows)


def _restart(deployment, data, topic, count):
    lane = topic.partition(".")[0]
    gauge = "siftstream_xml_documents" if lane == "xml" else "siftstream_collection_items"
    with deployment() as site:
        worker = site.start("--lanes", lane)
        site.send(topic, input_records(data, topic, count))
        eventually(lambda: time.sleep(1) or worker.metric(gauge) == count, 600)
        worker.stop()
        started = time.monotonic()
        worker = site.start("--lanes", lane)
        seconds = time.monotonic() - started
        assert worker.metric(gauge) == count
        megabytes = psutil.Process(worker.process.pid).memory_info().rss / 1e6
    return {"topic": topic, "items": count, "ready in s": seconds, "MB": megabytes}

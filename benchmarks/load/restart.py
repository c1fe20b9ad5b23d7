"""The time from starting a worker until it is ready again, with one large collection."""

import time
from functools import partial

import psutil

from benchmarks.docs.corpora import spliced_news
from benchmarks.report import data_file, kafka, table
from benchmarks.xml.corpus import histories, read_corpus
from benchmarks.xml.scale import Population
from tests.support.deployment import eventually
from tests.support.planted import planted_table


def report(data):
    collections = [
        ("graph.edges", 1_000_000, _edges),
        ("rules.records", 200_000, _rows),
        (
            "docs.inbound",
            100_000,
            lambda count: (fields for fields, _ in spliced_news(data, count)),
        ),
        ("xml.versions", 50_000, partial(_versions, data)),
    ]
    with kafka() as deployment:
        rows = [_restart(deployment, *collection) for collection in collections]
    table("Restarting with large state", rows)


def _restart(deployment, topic, count, make):
    lane = topic.partition(".")[0]
    gauge = "siftstream_xml_documents" if lane == "xml" else "siftstream_collection_items"
    with deployment() as site:
        worker = site.start("--lanes", lane)
        site.send(topic, make(count))
        eventually(lambda: time.sleep(1) or worker.metric(gauge) == count, 600)
        worker.stop()
        started = time.monotonic()
        worker = site.start("--lanes", lane)
        seconds = time.monotonic() - started
        assert worker.metric(gauge) == count
        megabytes = psutil.Process(worker.process.pid).memory_info().rss / 1e6
    return {"topic": topic, "items": count, "ready in s": seconds, "MB": megabytes}


def _edges(count):
    for number in range(count):
        node, step = divmod(number, 10)
        yield {"source": f"n{node}", "target": f"n{node + 1 + step * step}"}


def _rows(count):
    columns = planted_table(count, 0.1)
    decisions = columns.pop("decision")
    for number, cells in enumerate(zip(*columns.values(), strict=True)):
        attributes = dict(zip(columns, cells, strict=True))
        yield {"id": number, "attributes": attributes, "decision": decisions[number]}


def _versions(data, count):
    corpus = read_corpus(data_file(data, "xml", "versions.jsonl.xz"))
    population = Population(list(histories(corpus).values()))
    for number in range(count):
        yield {"id": number, "xml": population.fresh(number).decode()}

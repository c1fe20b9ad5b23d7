"""How much later a worker answers when it has 50,000 stored documents to read from Kafka."""

import time
from statistics import median

import orjson

from benchmarks.report import table
from benchmarks.xml.corpus import histories
from benchmarks.xml.releases import releases
from benchmarks.xml.scale import Population
from tests.support.deployment import eventually

DOCUMENTS, STARTS = 50_000, 3
_SENT_AT_ONCE = 2000


def run(corpus, deployment):
    rows = []
    for release, serve in releases().items():
        with deployment() as site:
            fill(site, serve, corpus, 1)
            bare = median(seconds_to_answer(site, serve) for _ in range(STARTS))
            fill(site, serve, corpus, DOCUMENTS)
            full = median(seconds_to_answer(site, serve) for _ in range(STARTS))
        rows.append({"": release, "one document": bare, "all": full, "restoring": full - bare})
    table(f"XML: seconds from starting a worker to its clusters, of {DOCUMENTS:,} documents", rows)


def fill(site, serve, corpus, documents):
    worker = site.start("--lanes", "xml", command=serve)
    population = Population(list(histories(corpus).values()))
    for first in range(0, documents, _SENT_AT_ONCE):
        names = range(first, min(first + _SENT_AT_ONCE, documents))
        records = ({"id": name, "xml": population.fresh(name).decode()} for name in names)
        site.send("xml.versions", map(orjson.dumps, records))
    eventually(lambda: worker.metric("siftstream_xml_documents") == documents, 600)
    worker.stop()


def seconds_to_answer(site, serve):
    started = time.perf_counter()
    worker = site.start("--lanes", "xml", command=serve)
    worker.http.get("/v1/xml/clusters").raise_for_status()
    seconds = time.perf_counter() - started
    worker.stop()
    return seconds

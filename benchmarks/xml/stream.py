"""From Kafka to Kafka, and what large diffs do to SMS in the same worker."""

import threading
import time

import numpy as np
import orjson

from benchmarks.report import table
from benchmarks.stream.measure import latencies
from benchmarks.xml.corpus import large_pair

ROUNDS, SMS_RATE, SMS_SECONDS = 4, 200, 10
SMS_TEXTS = ["Running late, see you at the station around six", "Claim your prize at win.example"]


def run(corpus, deployment):
    with deployment() as site:
        throughput(corpus, site)
    with deployment() as site:
        beside_sms(corpus, site)


def _record(name, xml, collection="default"):
    return orjson.dumps({"id": name, "xml": xml.decode(), "collection": collection})


def _wait_for_events(consumer, count):
    """When each event was read."""
    times, deadline = [], time.monotonic() + 120
    while len(times) < count:
        assert time.monotonic() < deadline, f"{len(times)} of {count} events"
        batch = consumer.consume(count - len(times), 0.02)
        times += [time.monotonic()] * len(batch)
    return times


def throughput(corpus, site):
    site.start("--lanes", "xml").stop()
    for number in range(ROUNDS):
        site.send("xml.versions", (_record(row.id, row.xml, f"copy {number}") for row in corpus))
    consumer, total = site.consumer("xml.changes"), ROUNDS * len(corpus)
    worker = site.start("--lanes", "xml", ready=False)
    times = _wait_for_events(consumer, total)
    consumer.close()
    row = {"versions": total, "a second": (total - times.count(times[0])) / (times[-1] - times[0])}

    name = max({row.id for row in corpus}, key=[row.id for row in corpus].count)
    for route, query in [
        ("clusters", {}),
        ("nearest", {}),
        ("history", {}),
        ("diff", {}),
        ("version", {"version": 1}),
    ]:
        query |= {"collection": "copy 0", "id": name}
        answers = [worker.http.get(f"/v1/xml/{route}", params=query) for _ in range(21)]
        taken = [answer.raise_for_status().elapsed.total_seconds() for answer in answers]
        row[f"{route}, ms"] = 1000 * float(np.median(taken))
    table("XML: a backlog from Kafka to Kafka, then HTTP", [row])


def beside_sms(corpus, site):
    site.start("--lanes", "sms,xml")
    records = [_record("large", xml) for xml in large_pair(corpus)]
    consumer, stop, seconds = site.consumer("xml.changes"), threading.Event(), []

    def keep_diffing():
        while not stop.is_set():
            started = time.monotonic()
            site.send("xml.versions", [records[len(seconds) % 2]])
            seconds.append(_wait_for_events(consumer, 1)[0] - started)

    def sms():
        taken = latencies(site, SMS_TEXTS, SMS_RATE, SMS_SECONDS)
        return dict(
            zip(("SMS p50 ms", "SMS p99 ms"), np.percentile(taken, [50, 99]).tolist(), strict=True)
        )

    rows = [{"": "SMS alone"} | sms()]
    diffing = threading.Thread(target=keep_diffing)
    diffing.start()
    try:
        rows.append({"": "beside 5 MB versions, one after another"} | sms())
    finally:
        stop.set()
        diffing.join()
        consumer.close()
    rows[-1] |= {"versions": len(seconds), "slowest, send to event, s": max(seconds)}
    table(f"XML: {SMS_RATE} SMS a second in the same worker", rows)

"""From Kafka to Kafka, and what large diffs do to SMS in the same worker."""

import random
import threading
import time

import numpy as np
import orjson

from benchmarks.report import table
from benchmarks.stream.measure import latencies
from benchmarks.xml.corpus import large_pair
from benchmarks.xml.releases import releases

SMS_RATE, SMS_SECONDS = 200, 10
SMS_TEXTS = ["Running late, see you at the station around six", "Claim your prize at win.example"]


def run(corpus, deployment):
    backlogs(corpus, deployment)
    with deployment() as site:
        routes(corpus, site)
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


def backlogs(corpus, deployment):
    pair, chance = large_pair(corpus), random.Random(0)
    feeds = {
        "the corpus, with its histories": [(row.id, row.xml) for row in corpus],
        "small orders, four versions each": [(n % 5000, _order(chance)) for n in range(20_000)],
        "5 MB, four versions each": [(n % 3, pair[n // 3 % 2]) for n in range(12)],
    }
    rows = {name: {"": name, "versions": len(feed)} for name, feed in feeds.items()}
    for release, serve in releases().items():
        with deployment() as site:
            site.start("--lanes", "xml", command=serve)
            consumer, producer = site.consumer("xml.changes"), site.producer()
            for name, feed in [
                ("warming", feeds["the corpus, with its histories"][:500]),
                *feeds.items(),
            ]:
                values = [_record(document, xml, name) for document, xml in feed]
                started = time.monotonic()
                for value in values:
                    producer.produce(f"{site.prefix}xml.versions", value, partition=0)
                seconds = _wait_for_events(consumer, len(values))[-1] - started
                rows.get(name, {})[release] = seconds
            consumer.close()
    table("XML: seconds from the first record sent to the last event read", list(rows.values()))


def _order(chance):
    lines = "".join(
        f'<line sku="S{n}"><count>{chance.randrange(3)}</count><price>{n}.50</price></line>'
        for n in range(4)
    )
    return f'<order number="{chance.randrange(10**9)}"><state>open</state>{lines}</order>'.encode()


def routes(corpus, site):
    worker, consumer, row = site.start("--lanes", "xml"), site.consumer("xml.changes"), {}
    site.send("xml.versions", (_record(each.id, each.xml) for each in corpus))
    _wait_for_events(consumer, len(corpus))
    consumer.close()
    name = max({row.id for row in corpus}, key=[row.id for row in corpus].count)
    about = {"id": name}
    for route, query in [
        ("clusters", {}),
        *((route, about) for route in ("nearest", "history", "diff")),
        ("version", about | {"version": 1}),
    ]:
        answers = [worker.http.get(f"/v1/xml/{route}", params=query) for _ in range(21)]
        taken = [answer.raise_for_status().elapsed.total_seconds() for answer in answers]
        row[f"{route}, ms"] = 1000 * float(np.median(taken))
    table("XML: the routes", [row])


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

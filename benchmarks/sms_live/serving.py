"""Latency by HTTP, and the time that a correction takes to reach every worker."""

import http.client
import time

import numpy as np
import orjson

from benchmarks.report import table
from benchmarks.stream.messages import message

REQUESTS = 3000
CORRECTIONS = 5000


def report(site, texts, reports):
    workers = [site.start("--lanes", "sms") for _ in range(2)]
    first = workers[0].wait_until_ready()
    rows = [_row("classify one message", _requests(first, "/v1/sms/classify", texts, REQUESTS))]
    site.send(
        "sms.feedback",
        [{"text": t, "label": "spam" if spam else "ham"} for t, spam in reports[:CORRECTIONS]],
    )
    senders = [{"sender": f"+4420794{n:05}", "list": "block"} for n in range(10_000)]
    first.http.post("/v1/sms/senders", json=senders).raise_for_status()
    producer = site.producer(linger_ms=0)
    spread = [_spread(site, producer, workers, number) for number in range(21)][1:]
    loaded = f"with {CORRECTIONS:,} corrections and 10,000 listed senders"
    rows += [
        _row(f"the same, {loaded}", _requests(first, "/v1/sms/classify", texts, REQUESTS)),
        _row("submit one message, until Kafka has it", _requests(first, "/v1/sms", texts, 1000)),
        _row("from `sms.feedback` until both workers apply it", spread),
    ]
    table("Two workers, one client", rows)


def _requests(worker, path, texts, count):
    connection, seconds = http.client.HTTPConnection("127.0.0.1", worker.port), []
    for number in range(count):
        body, started = message(texts, number), time.perf_counter()
        connection.request("POST", path, body, {"Content-Type": "application/json"})
        answer = connection.getresponse()
        answer.read()
        seconds.append(time.perf_counter() - started)
        assert answer.status == 200
    connection.close()
    return seconds


def _spread(site, producer, workers, number):
    report = {"text": "see you at lunch", "label": ("spam", "ham")[number % 2]}
    started = time.perf_counter()
    producer.produce(site.prefix + "sms.feedback", orjson.dumps(report))
    producer.flush()
    for worker in workers:
        while (
            worker.http.post("/v1/sms/classify", json=report).json()["verdict"] != report["label"]
        ):
            assert time.perf_counter() < started + 60
            time.sleep(0.005)
    return time.perf_counter() - started


def _row(what, seconds):
    median, p99, longest = (1000 * np.quantile(seconds, [0.5, 0.99, 1])).tolist()
    return {"what": what, "median ms": median, "p99 ms": p99, "longest ms": longest}

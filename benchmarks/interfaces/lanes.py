"""From records to a result, through each interface: few and many, beside the last release."""

import os
import tempfile
import time
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import orjson
import psutil

from benchmarks.records import input_records
from benchmarks.report import kafka, seconds_of, table
from siftstream import docs, graph, rules, sms, xml
from siftstream.runtime.records import json_value
from tests.support.deployment import SIFTSTREAM, eventually, siftstream

_starter = cache(sms.Model.starter)
_REQUEST_BYTES, _REQUEST_RECORDS = 2**21, 5000
_FEW = 100
_COMPARED = "xml.versions", "graph.edges", "rules.records"
# By topic: the number of records, the command, and the same job in Python.
LANES = {
    "xml.versions": (4000, "cluster", lambda rs: xml.cluster({r["id"]: r["xml"] for r in rs})),
    "docs.inbound": (4000, "cluster", lambda rs: docs.cluster([r["text"] for r in rs])),
    "graph.edges": (200_000, "cluster", lambda rs: graph.cluster([(*r.values(),) for r in rs])),
    "rules.records": (
        40_000,
        "mine",
        lambda rs: rules.mine([r["attributes"] | {"d": r["decision"]} for r in rs], "d"),
    ),
    # Last, since verdicts set the other lanes to work.
    "sms.inbound": (200_000, "classify", lambda rs: _starter().score([r["text"] for r in rs])),
}


def report(data):
    if not (last := os.environ.get("SIFTSTREAM_RELEASE")):
        print("\nSet SIFTSTREAM_RELEASE to the last release's `siftstream` to compare with it.")
    inputs = {topic: list(input_records(data, topic, LANES[topic][0])) for topic in LANES}
    compared = {topic: inputs[topic] for topic in _COMPARED}
    with kafka() as deployment:
        now = _by_worker(deployment, SIFTSTREAM, inputs, (_FEW, None))
        before = _by_worker(deployment, [last], compared, (None,)) if last else {}
    rows, beside = [], []
    for (topic, count), ways in now.items():
        _, verb, in_python = LANES[topic]
        records, about = inputs[topic][:count], {"topic": topic, "records": count}
        in_python(records[:_FEW])
        python = _timed(partial(in_python, records), time.process_time)
        command = _command_seconds(topic.partition(".")[0], verb, records)
        seconds = {way: taken.seconds for way, taken in ways.items()}
        rows.append(about | seconds | {"Python": python.seconds, "command": command})
        beside += [
            about
            | {"by": way, "seconds": ways[way].seconds, "last release": old.seconds}
            | {"gain": old.seconds / ways[way].seconds, "processor": ways[way].processor}
            | {"its processor": old.processor, "Python's processor": python.processor}
            for way, old in before.get((topic, count), {}).items()
        ]
    table("Seconds from records to a result", rows)
    if beside:
        table("Beside the last release", beside)


class _Taken(NamedTuple):
    seconds: float
    processor: float


def _timed(work, processor_seconds):
    started = processor_seconds()
    return _Taken(seconds_of(work), processor_seconds() - started)


def _by_worker(deployment, command, inputs, counts):
    """What each interface takes, by topic and number of records. A count of None means all."""
    found, lanes = {}, {topic: topic.partition(".")[0] for topic in inputs}
    with deployment() as site:
        worker = site.start("--lanes", ",".join(lanes.values()), command=(*command, "serve"))
        for topic, every in inputs.items():
            by_kafka(site, worker, topic, "warming", encoded(every[:_FEW], "warming"))
            ways = {
                "Kafka": partial(by_kafka, site, worker, topic),
                "HTTP": partial(by_http, worker, lanes[topic]),
            }
            for records in (every[:count] for count in counts):
                taken = found[topic, len(records)] = {}
                for name, way in ways.items():
                    collection = f"{name}-{len(records)}"
                    work = partial(way, collection, encoded(records, collection))
                    taken[name] = _timed(work, partial(_processor_seconds, worker))
    return found


def _processor_seconds(worker):
    process = psutil.Process(worker.process.pid)
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children()))


def encoded(records, collection):
    return [json_value(fields | {"collection": collection}) for fields in records]


def _command_seconds(lane, verb, records):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "records.jsonl")
        path.write_bytes(b"\n".join(map(orjson.dumps, records)))
        return seconds_of(partial(siftstream, lane, verb, path))


def by_kafka(site, worker, topic, collection, values):
    verdicts = partial(worker.metric, "siftstream_sms_verdicts_total")
    before = verdicts()
    site.send(topic, values)
    if topic == "sms.inbound":
        eventually(lambda: verdicts() == before + len(values))
    else:
        _await_result(worker, topic.partition(".")[0], collection, len(values))


def by_http(worker, lane, collection, values):
    route = "/v1/sms/classify" if lane == "sms" else f"/v1/{lane}/records"
    step = min(_REQUEST_RECORDS, _REQUEST_BYTES * len(values) // sum(map(len, values)))
    for start in range(0, len(values), step):
        body = b"[%b]" % b",".join(values[start : start + step])
        headers = {"Content-Type": "application/json"}
        worker.http.post(route, content=body, headers=headers).raise_for_status()
    if lane != "sms":
        _await_result(worker, lane, collection, len(values))


def _await_result(worker, lane, collection, count):
    http, query = worker.http, {"collection": collection}
    if lane == "xml":
        wanted = (query | {"documents": count}).items()
        eventually(lambda: any(wanted <= c.items() for c in http.get("/v1/xml/collections").json()))
        return

    def status():
        return http.get(f"/v1/{lane}/status", params=query).json()

    eventually(lambda: status().get("items") == count)
    if http.post(f"/v1/{lane}/run", params=query | {"wait": True}).json()["running"]:
        eventually(lambda: not status()["running"], 600)
    assert not status()["error"], status()

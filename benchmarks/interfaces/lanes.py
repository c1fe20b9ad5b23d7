"""From records to a result, through each interface: small, usual, and ten times that."""

import tempfile
from functools import cache, partial
from pathlib import Path

import orjson

from benchmarks.records import input_records
from benchmarks.report import kafka, seconds_of, table
from siftstream import docs, graph, rules, sms, xml
from siftstream.runtime.records import json_value
from tests.support.deployment import eventually, siftstream

_starter = cache(sms.Model.starter)
_REQUEST_BYTES, _REQUEST_RECORDS = 2**21, 5000
# By topic: the usual size, the command, and the same job in Python.
LANES = {
    "sms.inbound": (50_000, "classify", lambda rs: _starter().score([r["text"] for r in rs])),
    "xml.versions": (1000, "cluster", lambda rs: xml.cluster({r["id"]: r["xml"] for r in rs})),
    "docs.inbound": (2000, "cluster", lambda rs: docs.cluster([r["text"] for r in rs])),
    "graph.edges": (50_000, "cluster", lambda rs: graph.cluster([(*r.values(),) for r in rs])),
    "rules.records": (
        10_000,
        "mine",
        lambda rs: rules.mine([r["attributes"] | {"d": r["decision"]} for r in rs], "d"),
    ),
}


def report(data):
    rows = []
    with kafka() as deployment:
        for topic, (usual, verb, in_python) in LANES.items():
            lane, first = topic.partition(".")[0], list(input_records(data, topic, 100))
            with deployment() as site:
                worker = site.start("--lanes", lane)
                in_python(first)
                by_kafka(site, worker, topic, "warming", encoded(first, "warming"))
                for count in (100, usual, 10 * usual):
                    records = list(input_records(data, topic, count))
                    one, other = f"kafka-{count}", f"http-{count}"
                    ways = {
                        "Kafka": partial(by_kafka, site, worker, topic, one, encoded(records, one)),
                        "HTTP": partial(by_http, worker, lane, other, encoded(records, other)),
                        "Python": partial(in_python, records),
                    }
                    timed = {name: seconds_of(way) for name, way in ways.items()}
                    timed["command"] = _command_seconds(lane, verb, records)
                    rows.append({"topic": topic, "records": count} | timed)
    table("Seconds from records to a result", rows)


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
    eventually(lambda: http.get(f"/v1/{lane}/status", params=query).json().get("items") == count)
    status = http.post(f"/v1/{lane}/run", params=query | {"wait": True}).json()
    assert not status["running"] and not status["error"], status

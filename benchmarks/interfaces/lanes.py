"""From records to a result, through each interface: few and many, beside the last release."""

import os
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from statistics import median

import orjson

from benchmarks.interfaces.doors import Doors, encoded
from benchmarks.records import input_records
from benchmarks.report import kafka, seconds_of, table
from siftstream import docs, graph, rules, sms, xml
from tests.support.deployment import SIFTSTREAM, siftstream

_starter = cache(sms.Model.starter)
_ROUNDS = int(os.environ.get("SIFTSTREAM_ROUNDS", "3"))
_NOW, _LAST = "this release", "last release"
_WAYS = {"Kafka": Doors.by_kafka, "HTTP": Doors.by_http}
_FEW = 100
_SCHEDULED = "docs.inbound", "graph.edges", "rules.records"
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
    "sms.inbound": (200_000, "classify", lambda rs: _starter().score([r["text"] for r in rs])),
}


def report(data, lanes):
    commands = {_NOW: SIFTSTREAM}
    if last := os.environ.get("SIFTSTREAM_RELEASE"):
        commands[_LAST] = [last]
    else:
        print("\nSet SIFTSTREAM_RELEASE to the last release's `siftstream` to compare with it.")
    rows, beside = [], []
    with kafka() as deployment:
        for topic, (most, verb, in_python) in LANES.items():
            if (lane := topic.partition(".")[0]) not in lanes:
                continue
            records, taken = list(input_records(data, topic, most)), defaultdict(list)
            in_python(records[:_FEW])
            for _ in range(_ROUNDS):
                for measure, seconds in _by_workers(deployment, commands, topic, records):
                    taken[measure].append(seconds)
                for some in records[:_FEW], records:
                    taken["Python", len(some)].append(seconds_of(partial(in_python, some)))
                    taken["command", len(some)].append(_command_seconds(lane, verb, some))
            medians = {measure: median(seconds) for measure, seconds in taken.items()}
            rows += [_row(topic, count, medians) for count in (_FEW, most)]
            beside += _comparisons(topic, most, medians)
    table("Seconds from records to a result", rows)
    if beside:
        table("Beside the last release", beside)


def _row(topic, count, medians):
    row = {"topic": topic, "records": count}
    row |= {way: medians[way, count] for way in ("Python", "command")}
    return row | {way: medians[_NOW, way, count, "idle"] for way in _WAYS}


def _comparisons(topic, count, medians):
    for way in _WAYS:
        for state in "idle", "just ran":
            if old := medians.get((_LAST, way, count, state)):
                new = medians[_NOW, way, count, state]
                about = {"topic": topic, "by": way, "worker": state, _NOW: new, _LAST: old}
                yield about | {"gain": old / new, "times Python": new / medians["Python", count]}


def _by_workers(deployment, commands, topic, records):
    """The releases take turns, each with a new worker. A worker that just ran has its child."""
    lane, states = topic.partition(".")[0], ["idle", "just ran"][: 1 + (topic in _SCHEDULED)]
    with ExitStack() as stack:
        sites = {release: stack.enter_context(deployment()) for release in commands}
        for release, site in sites.items():
            site.start("--lanes", lane, command=(*commands[release], "serve"), ready=False)
        doors = {
            release: Doors(site, site.workers[0].wait_until_ready(), topic)
            for release, site in sites.items()
        }
        for each in doors.values():
            each.by_kafka("warming", encoded(records[:_FEW], "warming"))
        for way, send in _WAYS.items():
            trials = [(release, records, states) for release in commands]
            for release, some, its_states in [*trials, (_NOW, records[:_FEW], ["idle"])]:
                doors[release].await_rest()
                for state in its_states:
                    values = encoded(some, collection := f"{way} {len(some)} {state}")
                    seconds = seconds_of(partial(send, doors[release], collection, values))
                    yield (release, way, len(some), state), seconds


def _command_seconds(lane, verb, records):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "records.jsonl")
        path.write_bytes(b"\n".join(map(orjson.dumps, records)))
        return seconds_of(partial(siftstream, lane, verb, path))

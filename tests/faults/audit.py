"""Checks what a run left in Kafka, through confluent-kafka and the public HTTP API."""

from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial

import orjson
from confluent_kafka import KafkaException

from siftstream.collections.collection import Collection, by_collection
from tests.faults.traffic import PARTITIONS, SHARES, Sender, records
from tests.support.deployment import eventually

COLLECTIONS = [f"c{partition}" for partition in range(PARTITIONS)]
_RESULTS = {"docs": "docs.clusters", "graph": "graph.clusters", "rules": "rules.mined"}


def wait_until_drained(site):
    def is_drained(lane, topic):
        # The client's metadata may still be that of an outage.
        with suppress(KafkaException):
            return site.backlog(lane, topic, PARTITIONS) == 0

    for lane, topic in ((topic.partition(".")[0], topic) for topic in SHARES):
        for stage in [topic] if lane == "sms" else [topic, f"siftstream.{lane}.work"]:
            eventually(partial(is_drained, lane, stage), 600)


def check_sms(site, count, submitted=()):
    """Each message came out once, and in its partition's order on each verdict topic.

    `submitted` are the ids of those that came by HTTP.
    """
    by_http = []
    seen, latest = bytearray(count), defaultdict(lambda: -1)
    for message in site.messages("sms.ham", "sms.spam"):
        fields = orjson.loads(message.value())
        if "from" not in fields:
            by_http.append(fields["id"])
            continue
        number, lane = fields["id"], (message.topic(), fields["from"])
        assert number > latest[lane], f"message {number} came twice or out of order"
        latest[lane] = number
        seen[number] += 1
    sent = bytearray(topic == "sms.inbound" for topic, _, _ in records(count))
    assert seen == sent, f"{sum(seen)} verdicts for {sum(sent)} messages"
    assert sorted(by_http) == sorted(submitted)


def stored(site, worker):
    """All that must be the same after a disturbed and an undisturbed run."""
    found = {lane: _items(site, lane) for lane in _RESULTS}
    changes = defaultdict(list)
    for event in site.read_json("xml.changes"):
        event.pop("time", None)
        changes[event["collection"]].append(event)
    members = {name: _get(worker, "xml/members", collection=name).json() for name in COLLECTIONS}
    histories = {
        (name, member["id"]): [
            _get(worker, "xml/version", collection=name, id=member["id"], version=version).content
            for version in range(1, member["version"] + 1)
        ]
        for name in COLLECTIONS
        for member in members[name]
    }
    clusters = {name: {m["id"]: m["cluster"] for m in members[name]} for name in COLLECTIONS}
    found |= {"xml changes": changes, "xml histories": histories, "xml clusters": clusters}
    assert all(found.values())
    return found


def check_state_equals_undisturbed(site, count, disturbed, upgraded=False):
    """`site` is an empty deployment, and `disturbed` is what `stored` gave for another.

    If that was `upgraded`, the last release wrote some of its events.
    """
    worker = site.start("--lanes", "xml,docs,graph,rules")
    Sender(site, (r for r in records(count) if r[0] != "sms.inbound")).run()
    wait_until_drained(site)
    expected = stored(site, worker)
    for name, events in expected["xml changes"].items() if upgraded else ():
        pairs = zip(events, disturbed["xml changes"][name], strict=True)
        events[:] = [_as_released(event, written) for event, written in pairs]
    for name, undisturbed in expected.items():
        assert disturbed[name] == undisturbed, f"{name} differ from an undisturbed run's"


def _as_released(event, written):
    """The last release's events have fewer fields, and its deltas have another format."""
    if written.keys() == event.keys():
        return event
    return {field: event[field] for field in written} | {"delta_bytes": written["delta_bytes"]}


def check_periodic_results(site, worker):
    """No run is missing or repeated, and the assignments add up to the last summary."""
    for lane, topic in _RESULTS.items():
        for name in COLLECTIONS:
            options = {"params": {"collection": name, "wait": True}, "timeout": 120}
            while (ran := worker.http.post(f"/v1/{lane}/run", **options)).status_code != 200:
                assert ran.status_code in (202, 503), ran.text
            assert ran.json()["error"] is None
        summaries = defaultdict(list)
        for summary in site.read_json(topic):
            earlier = summaries[summary["collection"]]
            if earlier and _is_redacted(earlier[-1], summary):
                earlier.pop()
            earlier.append(summary)
        held = Counter(name for name, _ in _items(site, lane))
        for name in COLLECTIONS:
            runs = [summary["run"] for summary in summaries[name]]
            assert runs == list(range(1, len(runs) + 1))
            assert summaries[name][-1]["items"] == held[name]
        if lane != "rules":
            _check_assignments(site, lane, {name: summaries[name][-1] for name in COLLECTIONS})


def _is_redacted(summary, later):
    """A run's summary is written again without what it quoted of a deleted item."""
    return later != summary and (later["run"], later["time"]) == (summary["run"], summary["time"])


def _check_assignments(site, lane, summaries):
    clusters = defaultdict(dict)
    for row in site.read_json(f"{lane}.assignments"):
        clusters[row["collection"]][row.get("node") or row["id"]] = row["cluster"]
    for name, summary in summaries.items():
        sizes = Counter(cluster for cluster in clusters[name].values() if cluster is not None)
        assert sizes == {cluster["id"]: cluster["size"] for cluster in summary["clusters"]}


def _items(site, lane):
    """The payloads on a lane's state topic, without the collections that it fills by itself."""
    latest = {m.key(): m.value() for m in site.messages(f"siftstream.{lane}.state")}
    parts = by_collection({key: it for key, it in latest.items() if it and key.startswith(b'"')})
    return {
        (name, item.id): item.payload
        for name in COLLECTIONS
        for item in Collection.restore(name, parts.get(name, {})).items.values()
    }


def _get(worker, path, **query):
    return worker.http.get(f"/v1/{path}", params=query).raise_for_status()

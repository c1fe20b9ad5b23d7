"""What the four lanes with collections share, on real Kafka."""

import uuid

import pytest

from tests.support.deployment import Deployment, eventually, json_lines, siftstream

LANES = ("--lanes", "xml,docs,graph,rules", "--partitions", "1")
TOPICS = {
    "xml": "xml.versions",
    "docs": "docs.inbound",
    "graph": "graph.edges",
    "rules": "rules.records",
}
TEXTS = ("goal match striker coach", "bank shares profit market")


def record(lane, collection, n, **more):
    content = {
        "xml": {"id": n, "xml": f"<r{n % 2}><v{n % 2}>{n}</v{n % 2}></r{n % 2}>"},
        "docs": {"id": n, "text": f"{TEXTS[n % 2]} number{n}"},
        "graph": {"source": f"n{n}", "target": f"Hub{n % 2}", "source_label": f"Node {n}"},
        "rules": {"id": n, "attributes": {"odd": n % 2}, "decision": n % 2},
    }
    return content[lane] | {"collection": collection} | more


def listed(worker, lane):
    return {row["collection"]: row for row in worker.http.get(f"/v1/{lane}/collections").json()}


def size(worker, lane, name):
    row = listed(worker, lane).get(name, {})
    return row.get("items", row.get("documents"))


def fill(worker, lane, name, count=40, **more):
    records = [record(lane, name, n, **more) for n in range(count)]
    worker.http.post(f"/v1/{lane}/records", json=records).raise_for_status()
    eventually(lambda: size(worker, lane, name) == count)
    if lane != "xml":
        worker.http.post(f"/v1/{lane}/run", params={"collection": name, "wait": True})
        eventually(lambda: any(listed(worker, lane)[name][field] for field in ("run", "error")))


def get(worker, path, **query):
    return worker.http.get(f"/v1/{path}", params=query).raise_for_status().json()


def command(worker, *arguments, **options):
    return siftstream("collections", *arguments, "--url", worker.url, **options)


@pytest.fixture(scope="module")
def site(brokers, tmp_path_factory):
    with Deployment(brokers, f"t{uuid.uuid4().hex[:8]}.", tmp_path_factory.mktemp("site")) as site:
        site.start(*LANES)
        yield site


@pytest.fixture
def worker(site):
    return site.workers[0]


@pytest.mark.parametrize("lane", TOPICS)
def test_a_collection_is_exported_in_pages_and_dropped_without_a_trace(site, worker, lane):
    site.send(TOPICS[lane], [record(lane, "unknown", 1, deleted=True)])
    fill(worker, lane, "passing", url="u", time="2020-01-01")
    assert "unknown" not in listed(worker, lane)

    first = get(worker, f"{lane}/export", collection="passing", limit=30)
    last = get(worker, f"{lane}/export", collection="passing", after=first["next"])
    members = {member["id"]: member for member in first["members"] + last["members"]}
    assert (len(members), last["next"]) == (first["total"], None)
    assert len({member["cluster"] for member in members.values()}) == 2
    if lane == "graph":
        assert members["n7"]["metadata"] == {"label": "Node 7"}
    elif lane != "xml":
        assert (members["7"]["metadata"], members["7"]["time"]) == ({"url": "u"}, 1577836800)

    site.send(TOPICS[lane], [record(lane, "passing", 99)])
    command(worker, "drop", lane, "passing")
    eventually(lambda: "passing" not in listed(worker, lane))
    again = worker.http.delete(f"/v1/{lane}/collections", params={"collection": "passing"})
    assert again.status_code == 404
    topics = [f"siftstream.{lane}.state", *["siftstream.xml.history"] * (lane == "xml")]
    stored = {message.key(): message.value() for message in site.messages(*topics)}
    assert {key for key, value in stored.items() if value} == {b"\0position", b"\0tombstones/0"}


def test_settings_are_checked_and_take_effect(worker):
    fill(worker, "xml", "tuned")
    command(worker, "settings", "xml", "tuned", "profile=content", "level=0.01")
    assert len(get(worker, "xml/clusters", collection="tuned")) == 40
    command(worker, "settings", "xml", "tuned", "profile=", "level=")
    assert len(get(worker, "xml/clusters", collection="tuned")) == 2

    shown = json_lines(command(worker, "settings", "docs", "tuned", "clusters=1").stdout)
    assert {"setting": "clusters", "value": 1, "overridden": True} in shown
    fill(worker, "docs", "tuned")
    assert len(get(worker, "docs/result", collection="tuned")["clusters"]) == 1
    worker.http.post("/v1/docs/settings?collection=tuned", json={"window_items": 5})
    eventually(lambda: size(worker, "docs", "tuned") == 5)
    for wrong in ({"clusters": 0}, {"language": "elvish"}, {"colour": 1}):
        answer = worker.http.post("/v1/docs/settings?collection=tuned", json=wrong)
        assert answer.status_code == 400 and next(iter(wrong)) in answer.text


def test_a_deleted_text_leaves_the_summary_at_once(site, worker):
    fill(worker, "docs", "quoted")
    before = get(worker, "docs/result", collection="quoted")
    typical = before["clusters"][0]["typical"][0]
    site.send("docs.inbound", [{"collection": "quoted", "id": typical["id"], "deleted": True}])
    eventually(lambda: get(worker, "docs/result", collection="quoted") != before)
    after = get(worker, "docs/result", collection="quoted")
    assert after["run"] == before["run"] and typical not in after["clusters"][0]["typical"]


def test_nodes_are_found_by_part_of_a_name_or_label(worker):
    fill(worker, "graph", "searched")
    assert get(worker, "graph/nodes", collection="searched", search="uB")["found"] == 2
    page = get(worker, "graph/nodes", collection="searched", search="node 3", limit=1)
    assert (page["found"], page["nodes"][0]["node"]) == (11, "n3")


def test_users_cannot_write_among_the_filters_verdicts(site, worker):
    for lane, name in (("docs", "campaigns"), ("graph", "rings"), ("rules", "why-spam")):
        assert worker.http.post(f"/v1/{lane}/records", json=record(lane, name, 1)).is_client_error
        site.send(TOPICS[lane], [record(lane, name, 1)])
    assert all("another name" in letter["detail"] for letter in site.dead_letters(at_least=3))


def test_the_budget_refuses_new_items_and_loses_none(deployment):
    # Collections get a twentieth of so little memory: about 100 KB.
    tight = (*LANES, "--memory", "2")
    worker = deployment.start(*tight)
    for lane, topic in TOPICS.items():
        deployment.send(topic, [record(lane, "small", n) for n in (0, 1)])
        eventually(lambda lane=lane: size(worker, lane, "small") == 2)
    worker.http.post("/v1/docs/settings?collection=large", json={"window_items": 7})
    deployment.send("docs.inbound", [{"collection": "large", "id": 1, "text": "word " * 99_000}])
    eventually(lambda: size(worker, "docs", "large"))

    for lane, topic in TOPICS.items():
        update, deletion = record(lane, "small", 0, by="b"), record(lane, "small", 1, deleted=True)
        deployment.send(topic, [record(lane, "small", 2), update, deletion])
        eventually(lambda lane=lane: size(worker, lane, "small") == 1)
    assert [letter["cause"] for letter in deployment.dead_letters(4)] == ["over_budget"] * 4
    assert get(worker, "docs/document", collection="small", id=0)["metadata"] == {"by": "b"}

    worker.stop()
    worker = deployment.start(*tight)
    eventually(lambda: "does not fit" in str(listed(worker, "docs")["large"]["error"]))
    assert worker.metric("siftstream_collections_unloaded") == 1
    assert get(worker, "docs/settings", collection="large")["overridden"] == ["window_items"]
    command(worker, "drop", "docs", "large")
    deployment.run("replay")
    for lane in TOPICS:
        eventually(lambda lane=lane: size(worker, lane, "small") == 2)

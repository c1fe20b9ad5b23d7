import json
import random
from xml.etree import ElementTree

from tests.docs.samples import TEMPLATES, TOPICS, agree, documents, variant
from tests.support.deployment import eventually, json_lines, siftstream

FLAGS = ("--lanes", "docs", "--docs-interval", "3600")


def run_now(worker, items, collection="default"):
    """Cluster a collection once it holds this many items, and return the summary."""

    def get(route):
        return worker.http.get(f"/v1/docs/{route}", params={"collection": collection}).json()

    eventually(lambda: get("status").get("items") == items)
    status = worker.http.post(
        "/v1/docs/run", params={"collection": collection, "wait": True}
    ).json()
    assert status["error"] is None
    return get("result")


def latest(deployment, collection="default"):
    rows = deployment.read_json("docs.assignments")
    return {
        row["id"]: "deleted" if row.get("deleted") else row["cluster"]
        for row in rows
        if row["collection"] == collection
    }


def test_documents_are_clustered_placed_replaced_and_deleted_across_a_restart(deployment, tmp_path):
    worker = deployment.start(*FLAGS)
    first = documents(sport=40, money=30, space=20)
    path = tmp_path / "news.jsonl"
    path.write_text("\n".join(map(json.dumps, first)))
    deployment.run("send", "docs.inbound", path)
    deployment.send("docs.inbound", [{"id": "no text"}, {"id": 1, "text": "", "collection": "one"}])
    summary = run_now(worker, 90)
    assert "label" not in deployment.read_json("docs.inbound")[0]
    assert [letter["value"] for letter in deployment.dead_letters(1)] == [b'{"id": "no text"}']
    assert [c["size"] for c in run_now(worker, 1, "one")["clusters"]] == [1]
    before = latest(deployment)
    assert agree([d["label"] for d in first], [before[d["id"]] for d in first])
    ids = {label: before[f"{label}-0-0"] for label in ("sport", "money", "space")}
    assert [(c["id"], c["size"]) for c in summary["clusters"]] == list(
        zip(ids.values(), (40, 30, 20), strict=True)
    )
    assert set(summary["clusters"][0]["words"]) == set(TOPICS["sport"].split())
    assert summary in deployment.read_json("docs.clusters")
    worker.stop()

    worker = deployment.start(*FLAGS)
    changes = [
        {"id": "new", "text": "A rocket launched the satellite"},
        {"id": "sport-0-1", "text": "The bank fears inflation"},
        {"id": "sport-0-2", "deleted": True},
    ]
    assert worker.http.post("/v1/docs/records", json=changes).json() == {"accepted": 3}
    expected = before | {"new": ids["space"], "sport-0-1": ids["money"], "sport-0-2": "deleted"}
    eventually(lambda: latest(deployment) == expected)

    deployment.send("docs.inbound", documents(1, food=50))
    summary = run_now(worker, 140)
    assert {c["id"]: c["size"] for c in summary["clusters"]} == {
        3: 50, ids["sport"]: 38, ids["money"]: 31, ids["space"]: 21,
    }  # fmt: skip
    assert expected.items() <= latest(deployment).items()

    http = worker.http
    assert http.post("/v1/docs/place", json={"text": "garlic pasta"}).json()["cluster"] == 3
    assert http.get("/v1/docs/document", params={"id": "new"}).json()["text"] == changes[0]["text"]
    members = http.get("/v1/docs/members", params={"cluster": ids["space"], "limit": 2}).json()
    assert (len(members), members[0]["id"]) == (2, "new")
    for name in ("dendrogram.svg", "map.svg"):
        assert "#3" in "".join(ElementTree.fromstring(http.get(f"/v1/docs/{name}").text).itertext())
    [event] = deployment.read_json("docs.events")
    assert (event["event"], event["cluster"], event["size"]) == ("new", 3, 50)
    assert worker.metric("siftstream_periodic_events_total", lane="docs", event="new") == 1
    [placed] = [row for row in deployment.read_json("docs.assignments") if row["id"] == "new"]
    assert 0.25 < placed["fit"] <= 1

    def command(*words):
        return json_lines(siftstream("docs", *words, "--url", worker.url).stdout)

    assert [row["id"] for row in command("search", "fears", "--since", "2020-01-01")] == [
        "sport-0-1"
    ]
    assert command("search", "--where", "a=1", "--where", "b=2") == command("duplicates") == []
    assert {row["cluster"] for row in command("similar", "new", "--limit", "3")} == {ids["space"]}
    assert command("place", "xqz blorp")[0]["cluster"] is None
    assert http.get("/v1/docs/search", params={"cluster": ids["sport"]}).json()["total"] == 38
    assert http.get("/v1/docs/similar", params={"id": "sport-0-2"}).status_code == 404
    refused = http.post("/v1/docs/records", json=[changes[0], {"id": 2, "text": 5}])
    assert (refused.status_code, refused.json()["detail"]) == (400, "`text` must be a string")
    assert (
        json_lines(siftstream("docs", "result", "--run", "--url", worker.url).stdout)
        == summary["clusters"]
    )


def test_spam_becomes_campaigns_within_its_window(deployment):
    worker = deployment.start(*FLAGS, "--docs-campaign-items", "61")
    assert worker.http.get("/v1/docs/campaigns").json()["clusters"] == []
    generator = random.Random(0)

    def spam(template, count):
        return [
            {
                "text": variant(TEMPLATES[template], generator),
                "sender": f"+4477009001{template}{n % 3}",
                "verdict": "spam",
            }
            for n in range(count)
        ]

    others = [b"junk", *({"text": "Cheap watches", "verdict": v} for v in ("ham", "spam"))]
    deployment.send("sms.sample", [*spam(0, 40), *spam(1, 20), *others])
    summary = run_now(worker, 61, "campaigns")
    parcel, toll = summary["clusters"]
    assert (parcel["size"], toll["size"], summary["unmatched"]) == (40, 20, 1)
    assert "parcel" in parcel["sample"]
    assert parcel["senders"][0] == {"sender": "+447700900100", "messages": 14}

    deployment.send("sms.sample", spam(1, 30))
    eventually(lambda: latest(deployment, "campaigns").get("sms.sample/0/92") == toll["id"])
    summary = run_now(worker, 61, "campaigns")
    assert [(c["id"], c["size"]) for c in summary["clusters"]] == [
        (toll["id"], 50),
        (parcel["id"], 10),
    ]
    listed = json_lines(siftstream("docs", "campaigns", "--url", worker.url).stdout)
    assert listed == [campaign | {"trend": "new"} for campaign in summary["clusters"]]

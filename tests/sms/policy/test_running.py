"""Policy, customers, search, release and the audit, on two real workers."""

import json
import os
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from siftstream.formats import Format
from tests.sms.live.samples import HAM
from tests.support.deployment import Deployment, eventually, json_lines, siftstream

TOKENS = {
    "SIFTSTREAM_TOKEN": "root",
    "SIFTSTREAM_OPERATOR_TOKENS": "ana=ana-secret",
    "SIFTSTREAM_READER_TOKENS": "ben=ben-secret",
}
BEN = {"Authorization": "Bearer ben-secret"}


@pytest.fixture(scope="module")
def site(brokers, tmp_path_factory):
    with Deployment(brokers, f"t{uuid.uuid4().hex[:8]}.", tmp_path_factory.mktemp("site")) as site:
        flags = "--lanes", "sms", "--partitions", "2"
        for _ in range(2):
            worker = site.start(*flags, ready=False, environment=os.environ | TOKENS)
            worker.http.headers["Authorization"] = "Bearer ana-secret"
        for worker in site.workers:
            worker.wait_until_ready()
        yield site
        for worker in site.workers:
            print(worker.log())


def ask(worker, method, path, body=None, **query):
    """Waits out a partition's move between the workers."""

    def answered():
        answer = worker.http.request(method, f"/v1/{path}", json=body, params=query)
        return answer.status_code != 503 and answer

    answer = eventually(answered)
    assert answer.status_code == 200, answer.text
    return answer.json()


def command(site, *arguments):
    done = siftstream("sms", *arguments, "--url", site.workers[0].url, "--token", "ana-secret")
    return json_lines(done.stdout)


def classify(worker, **fields):
    return ask(worker, "POST", "sms/classify", {"text": HAM} | fields)


def add(site, **draft):
    """Returns once it is in force on both workers."""
    [entry] = ask(site.workers[0], "POST", "sms/policy", {"action": "block"} | draft)["entries"]
    eventually(lambda: ask(site.workers[1], "GET", "sms/policy", search=entry["id"])["found"])
    return entry["id"]


def find(site, count=None, **query):
    def found():
        return ask(site.workers[1], "GET", "sms/messages", **query)["messages"]

    if count:
        eventually(lambda: len(found()) >= count)
    return found()


def test_an_entry_is_previewed_named_counted_and_removed(site):
    first, second = site.workers
    texts = [f"Lunch photos at a.pics{n % 2}.example/x" for n in range(10)]
    site.send("sms.inbound", [{"text": text, "sender": "Pics"} for text in texts])
    allowed = add(site, action="allow", sender="Pics")
    find(site, 10, sender="pics")
    [preview] = command(site, "policy", "add", "block", "--domain", "pics0.example", "--preview")
    assert (preview["to_spam"], preview["to_ham"]) == (5, 0)
    assert {row["text"] for row in preview["examples"]} == {texts[0]}

    entry = add(site, domain="pics0.example", note="ticket 7")
    site.send("sms.inbound", [{"text": text, "sender": "Pics"} for text in texts], partition=1)
    assert {row["reason"] for row in find(site, 5, policy=entry)} == {"block_list"}
    assert classify(second, text=texts[0])["siftstream_policy"] == entry
    for worker in site.workers:
        eventually(
            lambda w=worker: ask(w, "GET", "sms/policy", search="ticket")["entries"][0]["hits"] == 6
        )
    [row] = command(site, "policy", "remove", entry)
    assert (row["domain"], row["by"]) == ("pics0.example", "ana")
    assert classify(first, text=texts[0], sender="Pics")["siftstream_policy"] == allowed


def test_a_feed_is_imported_and_replaced_and_spares_an_operators_entry(site, tmp_path):
    feed, kept = tmp_path / "phish.txt", add(site, action="allow", domain="d0.example")
    feed.write_text("".join(f"d{n}.example\n" for n in range(300)) + "junk\n")
    [report] = command(site, "policy", "import", feed)
    assert (report["imported"], report["had_an_entry"], report["skipped"]) == (299, 1, 1)
    feed.write_text("d1.example\n")
    assert command(site, "policy", "import", feed, "--replace")[0]["removed"] == 298
    decided = [classify(site.workers[0], text=f"d{n}.example/") for n in range(3)]
    assert [each.get("siftstream_reason") for each in decided] == ["allow_list", "block_list", None]
    assert decided[0]["siftstream_policy"] == kept


def test_a_campaigns_entry_carries_its_template(site):
    draft = {"action": "block", "campaign": 3}
    assert "no campaign" in site.workers[0].http.post("/v1/sms/policy", json=draft).text
    site.create_topic("docs.clusters", 1)
    sample = "Hello Ana, are we still meeting beside the old harbour crane tonight?"
    site.send("docs.clusters", [{"clusters": [{"id": 3, "sample": sample}]}], key=b"campaigns")
    entry = add(site, campaign=3)
    assert classify(site.workers[1], text=sample.replace("Ana", "Bo"))["siftstream_policy"] == entry


def test_a_rate_is_shared_by_the_workers(site):
    first, second = site.workers
    entry = add(site, sender="Flood", rate=3)
    assert not any("siftstream_policy" in classify(first, sender="Flood") for _ in range(3))
    question = {"text": HAM, "sender": "Flood"}
    eventually(lambda: ask(second, "POST", "sms/explain", question)["policy"] == entry, 50)


def test_stored_sender_lists_are_entries_and_each_is_removed_alone(site):
    worker = site.workers[0]
    for sender, blocked in (("+442079460001", True), ("02079460001", False)):
        fields = json.dumps({"sender": sender, "blocked": blocked, "time": time.time()})
        value = Format("sms-listing", 1).seal(fields.encode())
        site.send("siftstream.sms-senders.shared", [value], key=sender.encode())
    eventually(lambda: ask(worker, "GET", "sms/senders", search="+44 20 7946 0001")["found"] == 2)
    assert classify(worker, sender="+442079460001")["siftstream_reason"] == "allow_list"
    assert ask(worker, "DELETE", "sms/senders", sender="020 7946 0001")["deleted"] == [
        "02079460001"
    ]
    assert classify(worker, sender="02079460001")["siftstream_reason"] == "block_list"
    ask(worker, "POST", "sms/senders", {"sender": "HSBC", "list": "allow", "customer": "bank"})
    assert "siftstream_reason" in classify(worker, sender="HSBC", customer="bank")
    assert "siftstream_reason" not in classify(worker, sender="HSBC", customer="other")


def test_what_a_route_does_not_know_is_an_error(site):
    http = site.workers[0].http
    for answer, name in [
        (http.post("/v1/sms/policy", json={"action": "block", "domian": "a.example"}), "domian"),
        (http.post("/v1/sms/senders", json=[{"sender": "A", "list": "allow", "for": 1}]), "for"),
        (http.get("/v1/sms/messages?from=Bank"), "from"),
        (http.get("/v1/sms/messages?id=1&id=2"), "id"),
        (http.get("/v1/sms/messages?since=yesterday"), "since"),
        (http.get("/v1/dead-letters?why=crash"), "why"),
    ]:
        assert (answer.status_code, name in answer.json()["detail"]) == (422, True)
    assert http.get("/v1/sms/classify?text=Hi&network=23410").status_code == 200


def test_shadow_mode_delivers_marks_and_is_reported(site):
    first, second = site.workers
    add(site, sender="Shady")
    command(site, "customer", "trial", "--shadow", "on")
    eventually(lambda: "siftstream_shadow" in classify(second, customer="trial", sender="Warm"))
    records = [{"text": HAM, "sender": "Shady", "customer": name} for name in ("trial", "paying")]
    site.send("sms.inbound", records * 2)
    marked = find(site, 2, shadow="spam", customer="trial")
    assert {(row["topic"], row["verdict"]) for row in marked} == {("sms.ham", "ham")}

    def report():
        rows = ask(second, "GET", "sms/customers")["customers"]
        return {row["customer"]: (row["blocked"], row["would_block"]) for row in rows}

    eventually(lambda: report().items() >= {"trial": (0, 2), "paying": (2, 0)}.items())
    assert command(site, "customers", "--search", "PAY")[0]["messages"] == 2
    assert command(site, "shadow", "on") == [{"shadow": True}]
    assert classify(first, sender="Shady")["verdict"] == "ham"
    ask(first, "POST", "sms/shadow", {"shadow": False})
    eventually(lambda: classify(second, sender="Shady")["verdict"] == "spam")


def test_messages_are_found_by_every_field_and_in_pages(site):
    began = time.time()
    for partition in range(2):
        records = [{"id": f"{partition}-{n}", "text": HAM, "customer": "bulk"} for n in range(700)]
        site.send("sms.inbound", records, partition=partition)
    needle = {"id": 77, "sender": "020 7946 0555", "recipient": "+447700900555", "customer": "é"}
    site.send("sms.inbound", [needle | {"text": "Привет, see you\nat the Zoo"}])
    classify(site.workers[0], id="waited")
    assert find(site, 1, id="waited")[0]["topic"] == "sms.inline"
    for query in [
        {"id": "77"},
        {"sender": "+44 20 7946 0555"},
        {"recipient": "00447700900555", "since": "5m"},
        {"customer": "é", "verdict": "ham"},
        {"text": "привет"},
        {"text": "YOU AT THE ZOO"},
    ]:
        assert [row["id"] for row in find(site, 1, **query)] == ["77"]
    assert not find(site, id="77", until=began) and not find(site, id="77", since=time.time() + 1)
    find(site, 1, id="1-699")
    rows = command(site, "find", "--customer", "bulk", "--limit", "5000")
    assert len(rows) == len({row["id"] for row in rows}) == 1400
    assert [row["time"] for row in rows] == sorted((row["time"] for row in rows), reverse=True)


def test_no_route_and_no_guess_gives_a_code_away(site):
    worker, codes = site.workers[0], ["481920", "RKHTV"]
    add(site, sender="Steam")
    texts = [f"Your Steam Guard code is {code}" for code in codes]
    records = [
        {"text": t, "sender": s, "recipient": "+447700900777"}
        for t in texts
        for s in ("Steam", "S")
    ]
    site.send("sms.inbound", [*records, b'{"body": "Your code is\\nRKHTV"}'])
    rows = find(site, 4, text="steam guard")
    assert {row["verdict"] for row in rows} >= {"spam"}
    letters = eventually(lambda: ask(worker, "GET", "dead-letters")["newest"])
    for code in codes:
        assert not find(site, text=code) and not find(site, text=f"code is {code[0]}")
        guess = {"action": "block", "sender": "S", "pattern": f"code is {code[0]}"}
        assert ask(worker, "POST", "sms/policy/preview", guess)["to_spam"] == 0
    searches = [event["query"] for event in ask(worker, "GET", "audit")["events"]]
    verdicts = [
        [v["text"], v["recipient"], v["evidence"]] for v in ask(worker, "GET", "sms/verdicts")
    ]
    shown = json.dumps(
        [[row["text"] for row in rows], letters[0]["value"], searches, verdicts]
    ).upper()
    assert not any(secret in shown for secret in [*codes, "900777"])


def test_a_message_is_released_once_with_all_its_parts(site):
    add(site, sender="Held")
    parts = [{"text": HAM, "part": {"ref": 1, "index": n, "total": 2}} for n in (1, 2)]
    records = [each | {"id": "held", "sender": "Held"} for each in parts]
    records += [each | {"id": "another", "recipient": "Bo"} for each in records]
    site.send("sms.inbound", records, key=b"key", headers=[("trace", b"1")])
    places = [
        {n: row[n] for n in ("topic", "partition", "offset")} for row in find(site, 2, id="held")
    ]
    with ThreadPoolExecutor() as pool:
        asked = [(worker, "POST", "sms/release", p) for worker in site.workers for p in places]
        assert [each["parts"] for each in pool.map(lambda a: ask(*a), asked)] == [2] * 4
    assert command(site, "release", *places[0].values())[0]["already"]
    released = [m for m in site.read("sms.ham") if json.loads(m.value()).get("id") == "held"]
    assert [(m.key(), m.headers()) for m in released] == [(b"key", [("trace", b"1")])] * 2
    assert json.loads(released[0].value())["siftstream_reason"] == "release"
    assert all(row["released"] for row in find(site, id="held", verdict="spam"))
    ham = {"topic": "sms.ham", "partition": released[0].partition(), "offset": released[0].offset()}
    assert site.workers[0].http.post("/v1/sms/release", json=ham).status_code == 400


def test_the_audit_names_who_changed_or_searched_and_a_reader_changes_nothing(site):
    http, draft = site.workers[0].http, {"action": "block", "sender": "Audited"}
    assert http.post("/v1/sms/policy", json=draft, headers=BEN).status_code == 403
    assert http.post("/v1/sms/policy/preview", json=draft, headers=BEN).status_code == 200
    assert http.get("/v1/operator", headers=BEN).json() == {"name": "ben", "read_only": True}
    entry = add(site, sender="Audited")
    http.get("/v1/sms/messages?sender=Audited", headers=BEN)
    http.delete(f"/v1/sms/policy/{entry}", headers={"Authorization": "Bearer root"})
    events = ask(site.workers[1], "GET", "audit", search="audited")["events"]
    done = [(event["operator"], event["method"]) for event in events]
    assert done == [("admin", "DELETE"), ("ben", "GET"), ("ana", "POST")]
    page = ask(site.workers[1], "GET", "audit", search="audited", limit=2)
    assert (
        ask(site.workers[0], "GET", "audit", search="audited", cursor=page["next"])["events"]
        == events[2:]
    )
    assert "secret" not in json.dumps(site.read_json("audit"))

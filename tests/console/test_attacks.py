"""Simulated attacks on one worker, seen and stopped by HTTP, by command and in the console."""

import random
import uuid

import pytest
from playwright.sync_api import expect

from tests.console.browsing import card, expect_toast, press, visit
from tests.sms.incidents import traffic
from tests.support.deployment import Deployment, eventually, json_lines, siftstream

SCAM = "Your parcel is on hold. Pay the fee now at https://fee{n}.example/pay or see post.example"
SENDERS = [f"+447700900{n:03}" for n in range(45)]


@pytest.fixture(scope="module")
def site(brokers, tmp_path_factory):
    prefix, folder = f"t{uuid.uuid4().hex[:8]}.", tmp_path_factory.mktemp("attacks")
    with Deployment(brokers, prefix, folder) as deployment:
        deployment.start("--lanes", "sms,docs,graph", "--partitions", "1")
        yield deployment


@pytest.fixture
def worker(site):
    return site.workers[0]


def verdict_of(worker, message):
    return worker.http.post("/v1/sms/explain", json=message).json()["verdict"]


def incident_of(worker, kind, status):
    found = worker.http.get("/v1/sms/incidents", params={"kind": kind, "status": status})
    return next(iter(found.json()["incidents"]), None)


def without_time(messages):
    return [{name: m[name] for name in ("sender", "recipient", "text")} for m in messages]


def test_a_farm_is_seen_from_any_page_and_blocked_in_one_click(site, worker, console):
    farm = without_time(traffic.broadcast(random.Random(0), 400, 1, texts=traffic.CHAT[3:4]))
    site.send("sms.inbound", farm)
    page = console(worker.url)
    page.get_by_role("link", name="1 incident is open").click()
    expect(card(page, "Raised")).to_contain_text(farm[0]["sender"])
    assert worker.metric("siftstream_sms_open_incidents", kind="sim_farm") == 1
    assert verdict_of(worker, farm[0]) == "ham"

    press(page, "Dismiss")
    expect_toast(page, "dismissed")
    assert incident_of(worker, "sim_farm", "dismissed")
    press(page, "Undo")
    press(page, "Preview")
    expect(card(page, "Raised")).to_contain_text("400 would become spam")
    page.get_by_role("button", name="Block", exact=True).click()
    expect_toast(page, "blocked")
    assert verdict_of(worker, farm[0]) == "spam"
    assert verdict_of(worker, farm[0] | {"sender": "+447700900999"}) == "ham"
    assert worker.metric("siftstream_sms_open_incidents", kind="sim_farm") == 0


def test_a_standing_rule_blocks_inline_pumping_and_follows_it(worker):
    def pump(first):
        codes = without_time(traffic.codes(random.Random(0), 150, 1, to=traffic.in_order(first)))
        worker.http.post("/v1/sms/classify", json=codes).raise_for_status()
        eventually(lambda: verdict_of(worker, codes[0]) == "spam")
        return codes[0]

    siftstream("sms", "incident", "rule", "pumping", "--url", worker.url)
    pump(2348012340000)
    code = pump(2348055550000)
    listed = json_lines(
        siftstream("sms", "incidents", "--search", "+234", "--url", worker.url).stdout
    )
    assert [(i["status"], i["prefixes"]) for i in listed] == [
        ("blocked", ["+234801234", "+234805555"])
    ]
    assert "••••••" in listed[0]["examples"][0]
    assert worker.http.get("/v1/sms/policy", params={"search": "pumping"}).json()["found"] == 1
    assert verdict_of(worker, code | {"recipient": "+2348099990000"}) == "ham"


def test_a_campaign_and_a_ring_are_listed_whole_and_stopped(site, worker, console):
    genuine = {"sender": "Post", "text": "We delivered your parcel today. More at post.example"}
    worker.http.post("/v1/sms/senders", json={"sender": "Post", "list": "allow"})
    worker.http.post("/v1/sms/corrections", json={"text": SCAM.format(n=0), "label": "spam"})
    spam = [{"sender": sender, "text": SCAM.format(n=0)} for sender in SENDERS]
    site.send("sms.inbound", [genuine, *spam])

    def has_all(lane, name):
        worker.http.post(f"/v1/{lane}/run", params={"collection": name, "wait": True}, timeout=99)
        result = worker.http.get(f"/v1/{lane}/result", params={"collection": name}).json()
        return next((g for g in result.get("clusters", ()) if g["sender_count"] == 45), None)

    eventually(lambda: has_all("docs", "campaigns"))
    ring = eventually(lambda: has_all("graph", "rings"))
    page = console(worker.url)
    visit(page, "Campaigns")
    page.locator(".group", has_text="on hold").get_by_role("link", name="List or stop").click()
    members = card(page, "Links, numbers and senders")
    expect(members).to_contain_text("1 to 20 of 47")
    page.get_by_label("Search members").fill("07700 900044")
    expect(members.get_by_role("row")).to_have_count(2)

    press(page, "By its links and numbers")
    expect(page.locator(".notice", has_text="post.example")).to_contain_text("Post")
    press(page, "Block all but those")
    expect_toast(page, "Stopped with 1 entry")
    assert verdict_of(worker, {"text": "Photos at fee0.example"}) == "spam"
    assert verdict_of(worker, genuine) == "ham"

    stopped = siftstream("sms", "stop", "ring", ring["id"], "--by", "senders", "--url", worker.url)
    assert json_lines(stopped.stdout)[0]["entries"] == 45
    assert verdict_of(worker, {"sender": SENDERS[44], "text": "See you at seven"}) == "spam"

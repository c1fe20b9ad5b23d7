"""What an operator does in the console, from an empty deployment on."""

import re

from openapi_spec_validator import validate
from playwright.sync_api import expect

from siftstream.app.lanes import LANES
from siftstream.broker.ports import free_port
from siftstream.runtime import Forwarded
from siftstream.runtime.dead_letters import DeadLetter
from tests.console.browsing import card, expect_toast, press, tile, visit
from tests.console.samples import CHAT, SCAM
from tests.support.deployment import eventually

SMS_ONLY = ("--lanes", "sms", "--partitions", "1")
COMMANDS = {
    "Overview": "send sms.inbound",
    "Dead letters": "tail dead-letters",
    "Verdicts": "send sms.inbound",
    "Review": "send sms.inbound",
    "Corrections": "send sms.feedback",
    "Campaigns": "send sms.inbound",
    "Spam rings": "send sms.inbound",
    "Why spam": "send sms.inbound",
    "Documents": "send docs.inbound",
    "XML": "send xml.versions",
    "Graph": "send graph.edges",
    "Rules": "send rules.records",
}


def test_an_empty_deployment_says_what_to_run_and_describes_its_api(deployment, console):
    worker = deployment.start("--partitions", "1")
    page = console(worker.url)
    for title, command in COMMANDS.items():
        main = visit(page, title)
        expect(main.locator(".command")).to_contain_text(f"siftstream {command}")
        expect(main.locator(".command")).to_contain_text(" ".join(deployment.flags))
    for title in ("Incidents", "Policy", "Audit"):
        expect(visit(page, title)).to_contain_text("None yet")

    description = worker.http.get("/openapi.json").json()
    validate(description)
    paths = description["paths"]
    assert all(any(path.startswith(f"/v1/{lane}/") for path in paths) for lane in LANES)
    for path, operations in paths.items():
        for operation in operations.values():
            assert operation["description"], path
            assert bool(operation["security"]) == path.startswith("/v1/"), path
    assert {"gatewayUrl": []} in paths["/v1/sms"]["post"]["security"]
    assert list(paths["/v1/docs/map.svg"]["get"]["responses"]["200"]["content"]) == [
        "image/svg+xml"
    ]
    refusal = worker.http.get("/v1/dead-letters?limit=0")
    assert refusal.status_code == 422
    assert refusal.json()["detail"].startswith("`limit`: ")

    worker.stop()
    expect(page.get_by_role("alert")).to_contain_text("The worker does not answer")


def test_dead_letters_are_masked_counted_and_replayed(deployment, console):
    worker = deployment.start(*SMS_ONLY)
    deployment.send("sms.inbound", [b'{"text": "Your code is K48-2913'])
    deployment.send("sms.inbound", [{"body": "x" * 600}] * 1199 + [{"body": "x" * 3000}])
    # As left by a release with a fault that has since been mended.
    good = Forwarded("", b"+447700900123", b'{"text": "Code 482913"}', [], 1, "sms.inbound", 0, 0)
    key, value, headers = DeadLetter("sms", "sms.inbound", "crash", "at 482", good).encode(2**20)
    deployment.send("dead-letters", [value], key=key, headers=headers)
    deployment.send("dead-letters", [b"A stranger's 482913"])
    page = console(worker.url)
    expect(tile(page, "Dead letters")).to_have_text("1,203")
    visit(page, "Dead letters")
    causes, newest = card(page, "Causes"), card(page, "Newest")
    expect(causes.get_by_role("row", name="missing_field")).to_contain_text("1,200")
    causes.get_by_role("link", name="missing_field").click()
    expect(newest.locator("pre")).to_have_count(25)
    expect(newest.locator("pre").first).to_have_text('{"body": "' + "x" * 1990 + "…")
    for cause, shown in [
        ("not_json", "Your code is •••-••••"),
        ("crash", "Code ••••••"),
        ("not_a_letter", "A stranger's ••••••"),
    ]:
        causes.get_by_role("link", name=cause).click()
        expect(newest.locator("pre").first).to_contain_text(shown)
        answer = worker.http.get("/v1/dead-letters", params={"cause": cause}).json()
        [letter] = answer["newest"]
        said = f"{letter['key']} {letter['value']} {letter['detail']}"
        assert not any(digits in said for digits in ("482", "2913", "7700"))

    press(page, "Replay all")
    expect_toast(page, "Replayed: 1,202 letters.")
    assert [m["text"] for m in deployment.read_json("sms.ham", "sms.spam", at_least=1)] == [
        "Code 482913"
    ]
    expect(causes).to_contain_text("1,201 letters waiting")
    expect(causes.get_by_role("link")).to_have_text(["missing_field", "not_json"])

    page.on("dialog", lambda question: question.accept())
    causes.get_by_role("link", name="missing_field").click()
    press(newest.get_by_role("listitem").first, "Dismiss")
    expect(causes.get_by_role("row", name="missing_field")).to_contain_text("1,199")
    press(newest, "Dismiss these")
    expect(causes.get_by_role("link")).to_have_text(["not_json"])


def test_any_worker_shows_the_whole_deployment(deployment, console, monkeypatch):
    monkeypatch.setenv("SIFTSTREAM_TOKEN", "open-sesame")
    filtering = deployment.start(*SMS_ONLY, ready=False)
    keeping = deployment.start("--lanes", "xml", "--partitions", "1")
    filtering.wait_until_ready()
    deployment.send("sms.inbound", [{"text": SCAM}, *[{"text": CHAT}] * 3, b"?"])
    deployment.send("xml.versions", [{"id": "note.xml", "xml": "<note/>"}])
    assert keeping.http.get("/v1/overview").status_code == 401
    for worker in (filtering, keeping):
        page = console(worker.url, "open-sesame")
        expect(tile(page, "Spam ratio")).to_have_text("25%")
        expect(tile(page, "Dead letters")).to_have_text("1")
        expect(card(page, "Workers").get_by_text("ready", exact=True)).to_have_count(2)
        expect(visit(page, "Verdicts")).to_contain_text(SCAM)
        expect(visit(page, "XML")).to_contain_text("note.xml")
        expect(visit(page, "Graph")).to_contain_text("No worker runs the graph lane")
    visit(page, "Overview")
    filtering.stop()
    expect(card(page, "Lanes").get_by_role("row", name="SMS")).to_contain_text("no worker")
    deployment.send("sms.inbound", [{"text": CHAT}] * 2000)
    expect(page.get_by_role("main")).to_contain_text(
        re.compile(r"No worker runs the sms lane, and 2,0\d\d")
    )
    expect(page.locator(".health")).to_have_text("1 concern")
    press(visit(page, "Dead letters"), "Replay all")
    expect_toast(page, "Still waiting")
    visit(page, "Overview")

    # It works, but tells the others an address where nothing listens.
    address = f"127.0.0.1:{filtering.port}"
    deployment.start(*SMS_ONLY, "--advertise", address)
    expect(card(page, "Workers").get_by_role("row", name=address)).to_contain_text(
        "does not answer"
    )
    expect(card(page, "Lanes").get_by_role("row", name="SMS")).to_contain_text("ready on 0 of 1")


def test_the_overview_outlives_kafka(deployment, console):
    worker = deployment.start(
        "--lanes", "xml", "--brokers", f"127.0.0.1:{free_port()}", ready=False
    )
    eventually(lambda: "Kafka is unreachable" in worker.readiness()["problems"].values())
    page = console(worker.url)
    expect(page.get_by_role("alert")).to_contain_text("Kafka is unreachable")
    expect(card(page, "Workers")).to_contain_text("not ready")
    expect(tile(page, "Lag")).to_have_text("–")

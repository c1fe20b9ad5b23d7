"""Every page of a deployment with traffic, some of which is hostile."""

import itertools
import re
import uuid
from pathlib import Path

import pytest
from playwright.sync_api import expect

from siftstream.app.lanes import LANES
from tests.console.browsing import card, expect_picture, expect_toast, press, tile, visit
from tests.support.deployment import Deployment, eventually

HOSTILE = "\"'><img src=x onerror=alert()><script>alert()</script>&amp;#?/%"
SCAM = f"URGENT! You have WON a cash prize. Claim now at https://win-big.example/claim {HOSTILE}"
RUNS = {
    "docs": ("default", "campaigns"),
    "graph": ("default", "rings"),
    "rules": ("default", "why-spam"),
}
HOSTILE_RECORDS = {
    "sms.inbound": [
        *({"text": SCAM, "sender": f"<i>{name}</i>", "recipient": HOSTILE} for name in "abcdef"),
        {"text": "See you at lunch", "sender": {"onclick": "alert()"}},
        {"body": HOSTILE},
    ],
    "docs.inbound": [{"id": HOSTILE, "text": f"The striker scored a late goal {HOSTILE}"}],
    "graph.edges": [{"source": HOSTILE, "target": f"leaf-{n}"} for n in range(30)],
    "rules.records": [{"attributes": {HOSTILE: HOSTILE}, "decision": HOSTILE}] * 200,
    "xml.versions": [
        {"collection": HOSTILE, "id": HOSTILE, "xml": xml}
        for xml in (
            '<svg xmlns="http://www.w3.org/2000/svg" onload="alert()"><g>one red kite</g></svg>',
            '<svg xmlns="http://www.w3.org/2000/svg" onload="alert()"><g>one blue kite</g>'
            "<script>alert()</script></svg>",
        )
    ],
}


@pytest.fixture(scope="module")
def busy(brokers, tmp_path_factory):
    prefix, folder = f"t{uuid.uuid4().hex[:8]}.", tmp_path_factory.mktemp("console")
    with Deployment(brokers, prefix, folder) as deployment:
        worker = deployment.start("--partitions", "1")
        for lane in LANES:
            records = list(itertools.chain(*itertools.islice(LANES[lane].streaming().demo(0), 4)))
            deployment.send(records[0][0].name, [value for _, _, value in records])
        for topic, values in HOSTILE_RECORDS.items():
            deployment.send(topic, values)
        for lane, collections in RUNS.items():
            for collection in collections:
                eventually(lambda: _is_settled(worker, lane, collection), 240)  # noqa: B023
        yield worker


def _is_settled(worker, lane, collection):
    status = worker.http.get(f"/v1/{lane}/status", params={"collection": collection}).json()
    assert not status.get("error")
    if status.get("changed"):
        worker.http.post(f"/v1/{lane}/run", params={"collection": collection, "wait": True})
    return status.get("run") and not status["changed"]


@pytest.fixture
def page(console, busy):
    return console(busy.url)


def expect_as_text(place, words=HOSTILE):
    expect(place).to_contain_text(words)
    assert place.locator("script, i, img[src=x], [onclick], [onerror], [onload]").count() == 0


def test_overview_adds_up_the_traffic(page, busy):
    spam = busy.metric("siftstream_sms_verdicts_total", verdict="spam")
    share = spam / busy.metric("siftstream_sms_verdicts_total")
    overview = busy.http.get("/v1/overview").json()
    assert overview["sms"]["spam_ratio"] == pytest.approx(share, abs=0.001)
    for name, lane in overview["lanes"].items():
        records = sum(lane["rates"]) * overview["step_seconds"]
        assert records == pytest.approx(busy.metric("siftstream_records_total", lane=name), abs=1)
    expect(tile(page, "Spam ratio")).to_have_text(f"{round(100 * share, 1):g}%")
    expect(tile(page, "Dead letters")).to_have_text("1")
    expect(page.get_by_role("img", name="Ham and spam a second")).to_be_visible()
    graph = card(page, "Lanes").get_by_role("row", name="Graph")
    expect(graph.get_by_role("cell").last).to_have_text(re.compile("ago|just now"))


def test_verdicts_show_evidence_and_hide_codes(page):
    main = visit(page, "Verdicts")
    scam = page.locator(".verdict", has_text="<i>a</i>")
    expect_as_text(scam, SCAM)
    expect(scam.locator(".chip").first).to_contain_text("+")
    main.get_by_role("link", name="Ham", exact=True).click()
    expect(page.locator(".verdict .badge.spam")).to_have_count(0)
    expect_as_text(main, "verification code is ••••••")
    assert not re.search(r"\d{4}", " ".join(page.locator(".message").all_inner_texts()))
    origins = " ".join(main.locator(".meta").all_inner_texts())
    assert set(re.findall(r"\bto [+\d]*(.)", origins)) == {"•"}
    page.get_by_label("Message").fill(SCAM)
    press(page, "Judge")
    expect(page.locator(".outcome .badge")).to_have_text("spam")
    expect_as_text(page.locator(".weights"), "link")


def test_campaigns_rings_and_their_rules(page):
    main = visit(page, "Campaigns")
    expect_as_text(page.locator(".group", has_text="6 messages").filter(has_text=SCAM), "<i>a</i>")
    expect(main).to_contain_text("unpaid toll")
    visit(page, "Spam rings")
    expect_as_text(page.locator(".group", has_text="win-big.example"), "<i>a</i>")
    expect_picture(page, "picture.svg")
    visit(page, "Why spam")
    expect(main.get_by_role("row").last).to_contain_text(re.compile(r"otherwise\s*ham"))


def test_documents(page):
    main = visit(page, "Documents")
    expect_picture(page, "dendrogram.svg")
    main.get_by_role("link", name="Map").click()
    expect_picture(page, "map.svg")
    for text, shown in ("The chef baked bread with garlic", "recipe"), ("The striker won", HOSTILE):
        page.get_by_label("Try a text").fill(text)
        press(page, "Place")
        expect_as_text(card(page, "Cluster"), shown)
    card(page, "Cluster").get_by_role("link", name=HOSTILE).last.click()
    expect_as_text(card(page, "Document").locator(".prose"))


def test_xml_families_history_and_diff(page):
    main = visit(page, "XML")
    card(page, "Families").get_by_role("link", name="<feed>").click()
    expect(card(page, "Documents")).to_contain_text("feeds/aldermoor.atom")
    page.get_by_label("Collection").select_option(HOSTILE)
    card(page, "Documents").get_by_role("link", name=HOSTILE).click()
    expect(main.locator("del")).to_contain_text("red")
    expect(main.locator("ins").first).to_contain_text("blue")
    expect_as_text(card(page, "Version 2"), "<script>alert()</script>")
    card(page, "History").get_by_role("link", name="v1").click()
    first = HOSTILE_RECORDS["xml.versions"][0]["xml"]
    expect_as_text(card(page, "Version 1"), first)
    with page.expect_download() as download:
        main.get_by_role("link", name="Download").click()
    assert Path(download.value.path()).read_text() == first
    assert download.value.suggested_filename.endswith("-v1.xml")
    page.goto("/#/xml?id=unknown")
    expect(main).to_contain_text("There is no such document")
    page.goto("/#/xml?show=changes")
    expect(card(page, "Recent changes").locator(".change").first).to_be_visible()


def test_graph(page, busy):
    main = visit(page, "Graph")
    expect_picture(page, "picture.svg")
    page.get_by_label("Find a node").fill(HOSTILE[:20].upper())
    card(page, "Clusters").get_by_role("link", name=HOSTILE).click()
    expect_as_text(card(page, "Members").locator("mark"))
    expect_as_text(card(page, "Members"))
    expect(card(page, "Members")).to_contain_text("31 nodes")
    run = busy.http.get("/v1/graph/result").json()["run"]
    press(page, "Run now")
    expect_toast(page, "The run is done")
    expect(main).to_contain_text(f"Run {run + 1},")
    page.goto("/v1/graph/picture.svg")
    expect_as_text(page.locator("svg"))


def test_rules_and_dead_letters(page):
    main = visit(page, "Rules")
    expect(main.get_by_role("row", name="rejected")).to_contain_text("network = Cedar")
    expect_as_text(main.get_by_role("table"))
    visit(page, "Dead letters")
    expect_as_text(card(page, "Newest"), "<script>alert()</script>")


def test_no_page_is_wider_than_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    visit(page, "Documents")
    card(page, "Clusters").locator(".choice").first.click()
    expect(card(page, "Cluster")).to_be_in_viewport()
    for link in page.get_by_role("navigation").get_by_role("link").all():
        link.click()
        expect(link).to_have_attribute("aria-current", "page")
        expect(page.locator(".card").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, page.url

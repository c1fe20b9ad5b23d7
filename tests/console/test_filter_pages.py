"""Teaching the filter, setting its policy and finding its messages, on one worker."""

import uuid
from importlib.resources import files

import pytest
from playwright.sync_api import expect

from tests.console.browsing import card, expect_toast, press, tile, visit
from tests.console.samples import CHAT, SCAM
from tests.support.deployment import Deployment, eventually

TOKEN = "open-sesame"


@pytest.fixture(scope="module")
def site(brokers, tmp_path_factory):
    prefix, folder = f"t{uuid.uuid4().hex[:8]}.", tmp_path_factory.mktemp("filter")
    with Deployment(brokers, prefix, folder) as deployment:
        worker = deployment.start("--lanes", "sms", "--partitions", "1", "--token", TOKEN)
        worker.http.headers["Authorization"] = f"Bearer {TOKEN}"
        yield deployment


@pytest.fixture
def worker(site):
    """It has no corrections and no policy when a test begins."""
    [worker] = site.workers
    yield worker
    for path, field in ("corrections", "corrections"), ("policy", "entries"):
        for row in worker.http.get(f"/v1/sms/{path}").json()[field]:
            worker.http.delete(f"/v1/sms/{path}/{row['id']}").raise_for_status()


@pytest.fixture
def page(console, worker):
    page = console(worker.url, TOKEN)
    page.on("dialog", lambda question: question.accept())
    return page


def verdict_of(worker, text, **fields):
    return worker.http.post("/v1/sms/explain", json={"text": text, **fields}).json()["verdict"]


def undo(page, words):
    press(page.get_by_role("status"), "Undo")
    expect_toast(page, words)


def test_undo_brings_back_the_earlier_correction(site, worker, page):
    site.send("sms.inbound", [{"text": SCAM}])
    visit(page, "Verdicts")
    page.get_by_label("Message").press_sequentially("Half a th")
    rows = page.locator(".verdict", has_text=SCAM)
    expect(rows).to_have_count(1)
    page.keyboard.type("ought")
    expect(page.get_by_label("Message")).to_have_value("Half a thought")
    press(rows, "Not spam")
    expect_toast(page, "counts as ham")

    # While the pointer is on a row, a new verdict must not push another row under it.
    with page.expect_response(lambda it: "/verdicts" in it.url and it.text().count(SCAM) == 2):
        site.send("sms.inbound", [{"text": SCAM}])
    assert rows.count() == 1
    page.mouse.move(0, 0)
    expect(rows).to_have_count(2)
    press(rows.first, "Mark as spam")
    expect_toast(page, "counts as spam")
    undo(page, "The earlier correction is back")
    assert verdict_of(worker, SCAM) == "ham"
    page.reload()
    expect(rows.last).to_contain_text("taught as ham")
    press(rows.last, "Withdraw")
    expect(rows.first).not_to_contain_text("taught")
    assert verdict_of(worker, SCAM) == "spam"


def test_only_the_text_that_was_judged_can_be_taught(worker, page):
    visit(page, "Verdicts")
    page.get_by_label("Message").fill(CHAT)
    press(page, "Judge")
    expect(page.locator(".outcome")).to_contain_text("blocked from")
    page.get_by_label("Message").fill("Back by six")
    expect(page.locator(".outcome")).to_have_count(0)
    press(page, "Judge")
    press(page, "Teach as spam")
    expect_toast(page, "Corrected")
    stored = worker.http.get("/v1/sms/corrections").json()["corrections"]
    assert [each["text"] for each in stored] == ["Back by six"]


def test_a_double_click_withdraws_one_of_many_corrections(worker, page):
    texts = [f"Meet me at the {one}{other} gate" for one in "abcdef" for other in "abcdefghij"]
    worker.http.post("/v1/sms/corrections", json=[{"text": t, "label": "ham"} for t in texts])
    visit(page, "Corrections")
    taught = card(page, "Taught")
    taught.get_by_role("button", name="Withdraw").first.hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(taught).to_contain_text("59 corrections")
    assert page.evaluate("document.activeElement.matches('.card, .card *')")
    undo(page, "Undone")
    expect(taught).to_contain_text("60 corrections")
    taught.get_by_role("link", name="Next").click()
    expect(taught).to_contain_text(texts[0])
    page.get_by_label("Search").press_sequentially("THE CD")
    expect(taught.locator(".message")).to_have_text(["Meet me at the cd gate"])


def test_a_model_is_restored(site, page):
    site.run("sms", "publish", files("siftstream.sms.engine") / "data/starter.model")
    visit(page, "Corrections")
    default = card(page, "Models").get_by_role("listitem").filter(has_text="started with")
    press(default, "Restore")
    expect(default).to_contain_text("in use")


def test_policy_is_previewed_searched_and_outranks_a_correction(site, worker, page):
    site.send("sms.inbound", [{"text": CHAT, "sender": "+442079460001"}])
    visit(page, "Verdicts").get_by_role("link", name="+442079460001").click()
    press(page, "Preview")
    expect(page.locator(".preview")).to_contain_text("1 would become spam")
    press(page, "Add")
    expect_toast(page, "in force")
    page.get_by_label("Sender", exact=True).fill("evri-slots.com")
    press(page, "Add")
    expect(page.locator("#toast .bad")).to_contain_text("domain")
    page.get_by_label("Sender", exact=True).fill("")
    page.get_by_label("Link domain").fill("evri-slots.com")
    press(page, "Add")
    entries = card(page, "Entries").get_by_role("listitem")
    expect(entries).to_have_count(2)
    page.get_by_label("Search").fill("+44 20 7946 0001")
    expect(entries).to_have_count(1)
    press(entries, "Remove")
    expect(entries).to_have_count(0)
    undo(page, "Undone")

    site.send("sms.inbound", [{"text": "Lunch is on me", "sender": "+442079460001"}])
    visit(page, "Verdicts")
    press(page.locator(".verdict", has_text="Lunch is on me"), "Not spam")
    expect_toast(page, "a policy entry still blocks")


def test_a_message_is_found_and_released_on_the_record(site, page):
    site.send("sms.inbound", [{"id": "lost-1", "text": f"{SCAM} today", "customer": "acme"}])
    eventually(lambda: any(m.get("id") == "lost-1" for m in site.read_json("sms.spam")))
    visit(page, "Find a message")
    page.get_by_label("Since").fill("whenever")
    press(page, "Find")
    expect(page.get_by_role("main")).to_contain_text("ISO 8601")
    page.get_by_label("Since").fill("")
    page.get_by_label("Id", exact=True).fill("lost-1")
    press(page, "Find")
    press(card(page, "Found"), "Release")
    expect(card(page, "Found")).to_contain_text("released")
    assert [m["customer"] for m in site.read_json("sms.ham") if m.get("id") == "lost-1"] == ["acme"]
    expect(visit(page, "Audit")).to_contain_text("admin POST /v1/sms/release")

    visit(page, "Customers").get_by_role("link", name="acme").click()
    expect(card(page, "Terms").get_by_label("Customer")).to_have_value("acme")
    page.get_by_label("Mode").select_option("shadow")
    press(page, "Save")
    expect(page.get_by_role("row", name="acme")).to_contain_text("shadow")


def test_questions_are_answered_at_a_key_press(site, worker, page):
    texts = ["The ferry leaves at noon", "Cheap loans, no checks", "Your table is booked"]
    site.send("sms.inbound", [{"text": text} for text in texts])
    eventually(lambda: len(worker.http.get("/v1/sms/review").json()["messages"]) >= 3)
    question, answers = visit(page, "Review").locator("blockquote"), {}
    for key, label in ("k", None), ("g", "ham"), ("s", "spam"):
        answers[asked := question.inner_text()] = label
        page.keyboard.press(key)
        expect(question.filter(has_text=asked)).to_have_count(0)
    expect(tile(page, "Answers")).to_have_text("2")
    stored = worker.http.get("/v1/sms/corrections").json()["corrections"]
    assert {it["text"]: it["label"] for it in stored} == {t: it for t, it in answers.items() if it}


def test_logging_out_makes_the_browser_forget_the_token(browser, worker):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(worker.url.replace("//", f"//anyone:{TOKEN}@"))
        expect(page.locator(".login")).to_contain_text("admin")
        with page.expect_response(lambda it: it.url == f"{worker.url}/") as answer:
            press(page, "Log out")
        assert answer.value.status == 401
    refusal = worker.http.get("/", headers={"Authorization": "", "Accept": "text/html"})
    assert refusal.text.startswith("To open the console")


def test_a_changed_token_is_named_as_the_trouble(page):
    visit(page, "Policy")
    page.route("**/v1/**", lambda route: route.fulfill(status=401))
    expect(page.get_by_role("alert")).to_contain_text("no longer accepts your token. Log in again")

from playwright.sync_api import expect

from tests.console.browsing import card, expect_toast, press, visit
from tests.docs.samples import documents
from tests.docs.test_agent import FLAGS, run_now

MARKUP = "<img src=x onerror=alert()>"
STORY = f"A rocket put the Zephyr telescope into orbit round a distant planet {MARKUP}"


def dated(day, records):
    return [record | {"time": f"2026-03-{day:02}"} for record in records]


def test_new_topics_are_marked_and_documents_are_found(deployment, console):
    worker = deployment.start(*FLAGS)
    copies = [{"id": name, "text": STORY, "desk": name} for name in ("wire", "reprint")]
    deployment.send("docs.inbound", dated(1, documents(sport=60, money=60, space=60) + copies))
    run_now(worker, 182)
    deployment.send("docs.inbound", dated(25, documents(1, food=15, money=60)))
    run_now(worker, 257)
    page = console(worker.url)
    visit(page, "Documents")
    topics, found, opened = (card(page, it) for it in ("Clusters", "Find documents", "Document"))
    expect(topics.locator(".badge")).to_have_text(["surging", "new"])
    topics.get_by_role("link").last.click()
    expect(card(page, "Cluster")).to_contain_text("15 in the last 4 d")
    expect(card(page, "Cluster").locator("svg.bars rect")).to_have_count(24)

    for text, answer in ("xqz blorp", "fits no cluster (fit 0%)"), ("garlic sauce", "#3 (fit "):
        page.get_by_label("Try a text").fill(text)
        press(page, "Place")
        expect_toast(page, answer)

    page.get_by_label("Words").fill("zephyr rockets")
    expect(found).to_contain_text("2 documents")
    page.get_by_label("Field, as name=value").fill("desk=wire")
    expect(found.locator("li a")).to_have_text(["wire"])
    expect(found).to_contain_text(MARKUP)
    found.get_by_role("link", name="wire").click()
    expect(opened.get_by_role("heading", level=3)).to_have_text(
        ["1 near duplicate", "Most like this one"]
    )
    found.get_by_role("link", name="Near duplicates").click()
    expect(found.locator("li a")).to_have_count(2)
    expect(found).to_contain_text("1 group")

"""Pages that stay open while collections come, go and move, and while Kafka is away."""

import signal

import psutil
from playwright.sync_api import expect

from siftstream.broker.embedded import EmbeddedKafka
from tests.console.browsing import card, expect_toast, press, visit
from tests.support.deployment import Deployment, eventually

ONE_FAMILY_EACH = [{"id": f"Doc-{n}", "xml": f"<root{n}/>"} for n in range(122)]


def versions(document, *texts, **fields):
    return [{"id": document, "xml": f"<note>{text}</note>", **fields} for text in texts]


def test_a_page_keeps_its_collection_and_never_shows_another_ones_content(deployment, console):
    lanes = ("--lanes", "xml,rules", "--partitions", "1")
    first = deployment.start(*lanes)
    deployment.send("xml.versions", [{"collection": "m"} | it for it in ONE_FAMILY_EACH])
    page = console(first.url)
    main = visit(page, "XML")
    expect(card(page, "Families")).to_contain_text("1 to 100 of 122")
    deployment.send("xml.versions", versions("n", "one", "two", collection="a"))
    expect(page.get_by_role("option")).to_have_count(2)
    page.reload()
    expect(page.get_by_label("Collection")).to_have_value("m")

    card(page, "Families").get_by_role("link", name="Next").click()
    expect(card(page, "Families")).to_contain_text("101 to 122")
    expect(page.locator(".outdated")).to_have_count(0)
    family = card(page, "Families").locator(".choice").nth(10)
    number = family.locator("code").inner_text()[len("<root") : -1]
    family.click()
    expect(card(page, "Documents").get_by_role("link")).to_have_text([f"Doc-{number}"])
    page.get_by_label("Search ids").fill("dOC-12")
    expect(card(page, "Documents").get_by_role("link")).to_have_text(
        ["Doc-12", "Doc-120", "Doc-121"]
    )
    page.goto("/#/xml?collection=m&at=far")
    expect(main).to_contain_text("This address leads nowhere")

    page.goto("/#/xml?collection=a&id=n")
    expect(main.locator("ins")).to_have_text("two")
    again = [{"id": "n", "deleted": True}, *versions("n", "three", "four")]
    deployment.send(
        "xml.versions", [{"collection": "a"} | it for it in [ONE_FAMILY_EACH[0], *again]]
    )
    expect(main.locator("ins")).to_have_text("four")

    # The collection changes owner under the open page.
    second = deployment.start(*lanes)
    page = console(second.url)
    page.goto("/#/xml?collection=a&id=n")
    main = page.get_by_role("main")
    expect(main.locator("ins")).to_have_text("four")
    first.stop(signal.SIGKILL)
    deployment.send("xml.versions", versions("n", "five", collection="a"))
    expect(card(page, "History")).to_contain_text("v3")
    expect(main.locator("ins")).to_have_text("four")
    expect(page.get_by_role("alert")).to_be_empty()

    visit(page, "XML")
    page.once("dialog", lambda question: question.accept())
    press(page, "Drop")
    expect_toast(page, "“a” is dropped")
    expect(main).to_contain_text("No XML documents yet")

    rows = [{"attributes": {"size": n}, "decision": "big" if n > 9 else "small"} for n in range(20)]
    deployment.send("rules.records", [row | {"collection": name} for name in "xy" for row in rows])
    visit(page, "Rules")
    expect(page.get_by_label("Collection")).to_have_value("x")
    expect(main).to_contain_text("big")
    second.stop()
    page.get_by_label("Collection").select_option("y")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(main).not_to_contain_text("big")


def test_every_open_page_reports_an_outage_and_recovers(console, tmp_path):
    with (
        EmbeddedKafka(tmp_path / "kafka") as kafka,
        Deployment(kafka.address, "", tmp_path) as site,
    ):
        worker = site.start("--partitions", "1")
        first = console(worker.url)
        links = first.get_by_role("navigation").get_by_role("link")
        expect(links.first).to_be_visible()
        pages = [first.context.new_page() for _ in range(links.count())]
        for page, link in zip(pages, links.all(), strict=True):
            page.goto(f"/{link.get_attribute('href')}")
            expect(page.locator(".loading")).to_have_count(0)
        [broker] = [
            it for it in psutil.Process().children() if str(tmp_path) in " ".join(it.cmdline())
        ]
        broker.suspend()
        try:
            for page in pages:
                expect(page.get_by_role("alert")).to_contain_text("Trying again")
        finally:
            broker.resume()
        eventually(lambda: worker.readiness()["ready"])
        for page in pages:
            expect(page.get_by_role("alert")).to_be_empty()

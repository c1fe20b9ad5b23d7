"""Finds things on a page as an operator would: by their words."""

from playwright.sync_api import expect


def visit(page, title):
    page.get_by_role("navigation").get_by_role("link", name=title).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(title)
    return page.get_by_role("main")


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title, exact=True, level=2))


def tile(page, label):
    return page.locator(".tile", has=page.get_by_text(label, exact=True)).locator("strong")


def press(place, label):
    place.get_by_role("button", name=label).click()


def expect_toast(page, words):
    expect(page.get_by_role("status")).to_contain_text(words)


def expect_picture(page, name):
    page.wait_for_function(
        "name => [...document.images].some((it) => it.src.includes(name) && it.naturalWidth)",
        arg=name,
    )

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Names that are not loopback's, for which a browser sends no Sec-Fetch headers.
    "--host-resolver-rules=MAP *.test 127.0.0.1",
    "--no-proxy-server",
]
# No speed target; it only ends a hang.
_PATIENCE_MS = 60_000


# Playwright holds the thread's event loop, which later tests need back.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "the console's tests need Chromium on the PATH"
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_FLAGS)


@pytest.fixture
def console(browser):
    """Opens a worker's console. A script error, a breach of its policy or an outside load fails."""
    contexts, faults = [], []

    def open_console(url, token=None):
        login = token and {"username": "operator", "password": token}
        contexts.append(browser.new_context(base_url=url, http_credentials=login))
        contexts[-1].set_default_timeout(_PATIENCE_MS)
        contexts[-1].on("weberror", lambda it: faults.append(it.error.stack))
        page = contexts[-1].new_page()
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda it: it.url.startswith(url) or faults.append(it.url))
        page.goto("/")
        return page

    yield open_console
    for context in contexts:
        context.close()
    assert faults == []

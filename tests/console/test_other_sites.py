"""Another site, open in the browser in which the operator has the console."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import Error, expect

from tests.console.browsing import tile

READ = """url => fetch(url, {credentials: "include"}).then((it) => it.text(), () => null)"""
POST = """([url, body, mode]) => {
    const headers = {"Content-Type": mode === "cors" ? "application/json" : "text/plain"};
    return fetch(url, {method: "POST", credentials: "include", mode, headers, body})
        .then((it) => it.ok, () => false);
}"""
EMBED = """([tag, src]) => new Promise((done) => document.body.append(Object.assign(
    document.createElement(tag), {src, onload: () => done(true), onerror: () => done(false)})))"""
SUBMIT = """action => document.body.appendChild(
    Object.assign(document.createElement("form"), {action, method: "post"})).submit()"""
CHANGES = [
    ("/v1/sms", '{"text": "Sent by a page"}'),
    ("/v1/sms/senders", '{"sender": "intruder", "list": "allow"}'),
    ("/v1/sms/corrections", '{"text": "Sent by a page", "label": "ham"}'),
    ("/v1/dead-letters/replay", ""),
]


class _BlankPage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<!doctype html><body>Another site")


@pytest.fixture
def other_port():
    with ThreadingHTTPServer(("127.0.0.1", 0), _BlankPage) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.mark.parametrize(("host", "token"), [("127.0.0.1", ""), ("console.test", "open-sesame")])
def test_it_can_neither_read_nor_change(deployment, console, other_port, monkeypatch, host, token):
    monkeypatch.setenv("SIFTSTREAM_TOKEN", token)
    worker = deployment.start("--lanes", "sms", "--partitions", "1")
    deployment.send("sms.inbound", [b"?"])
    url = f"http://{host}:{worker.port}"
    own = console(url, token or None)
    expect(tile(own, "Dead letters")).to_have_text("1")

    def state():
        paths = ("/v1/sms/senders", "/v1/sms/corrections", "/v1/dead-letters")
        return [own.evaluate(READ, path) for path in paths]

    before, other = state(), own.context.new_page()
    # The same host at another port is the nearest that another origin can be.
    for site in (f"http://{host}:{other_port}", f"http://other.test:{other_port}"):
        other.goto(site)
        for path in ("/", "/v1/overview", "/v1/sms/verdicts", "/v1/dead-letters", "/metrics"):
            assert other.evaluate(READ, url + path) is None
        for path, body in CHANGES:
            for mode in ("cors", "no-cors"):
                assert not other.evaluate(POST, [url + path, body, mode])
        for path in ("/console/logo.svg", "/v1/sms?text=Sent+by+a+picture"):
            assert not other.evaluate(EMBED, ["img", url + path])
        other.evaluate(EMBED, ["iframe", url])
        assert other.frames[-1].url.startswith("chrome-error:")
        with other.expect_navigation() as answer:
            other.evaluate(SUBMIT, f"{url}/v1/dead-letters/replay")
        assert answer.value.status == 403
    # A site that points its own name at the worker has the console's origin, but not its login.
    stranger = own.context.browser.new_page()
    try:
        status = stranger.goto(f"http://rebound.test:{worker.port}/v1/overview").status
    except Error as error:
        status = 401 if "AUTH_CREDENTIALS" in error.message else None
    stranger.close()
    assert status == (401 if token else 403)
    assert state() == before

    # The same requests from the console's own page do all that was refused above.
    assert own.evaluate(EMBED, ["img", "/console/logo.svg"])
    assert all(own.evaluate(POST, [path, body, "cors"]) for path, body in CHANGES)
    assert all(now != then for now, then in zip(state(), before, strict=True))
    verdicts = deployment.read_json("sms.ham", "sms.spam", at_least=1)
    assert [verdict["text"] for verdict in verdicts] == ["Sent by a page"]

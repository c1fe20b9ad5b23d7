"""What the trials with real gateways share: their processes, their traffic and its receipts."""

import os
import re
import signal
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from siftstream.broker.ports import is_listening
from tests.sms.live.samples import HAM, SPAM
from tests.support.deployment import ROOT, eventually

TOKEN, GATEWAY_TOKEN = "operator-token", "gateway-token"
# Model-written. By recipient: the text, its number of parts, and its label.
TRAFFIC = {
    "447700900101": (HAM, 1, "ham"),
    "447700900102": (SPAM, 1, "spam"),
    "447700900103": ("We leave at nine, so bring your boots and a warm coat. " * 6, 3, "ham"),
    "447700900104": ("I hope that the garden is doing well this spring. " * 4 + SPAM, 2, "spam"),
    "447700900105": ("Привет! Увидимся за обедом, я немного опаздываю", 1, "ham"),
    "447700900106": ("Вы выиграли приз, позвоните нам и заберите его сегодня. " * 2, 2, "spam"),
}


def teach(worker):
    """Corrections match only if the text was decoded and joined, and hold under any model."""
    corrections = [{"text": text, "label": label} for text, _, label in TRAFFIC.values()]
    worker.http.post("/v1/sms/corrections", json=corrections).raise_for_status()


def check_outcome(centre, deployment, customer):
    def recorded():
        rows = [r for r in deployment.read_json("sms.inline") if r.get("customer") == customer]
        return len(rows) >= len(TRAFFIC) and rows

    assert sorted((r["recipient"], r["text"], r["verdict"]) for r in eventually(recorded)) == [
        (recipient, text, label) for recipient, (text, _, label) in TRAFFIC.items()
    ]
    for recipient, (_, parts, label) in TRAFFIC.items():
        arrived = len(centre.contents(recipient))
        assert arrived == parts if label == "ham" else arrived < parts


def recipe(beginning, worker):
    """The manual's block or URL that begins so, with this worker's port and token."""
    manual = (ROOT / "docs/gateways.md").read_text()
    text = re.search(rf"(?:```ini\n|`)({re.escape(beginning)}.*?)`", manual, re.DOTALL)[1]
    return text.replace("6066", str(worker.port)).replace("GATEWAY_TOKEN", GATEWAY_TOKEN)


@contextmanager
def running(command, port, folder, stop=signal.SIGKILL, **environment):
    """A server with all its children, from when it listens on a port."""
    log = folder / f"{port}.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, cwd=folder,
            env=os.environ | environment, start_new_session=True,
        )  # fmt: skip
    try:
        eventually(lambda: process.poll() is not None or is_listening(port), 240)
        assert process.poll() is None, log.read_text(errors="replace")
        yield
    finally:
        process.send_signal(stop)
        with suppress(subprocess.TimeoutExpired):
            process.wait(10)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def receipt_collector():
    """Gives a URL, and a list of the query of each call to it."""
    calls = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            calls.append(dict(parse_qsl(urlsplit(self.path).query)))
            self.send_response(200)
            self.send_header("Content-Length", "10")
            self.end_headers()
            self.wfile.write(b"ACK/Jasmin")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/receipt", calls
        finally:
            server.shutdown()

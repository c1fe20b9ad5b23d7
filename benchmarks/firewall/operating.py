"""An operator's requests, on a worker that holds a million verdicts."""

import time

import psutil

from benchmarks.report import table
from benchmarks.stream import measure
from tests.support.deployment import eventually, siftstream

MESSAGES = 1_000_000
PARTITIONS = 4
NEEDLE = {
    "id": "needle-1",
    "sender": "+442079460555",
    "recipient": "+447700900555",
    "text": "The zeppelin lands at noon. Привет",
}
SEARCHES = [
    {"id": "needle-1"},
    {"id": "7"},
    {"sender": "020 7946 0555"},
    {"recipient": "+44 7700 900555"},
    {"text": "zeppelin lands"},
    {"text": "привет"},
]


def report(site, texts):
    worker = site.start("--lanes", "sms")
    site.send("sms.inbound", [NEEDLE])
    measure.fill(site, texts, MESSAGES, PARTITIONS)
    eventually(lambda: site.backlog("sms", "sms.inbound", PARTITIONS) == 0, 600)
    process, rows = psutil.Process(worker.process.pid), []

    def timed(name, request):
        started, used = time.monotonic(), sum(process.cpu_times()[:2])
        request()
        seconds, used = time.monotonic() - started, sum(process.cpu_times()[:2]) - used
        rows.append({"request": name, "seconds": seconds, "worker's processor seconds": used})

    def find(query):
        page, found = {"next": ""}, []
        while page["next"] is not None:
            page = worker.http.get(
                "/v1/sms/messages", params=query | {"cursor": page["next"]}
            ).json()
            found += page["messages"]
        assert len(found) == 1, found

    def post(path, **draft):
        worker.http.post(path, json={"action": "block"} | draft).raise_for_status()

    for query in SEARCHES:
        timed(f"find the oldest by {query}", lambda query=query: find(query))
    timed("preview a domain", lambda: post("/v1/sms/policy/preview", domain="a.example"))
    timed("preview a pattern", lambda: post("/v1/sms/policy/preview", pattern="prize"))
    feed = site.folder / "feed.txt"
    feed.write_text("".join(f"d{n}.example\n" for n in range(100_000)))
    timed(
        "import 100,000 domains",
        lambda: siftstream("sms", "policy", "import", feed, "--url", worker.url),
    )
    timed("one more, until it is in force", lambda: post("/v1/sms/policy", domain="a.example"))
    timed("search the entries", lambda: worker.http.get("/v1/sms/policy?search=d777.example"))
    table(f"Among {MESSAGES:,} messages", rows)

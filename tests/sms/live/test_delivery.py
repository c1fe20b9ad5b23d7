"""Gateways, retries and long messages, on real Kafka."""

import json
import signal
import time
from xml.etree import ElementTree

from tests.sms.live.samples import HALVES, HAM, SPAM, VERDICTS
from tests.support.deployment import eventually

RUSSIAN = "Привет, как дела?"
UCS2 = RUSSIAN.encode("utf-16-be")
VONAGE = {"messageId": "v1", "msisdn": "447700900001", "to": "12345", "text": HAM}
KANNEL = {"X-Kannel-From": "+447700900001", "X-Kannel-To": "12345", "X-Kannel-Coding": "2"}


def part(ref, index, **more):
    fields = {"sender": "+447700900001", "recipient": "12345", "text": HALVES[index - 1]}
    return fields | {"part": {"ref": ref, "index": index, "total": 2}} | more


def call_as_each_gateway(http):
    twilio = {"MessageSid": "SM1", "From": "+447700900001", "To": "12345", "Body": SPAM}
    answer = http.post("/v1/sms?token=hush", data=twilio)
    assert answer.headers["content-type"].startswith("text/xml")
    assert (ElementTree.fromstring(answer.text).tag, "<Message" in answer.text) == (
        "Response",
        False,
    )
    jasmin = {"id": "j1", "from": "1", "to": "2", "binary": UCS2.hex(), "coding": "\x08"}
    assert http.get("/v1/sms", params=jasmin | {"token": "hush"}).text == "ACK/Jasmin"
    for answer in (
        http.get("/v1/sms", params=VONAGE),
        http.post("/v1/sms", data=VONAGE),
        http.post("/v1/sms", json=VONAGE),
        http.post("/v1/sms?id=k1&token=hush", content=UCS2, headers=KANNEL),
    ):
        assert (answer.status_code, answer.text) == (200, "")
    ours = [{"id": 1, "text": "one"}, {"id": 1, "text": "no retry"}, {"text": "no id"}]
    assert http.post("/v1/sms", json=ours).json() == {"accepted": 3}


def test_a_retry_is_dropped_whichever_worker_gets_it(deployment):
    workers = [deployment.start("--lanes", "sms", ready=False) for _ in range(2)]
    first, second = (worker.wait_until_ready() for worker in workers)
    call_as_each_gateway(first.http)
    call_as_each_gateway(second.http)
    eventually(lambda: sum(w.metric("siftstream_sms_retries_dropped_total") for w in workers) == 10)
    first.stop()
    call_as_each_gateway(second.http)
    deployment.send("sms.inbound", [{"id": "direct", "text": HAM}] * 2, key=b"direct")
    eventually(lambda: second.metric("siftstream_lag_records") == 0)
    last = [{"id": f"last {n}", "text": "last"} for n in range(40)]
    second.http.post("/v1/sms", json=last).raise_for_status()

    rows = deployment.read_json(*VERDICTS, at_least=11 + len(last))
    assert sorted((str(r.get("id")), r["text"]) for r in rows if r["text"] != "last") == [
        ("1", "no retry"),
        ("1", "one"),
        *[("None", "no id")] * 3,
        ("SM1", SPAM),
        *[("direct", HAM)] * 2,
        ("j1", RUSSIAN),
        ("k1", RUSSIAN),
        ("v1", HAM),
    ]
    assert "hush" not in json.dumps(rows)

    http = second.http
    big = b'{"text": "half \\ud83d", "n": 123456789012345678901234567890, "verdict": "spam"}'
    [one, *parts] = http.post(
        "/v1/sms/classify",
        content=b"[%s, %s" % (big, json.dumps([part(1, 1), part(1, 2)])[1:].encode()),
    ).json()
    assert (one["n"], one["verdict"]) == (123456789012345678901234567890, "ham")
    assert [each["verdict"] for each in parts] == ["spam", "spam"]
    assert http.get("/v1/sms/classify", params=VONAGE).json()["sender"] == "447700900001"
    assert http.post("/v1/sms/classify", json=[]).json() == []
    for path in ("/v1/sms", "/v1/sms/classify"):
        refused = http.post(path, json=[{"text": "fine"}, {"text": 5}])
        assert (refused.status_code, "message 2" in refused.json()["detail"]) == (400, True)
        assert http.post(path, json={"text": "x" * 300_000}).status_code == 413
        assert http.post(path, content=b"{oops").status_code == 400
        assert http.get(path, params={"from": "1"}).status_code == 400


def test_a_backlog_and_a_kill_split_no_long_message(deployment):
    deployment.create_topic("sms.inbound", 3)
    start, producer = int(time.time() * 1000) - 3_600_000, deployment.producer()

    def send(partition, record, seconds):
        value, when = json.dumps(record), start + int(seconds * 1000)
        producer.produce(deployment.prefix + "sms.inbound", value, None, partition, timestamp=when)

    # Second parts lie behind other traffic, and the references come round again.
    for _ in range(20_000):
        send(1, {"text": HAM}, 0)
    for n in range(600):
        send(0, part(n % 256, 1, n=n), n)
        send(1, part(n % 256, 2, n=n), n + 0.5)
    send(0, part("late", 1, n=-1), 700)
    send(1, part("late", 2, n=-2), 800)
    send(2, part(1, 1, n=-3) | {"part": {"ref": 1, "index": 9, "total": 2}}, 0)
    producer.flush()
    worker = deployment.start("--lanes", "sms", "--sms-part-wait", 1)

    rows = [row for row in deployment.read_json(*VERDICTS, at_least=21_203) if "n" in row]
    assert sorted(row["n"] for row in rows if row["verdict"] == "ham") == [-3, -1]
    assert sorted(row["n"] for row in rows) == sorted([-3, -2, -1, *range(600), *range(600)])
    eventually(lambda: worker.metric("siftstream_sms_parts_total") == 1203)
    assert worker.metric("siftstream_sms_parts_total", outcome="incomplete") == 2
    worker.stop()

    worker = deployment.start("--lanes", "sms", "--sms-part-wait", 600)
    deployment.send("sms.inbound", [part("kept", 1, n="kept")], key=b"k", headers=[("h", b"v")])
    state = "siftstream.sms-parts.state"
    eventually(lambda: any(b"kept" in (m.value() or b"") for m in deployment.read(state)))
    worker.stop(signal.SIGKILL)
    deployment.send("sms.inbound", [part("kept", 2, n="kept")], partition=1)
    deployment.start("--lanes", "sms", "--sms-part-wait", 600)
    kept = [m for m in deployment.read(*VERDICTS, at_least=21_205) if b"kept" in m.value()]
    assert [json.loads(m.value())["verdict"] for m in kept] == ["spam", "spam"]
    assert (kept[0].key(), kept[0].headers()) == (b"k", [("h", b"v")])

"""A real worker, with Kannel, smpplib, and requests that the vendors' own SDKs have signed."""

import hashlib
import json
import signal

import httpx
import jwt
import pytest
import smpplib.client
from twilio.request_validator import RequestValidator
from vonage_http_client import Auth
from vonage_jwt import verify_signature

from siftstream.broker.ports import free_port, is_listening
from tests.sms.gateways.kannel import kannel
from tests.sms.gateways.peers import DELIVER, PASSWORD, SUBMIT, Centre, bound, header, message, part
from tests.sms.gateways.programs import (
    GATEWAY_TOKEN,
    TRAFFIC,
    check_outcome,
    receipt_collector,
    recipe,
)
from tests.sms.live.samples import HAM, SPAM, VERDICTS
from tests.support.deployment import SIFTSTREAM, Worker, eventually

DELIVERED, REJECTED = "1", "16"


def on_stream(site, sender, count):
    def found():
        rows = [r for r in site.deployment.read_json(*VERDICTS) if r.get("sender") == sender]
        return len(rows) >= count and rows

    return eventually(found)


def inline(site, customer):
    return [row for row in site.deployment.read_json("sms.inline") if row["customer"] == customer]


@pytest.fixture(scope="module")
def front(site):
    """A worker without the SMS lane, which must pass each webhook on unchanged."""
    flags = "--lanes", "rules", "--partitions", 1
    return site.deployment.start(*flags, environment=site.environment)


@pytest.fixture
def stranger(front):
    with httpx.Client(base_url=front.url, trust_env=False, timeout=60) as client:
        yield client


def test_kannel_sends_through_the_proxy_and_gets_its_receipts(site, tmp_path):
    service = recipe("group = sms-service", site.worker)
    with (
        receipt_collector() as (url, receipts),
        kannel(tmp_path, site.port, "kannel", "", service) as send,
    ):
        for recipient, (text, _, _) in TRAFFIC.items():
            send(recipient, text, url)
        expected = {
            (recipient, DELIVERED if label == "ham" else REJECTED)
            for recipient, (_, _, label) in TRAFFIC.items()
        }
        eventually(lambda: expected <= {(each["to"], each["type"]) for each in receipts})
    check_outcome(site.centre, site.deployment, "kannel")
    assert PASSWORD.decode() not in site.worker.log()


@pytest.mark.parametrize("method", ["get", "post"])
def test_the_manuals_kannel_recipe(site, front, tmp_path, method):
    service, sender = recipe("group = sms-service", site.worker), f"44770090020{len(method)}"
    if method == "post":
        post = f"{recipe('post-url', front)}\n{recipe('send-sender', site.worker)}"
        service = "\n".join(post if "get-url" in line else line for line in service.split("\n"))
    smsbox = recipe("http-request-retry", site.worker)
    with Centre() as centre, kannel(tmp_path, centre.port, "direct", smsbox, service):
        eventually(lambda: centre.connections and centre.received)
        ends = {"command": DELIVER, "sender": sender, "to": "447700900300"}
        russian = message(2, "Привет".encode("utf-16-be"), coding=8, **ends)
        centre.connections[0].send(message(1, SPAM, **ends), russian)
        rows = on_stream(site, f"+{sender}", 2)
        assert centre.got(SUBMIT) == []
    assert {(r["text"], r["recipient"]) for r in rows} == {
        (text, "+447700900300") for text in (SPAM, "Привет")
    }
    assert GATEWAY_TOKEN not in json.dumps(rows)


def test_smpplib_reads_a_refusal(site):
    with smpplib.client.Client("127.0.0.1", site.port, 60, allow_unknown_opt_params=True) as client:
        client.connect()
        client.bind_transceiver(system_id="smpplib", password=PASSWORD.decode())
        for text, status in ((SPAM, 0x45), (HAM, 0)):
            content = text.encode("latin-1")
            client.send_message(destination_addr="1", short_message=content, data_coding=3)
            assert client.read_pdu().status == status


def test_the_policy_stops_binary_messages_and_first_parts(site):
    entry = {"action": "block", "customer": "barred"}
    site.worker.http.post("/v1/sms/policy", json=entry).raise_for_status()
    sent = message(2, SPAM.encode(), coding=4), part(3, SPAM, 1, 2)
    for customer, status in ((b"barred", 0x45), (b"other", 0)):
        with bound(site.port, customer) as client:
            assert [client.ask(each) for each in sent] == [status] * 2


def test_in_shadow_mode_spam_passes_and_is_marked(site):
    site.worker.http.post("/v1/sms/shadow", json={"shadow": True}).raise_for_status()
    try:
        with bound(site.port, b"shadowed") as client:
            assert client.ask(message(2, SPAM)) == 0
    finally:
        site.worker.http.post("/v1/sms/shadow", json={"shadow": False}).raise_for_status()
    [row] = eventually(lambda: inline(site, "shadowed"))
    assert (row["verdict"], row["siftstream_shadow"]) == ("ham", "spam")


def test_twilio(site, stranger):
    def post(form, signed, url="https://sms.example/v1/sms?a=1", algorithm=None):
        validator = RequestValidator(site.secrets["TWILIO_SECRET"])
        signature = validator.compute_signature(url, signed, algorithm)
        headers = {"Host": "sms.example", "X-Twilio-Signature": signature}
        return stranger.post("/v1/sms?a=1", data=form, headers=headers).status_code

    text = {"MessageSid": "SM1", "From": "twilio", "To": "2", "Body": "café & co", "FromZip": ""}
    status = {"MessageSid": "SM2", "From": "twilio", "MessageStatus": "delivered"}
    assert post(status, status, "https://sms.example:443/v1/sms?a=1", "HMAC_SHA256") == 200
    assert post(text | {"Body": "forged"}, text) == 401
    assert post(text, text, "https://other.example/v1/sms?a=1") == 401
    assert stranger.post("/v1/sms", data=text).status_code == 401
    assert post(text, text) == 200
    assert [row["text"] for row in on_stream(site, "twilio", 1)] == ["café & co"]


def test_vonages_messages_api(site, stranger):
    def post(fields, secret=site.secrets["VONAGE_SECRET"], signed=None, path="/v1/sms"):
        digest = hashlib.sha256(json.dumps(signed or fields).encode()).hexdigest()
        # The SDK can verify such a token, but not make one.
        token = jwt.encode(
            {"iss": "Vonage", "iat": 4e9 if signed else 1, "payload_hash": digest}, secret
        )
        assert signed or verify_signature(token, secret)
        headers = {"Authorization": f"Bearer {token}"}
        return stranger.post(path, content=json.dumps(fields), headers=headers).status_code

    common = {"message_uuid": "u1", "from": "447700900777", "to": "2", "channel": "sms"}
    text = common | {"message_type": "text", "text": HAM}
    block = {"sender": "+447700900777", "list": "block"}
    site.worker.http.post("/v1/sms/senders", json=block).raise_for_status()
    assert stranger.get("/v1/sms").status_code == 200
    assert post(text, "x" * 50) == post(text, signed=common) == 401
    assert post(text, path="/v1/sms/corrections") == 401
    assert post(text) == post(text, signed=text) == post(common | {"status": "read"}) == 200
    picture = common | {"message_uuid": "u2", "message_type": "image", "image": {}}
    assert post(picture, "x" * 50, path=f"/v1/sms?token={GATEWAY_TOKEN}") == 200
    rows = on_stream(site, "447700900777", 2)
    assert [(row["id"], row["verdict"]) for row in rows] == [("u1", "spam"), ("u2", "spam")]


@pytest.mark.parametrize("method", ["md5", "sha1", "sha256", "sha512"])
def test_vonages_sms_api(site, stranger, method):
    form = {"messageId": "v1", "msisdn": "vonage", "text": "café & a=b", "timestamp": "1"}
    auth = Auth("key", signature_secret=site.secrets["VONAGE_SECRET"], signature_method=method)
    form["sig"] = auth.sign_params(form).upper()
    for sent, status in ((form, 200), (form | {"text": "forged"}, 401), (form | {"sig": "é"}, 401)):
        assert stranger.get("/v1/sms", params=sent).status_code == status
        assert stranger.post("/v1/sms", data=sent).status_code == status
        assert stranger.post("/v1/sms", json=sent).status_code == status


def test_without_kafka_messages_flow_and_are_counted(tmp_path):
    port = free_port()
    with Centre() as centre:
        command = [*SIFTSTREAM, "serve", "--lanes", "sms", "--brokers", f"127.0.0.1:{free_port()}"]
        worker = Worker(
            [*command, "--smpp-port", port, "--smpp-upstream", centre.address], tmp_path
        )
        try:
            eventually(lambda: is_listening(port) and worker.readiness()["problems"])
            with bound(port) as client:
                assert client.ask(message(2, SPAM)) == 0
            assert worker.metric("siftstream_smpp_unjudged_total") == 1
        finally:
            assert worker.stop() == 0


# It stops the worker that the others share, and so comes last.
def test_sigterm_drains_and_records(site):
    with bound(site.port, b"last") as client:
        site.centre.working.clear()
        client.send(last := message(2, HAM, to="447700900999"))
        eventually(lambda: last in site.centre.received)
        site.worker.process.send_signal(signal.SIGTERM)
        eventually(lambda: not is_listening(site.port))
        site.centre.working.set()
        assert [header(each)[1:] for each in iter(client.receive, None)] == [(0, 2)]
    assert site.worker.process.wait(60) == 0
    assert [row["text"] for row in inline(site, "last")] == [HAM]

import asyncio

import pytest
from fastapi import FastAPI, Request
from fastapi.testclient import TestClient

from siftstream.app import guard
from siftstream.app.guard import MAX_BODY_BYTES, Guard
from siftstream.program.settings import WorkerSettings
from tests.support.deployment import siftstream


def client(**settings):
    api = FastAPI()
    api.add_middleware(Guard, worker=WorkerSettings(**settings))

    @api.api_route("/{path:path}", methods=["GET", "POST"])
    async def size(request: Request):
        return len(await request.body())

    return TestClient(api, base_url="http://127.0.0.1:6066")


def bearer(token):
    return {"headers": {"Authorization": f"Bearer {token}"}}


@pytest.mark.parametrize(
    ("method", "path", "credentials", "status"),
    [
        ("GET", "/healthz", {}, 200),
        ("GET", "/metrics", {}, 200),
        ("GET", "/", {}, 401),
        ("GET", "/openapi.json", bearer("wrong"), 401),
        ("GET", "/", {"headers": {"Authorization": "Basic ???"}}, 401),
        ("GET", "/", {"auth": ("anyone", "operator")}, 200),
        ("POST", "/v1/docs/run", bearer("operator"), 200),
        ("GET", "/v1/docs/result?token=operator", {}, 401),
        ("GET", "/v1/sms", {"auth": ("anyone", "operator")}, 401),
        ("POST", "/v1/sms", {}, 401),
        ("POST", "/v1/sms", bearer("gateway"), 200),
        ("POST", "/v1/sms/classify", {"auth": ("twilio", "gateway")}, 200),
        ("GET", "/v1/sms?token=gateway", {}, 200),
        ("POST", "/v1/sms/feedback", bearer("gateway"), 403),
        ("GET", "/?token=gateway", {}, 403),
        ("POST", "/v1/sms/policy", bearer("anas"), 200),
        ("GET", "/v1/sms/messages", bearer("bens"), 200),
        ("POST", "/v1/sms/explain", bearer("bens"), 200),
        ("POST", "/v1/docs/run", bearer("bens"), 403),
        ("GET", "/v1/sms", bearer("bens"), 403),
    ],
)
def test_what_each_credential_opens(method, path, credentials, status):
    guarded = client(
        token="operator",
        gateway_token="gateway",
        operator_tokens="ana=anas",
        reader_tokens="ben=bens",
    )
    assert guarded.request(method, path, **credentials).status_code == status


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Origin": "http://127.0.0.1:6066"}, 200),
        ({"Host": "localhost:6066", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "http://127.0.0.1:8000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "rebound.example:6066", "Sec-Fetch-Site": "same-origin"}, 403),
    ],
)
def test_other_sites_are_refused_without_a_token_too(headers, status):
    assert client().post("/v1/sms", headers=headers).status_code == status


def test_bodies_are_bounded_with_or_without_a_length():
    assert client().post("/", content=bytes(MAX_BODY_BYTES)).json() == MAX_BODY_BYTES
    assert client().post("/", content=bytes(MAX_BODY_BYTES + 1)).status_code == 413
    assert client().post("/", content=iter([bytes(MAX_BODY_BYTES), b"x"])).status_code == 413


@pytest.mark.parametrize("then", [None, {"type": "http.disconnect"}])
def test_a_body_that_stalls_or_breaks_off_is_not_passed_on(monkeypatch, then):
    monkeypatch.setattr(guard, "_BODY_SECONDS", 0.01)
    messages, sent = asyncio.Queue(), asyncio.Queue()
    for message in filter(None, [{"type": "http.request", "body": b"{", "more_body": True}, then]):
        messages.put_nowait(message)
    scope = {"type": "http", "method": "POST", "path": "/", "headers": [(b"host", b"localhost")]}
    asyncio.run(Guard(None, WorkerSettings())(scope, messages.get, sent.put))
    assert sent.get_nowait()["status"] == 408


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--host", "0.0.0.0"], "needs a token"),
        (["--gateway-token", "g"], "different SIFTSTREAM_TOKEN"),
        (["--token", "t", "--reader-tokens", "a=b,c=d"], "NAME=TOKEN"),
        (["--kafka-tls"], "need --brokers"),
        (["--lanes", "sms,mms"], "no lane named 'mms'"),
        (["--lanes", "rules", "--retention-days", "3,sms.ham=1,rules.record=1"], "rules.record "),
        (["--port", "high"], "--port"),
    ],
)
def test_unsafe_or_mistaken_settings_are_refused_in_one_line(flags, cause):
    result = siftstream("serve", *flags, check=False)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert cause in result.stderr

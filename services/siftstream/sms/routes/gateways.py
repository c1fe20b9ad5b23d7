"""The two paths that gateways call: one to submit a message, one to have it judged inline."""

import asyncio
import itertools
import time
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from fastapi import APIRouter, Request, Response

from siftstream.errors import Refused
from siftstream.runtime import string_field
from siftstream.runtime.runtime import Runtime
from siftstream.sms.inline import Inline
from siftstream.sms.live import gateways
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.parts import joint_texts
from siftstream.sms.records import (
    MAX_RECORD_BYTES,
    closings,
    elements,
    encoded,
    parse_fields,
    without_closing,
)
from siftstream.sms.routes.answers import SmsAccepted, SmsClassified
from siftstream.sms.routes.common import MAX_LIST
from siftstream.sms.stages.retries import SUBMITTED, submission

Result = TypeVar("Result")

# Below this, handing the work to a thread would take longer than doing it.
_INLINE_BYTES = 8192
_JSON = "application/json"
_ACKNOWLEDGEMENTS = {
    "twilio": (b'<?xml version="1.0" encoding="UTF-8"?><Response></Response>', "text/xml"),
    "vonage": (b"", "text/plain"),
    "jasmin": (b"ACK/Jasmin", "text/plain"),
    # Kannel would send any body to the message's sender.
    "kannel": (b"", "text/plain"),
}
_MESSAGE = {
    "type": "object",
    "required": ["text"],
    "properties": {
        **{name: {"type": "string"} for name in ("text", "id", "sender", "recipient")},
        "part": {
            "type": "object",
            "properties": {"ref": {}, "index": {"type": "integer"}, "total": {"type": "integer"}},
        },
    },
}
_BODY = {
    "requestBody": {
        "content": {
            _JSON: {"schema": {"oneOf": [_MESSAGE, {"type": "array", "items": _MESSAGE}]}},
            "application/x-www-form-urlencoded": {"schema": {"type": "object"}},
            "text/plain": {"schema": {"type": "string"}},
        }
    }
}


class _Message(NamedTuple):
    fields: dict[str, Any]
    value: bytes
    gateway: str | None = None


class _Call(NamedTuple):
    messages: list[_Message]
    is_list: bool = False


def add_routes(routes: APIRouter, inline: Inline, runtime: Runtime) -> None:
    @routes.get("/classify", name="classify_from_query", response_model=SmsClassified)
    @routes.post(
        "/classify", openapi_extra=_BODY, response_model=SmsClassified | list[SmsClassified]
    )
    async def classify(request: Request) -> Response:
        """Judge one message or a list, and answer in kind. It never waits for Kafka."""
        body = await request.body()
        answer = await _sized(body, lambda: _classify(_read(request, body), inline))
        return Response(answer, media_type=_JSON)

    @routes.get("", name="submit_from_query", response_class=Response)
    @routes.post("", openapi_extra=_BODY, response_model=SmsAccepted)
    async def submit(request: Request) -> Response:
        """Take our JSON, or a call from Twilio, Vonage, Jasmin or Kannel, once Kafka has it."""
        body = await request.body()
        call = await _sized(body, lambda: _read(request, body))
        records = await _sized(body, lambda: [submission(m.fields, m.value) for m in call.messages])
        await runtime.forward(SUBMITTED, records)
        if not call.is_list and (gateway := call.messages[0].gateway):
            content, kind = _ACKNOWLEDGEMENTS[gateway]
            return Response(content, media_type=kind)
        return Response(b'{"accepted":%d}' % len(records), media_type=_JSON)


async def _sized(body: bytes, work: Callable[[], Result]) -> Result:
    return work() if len(body) <= _INLINE_BYTES else await asyncio.to_thread(work)


def _classify(call: _Call, inline: Inline) -> bytes:
    records = [message.fields for message in call.messages]
    bodies = [without_closing(message.value, message.fields) for message in call.messages]
    judgement = inline.judge(Messages.of(records, time.time(), joint_texts(records)), bodies)
    answers = b",".join(map(bytes.__add__, bodies, closings(judgement)))
    return b"[%s]" % answers if call.is_list else answers


def _read(request: Request, body: bytes) -> _Call:
    # Kannel's body is the bare message, which may well look like JSON or a form.
    is_kannel = request.method == "POST" and any(
        name.startswith(b"x-kannel-") for name, _ in request.scope["headers"]
    )
    start = body.lstrip()[:1]
    if not is_kannel and start == b"[":
        return _Call(_from_list(body), is_list=True)
    says_json = body and "json" in request.headers.get("content-type", "")
    if not is_kannel and (start == b"{" or says_json):
        return _Call([_from_json(body)])
    _require_small(body)
    form = gateways.parse_form(request.scope["query_string"])
    form |= gateways.kannel_form(request.headers, body) if is_kannel else gateways.parse_form(body)
    return _Call([_from_form(form)])


def _from_list(body: bytes) -> list[_Message]:
    values = list(itertools.islice(elements(body), MAX_LIST + 1))
    if len(values) > MAX_LIST:
        raise Refused("too_large", f"a list may hold {MAX_LIST:,} messages")
    messages = []
    for number, value in enumerate(values, 1):
        try:
            messages.append(_from_json(value))
        except Refused as refusal:
            raise Refused(refusal.cause, f"message {number}: {refusal}") from None
    return messages


def _from_json(value: bytes) -> _Message:
    _require_small(value)
    fields = parse_fields(value)
    if form := gateways.form_of(fields):
        return _from_form(form)
    string_field(fields, "text")
    return _Message(fields, value)


def _from_form(form: gateways.Form) -> _Message:
    fields = gateways.from_form(form)
    value = encoded(fields)
    _require_small(value)
    return _Message(fields, value, fields["gateway"])


def _require_small(value: bytes) -> None:
    if len(value) > MAX_RECORD_BYTES:
        raise Refused("too_large", f"{len(value):,} bytes; the limit is {MAX_RECORD_BYTES:,}")

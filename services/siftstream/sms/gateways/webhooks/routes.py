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
from siftstream.sms.gateways.webhooks import forms
from siftstream.sms.inline import Inline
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
# Twilio gives all its tries 15 s together, so three must fit.
_WEBHOOK_SECONDS = 4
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


class _Call(NamedTuple):
    messages: list[_Message]
    is_list: bool = False
    gateway: str | None = None


def add_routes(routes: APIRouter, inline: Inline, runtime: Runtime) -> None:
    @routes.get("/classify", name="classify_from_query", response_model=SmsClassified)
    @routes.post(
        "/classify", openapi_extra=_BODY, response_model=SmsClassified | list[SmsClassified]
    )
    async def classify(request: Request) -> Response:
        """Judge one message or a list, and answer in kind. It never waits for Kafka."""
        body = request.state.body
        answer = await _sized(body, lambda: _classify(_read(request, body), inline))
        return Response(answer, media_type=_JSON)

    @routes.get("", name="submit_from_query", response_class=Response)
    @routes.post("", openapi_extra=_BODY, response_model=SmsAccepted)
    async def submit(request: Request) -> Response:
        """Take our JSON, or a call from Twilio, Vonage, Jasmin or Kannel, once Kafka has it."""
        body = request.state.body
        gateway, records = await _sized(body, lambda: _submissions(_read(request, body)))
        if not gateway:
            await runtime.forward(SUBMITTED, records)
            return Response(b'{"accepted":%d}' % len(records), media_type=_JSON)
        if records:
            await runtime.forward(SUBMITTED, records, _WEBHOOK_SECONDS)
        content, kind = _ACKNOWLEDGEMENTS[gateway]
        return Response(content, media_type=kind)


async def _sized(body: bytes, work: Callable[[], Result]) -> Result:
    return work() if len(body) <= _INLINE_BYTES else await asyncio.to_thread(work)


def _submissions(call: _Call) -> tuple[str | None, list[tuple[str, bytes | None, bytes]]]:
    return call.gateway, list(itertools.starmap(submission, call.messages))


def _classify(call: _Call, inline: Inline) -> bytes:
    if not (call.messages or call.is_list):
        raise Refused("missing_field", "`text` is missing")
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
    if not is_kannel and (start == b"{" or (body and _says_json(request))):
        return _from_json(body)
    _require_small(body)
    form = forms.parse_form(request.scope["query_string"])
    form |= forms.kannel_form(request.headers, body) if is_kannel else forms.parse_form(body)
    if request.method == "GET" and not form:
        # Vonage checks a URL in this way before it accepts it.
        return _Call([], gateway="vonage")
    return _from_notice(forms.from_form(form))


def _says_json(request: Request) -> bool:
    return "json" in request.headers.get("content-type", "")


def _from_list(body: bytes) -> list[_Message]:
    values = list(itertools.islice(elements(body), MAX_LIST + 1))
    if len(values) > MAX_LIST:
        raise Refused("too_large", f"a list may hold {MAX_LIST:,} messages")
    messages = []
    for number, value in enumerate(values, 1):
        try:
            messages += _from_json(value).messages
        except Refused as refusal:
            raise Refused(refusal.cause, f"message {number}: {refusal}") from None
    return messages


def _from_json(value: bytes) -> _Call:
    _require_small(value)
    fields = parse_fields(value)
    if notice := forms.from_json(fields):
        return _from_notice(notice)
    string_field(fields, "text")
    return _Call([_Message(fields, value)])


def _from_notice(notice: forms.Notice) -> _Call:
    if notice.record is None:
        return _Call([], gateway=notice.gateway)
    value = encoded(notice.record)
    _require_small(value)
    return _Call([_Message(notice.record, value)], gateway=notice.gateway)


def _require_small(value: bytes) -> None:
    if len(value) > MAX_RECORD_BYTES:
        raise Refused("too_large", f"{len(value):,} bytes; the limit is {MAX_RECORD_BYTES:,}")

"""Reads an SMS record, and adds our fields to it without touching the bytes of the others."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Annotated, Any

import msgspec
import numpy as np
import orjson
from numpy.typing import NDArray

from siftstream.errors import Refused
from siftstream.runtime import parse_object, string_field
from siftstream.sms.live.judge import Judgement
from siftstream.sms.live.messages import Message
from siftstream.sms.live.outcomes import SCORE_STEPS, Outcome

MAX_RECORD_BYTES = 256 * 1024
REASON, POLICY, SHADOW = "siftstream_reason", "siftstream_policy", "siftstream_shadow"
# The reason of a message that an operator released.
RELEASED = "release"
OUR_FIELDS = frozenset({"verdict", "score", "model", REASON, POLICY, SHADOW})

_COLON = re.compile(r"\s*:\s*")
_ELEMENTS = msgspec.json.Decoder(list[msgspec.Raw])

# No value has this type, so a record that has such a field is not decoded.
_Absent: Any = Annotated[int, msgspec.Meta(gt=0, lt=0)]
_Name: Any = str | Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)] | None
_Plain = msgspec.defstruct(
    "Plain",
    [
        *((field, _Name, "") for field in ("sender", "recipient", "customer")),
        *((field, _Absent, 0) for field in ("part", *OUR_FIELDS)),
    ],
    bases=(Message,),
)
# It takes text, since it would not check the UTF-8 of the fields that it passes over.
_decode_plain: Callable[[str], Message] = msgspec.json.Decoder(_Plain).decode  # type: ignore[assignment]


def read_plain(values: Iterable[bytes]) -> tuple[list[Message], list[int]]:
    """The message of each usual record, and the places of the others, which get an empty one.

    The usual record is whole and sound, and has none of our fields.
    """
    messages: list[Message] = []
    others: list[int] = []
    decoded = map(_decode_plain, map(bytes.decode, values))
    while True:
        try:
            messages.extend(decoded)
            return messages, others
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            others.append(len(messages))
            messages.append(Message(""))


def _refuse_constant(name: str) -> None:
    raise ValueError(name)


def _integer(digits: str) -> int | float:
    """Like orjson's. A longer number is only passed on, so its value does not matter."""
    return int(digits) if len(digits) <= 20 else float(digits)


_LENIENT = json.JSONDecoder(parse_int=_integer, parse_constant=_refuse_constant)


def parse_message(value: bytes | None) -> dict[str, Any]:
    """The fields of a record that has a string `text`; raises `Refused` for any other."""
    try:
        fields = parse_object(value)
    except Refused:
        fields = parse_fields(value)
    if type(fields.get("text")) is not str:
        string_field(fields, "text")
    return fields


def parse_fields(value: bytes | None) -> dict[str, Any]:
    try:
        return parse_object(value)
    except Refused as refusal:
        if refusal.cause != "not_json" or value is None:
            raise
        # Half an emoji, from a message cut in two, is valid JSON that orjson refuses.
        try:
            fields = _LENIENT.decode(value.decode())
        except (ValueError, RecursionError):
            raise refusal from None
        if not isinstance(fields, dict):
            raise
        return fields


def elements(array: bytes) -> Iterator[bytes]:
    """Each element of a JSON array, as written."""
    # msgspec refuses half an emoji, so it reads a copy of the same length without surrogates.
    masked = array.replace(b"\\ud", b"\\u0").replace(b"\\uD", b"\\u0")
    try:
        found = _ELEMENTS.decode(masked)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Refused("not_json", f"the list is not JSON: {error}") from None
    end = masked.index(b"[") + 1
    for element in found:
        start = masked.index(element, end)
        end = start + len(element)
        yield array[start:end]


def without_closing(value: bytes, fields: dict[str, Any]) -> bytes:
    """The record without its closing brace, and without fields that have the names of ours."""
    if OUR_FIELDS.isdisjoint(fields):
        return value[: value.rindex(b"}")]
    kept = (member for name, member in members(value.decode()) if name not in OUR_FIELDS)
    return ("{" + ",".join(kept)).encode()


def encoded(fields: Any) -> bytes:
    """JSON in which half an emoji stays an escape."""
    try:
        return orjson.dumps(fields)
    except orjson.JSONEncodeError:
        text = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
        return text.encode(errors="backslashreplace")


def closings(judgement: Judgement) -> NDArray[Any]:
    """The bytes that close each opened record of a batch."""
    found: NDArray[Any] = scored_closings(judgement.model)[judgement.spam * 1, judgement.steps]
    for place in np.flatnonzero(judgement.reasons | judgement.shadow).tolist():
        found[place] = closing(judgement.model, judgement.outcome(place))
    return found


def closing(model: str, outcome: Outcome) -> bytes:
    fields = {"verdict": outcome.verdict, "score": outcome.score, "model": model}
    more = {REASON: outcome.reason, POLICY: outcome.policy, SHADOW: outcome.shadow}
    return b"," + orjson.dumps(fields | {name: v for name, v in more.items() if v})[1:]


@lru_cache(maxsize=2)
def scored_closings(model: str) -> NDArray[Any]:
    """By verdict and step, for messages that their score decided."""
    scores = [step / SCORE_STEPS for step in range(SCORE_STEPS + 1)]
    rows = [[closing(model, Outcome(label, s)) for s in scores] for label in ("ham", "spam")]
    return np.array(rows, object)


def members(text: str) -> Iterator[tuple[str, str]]:
    """Each name in a valid JSON object, with its `"name": value` as written.

    msgspec would respell the names and merge those that repeat.
    """
    end = 0
    while (start := text.find('"', end)) >= 0:
        name, end = _LENIENT.raw_decode(text, start)
        _, end = _LENIENT.raw_decode(text, _COLON.match(text, end).end())  # type: ignore[union-attr]
        yield name, text[start:end]

"""Reads an SMS record, and adds our fields to it without touching the bytes of the others."""

import json
import re
from collections.abc import Iterator
from typing import Any

from siftstream.stream import Refused, parse_object, string_field

MAX_RECORD_BYTES = 256 * 1024
OUR_FIELDS = frozenset({"verdict", "score", "model"})
SCORE_STEPS = 10_000

_COLON = re.compile(r"\s*:\s*")


def _refuse_constant(name: str) -> None:
    raise ValueError(name)


# Numbers are never used, only passed on, so their size does not matter.
_LENIENT = json.JSONDecoder(parse_int=float, parse_constant=_refuse_constant)


def parse_message(value: bytes | None) -> dict[str, Any]:
    """The fields of a record that has a string `text`; raises `Refused` for any other."""
    try:
        fields = parse_object(value)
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
    string_field(fields, "text")
    return fields


def opened(value: bytes, fields: dict[str, Any]) -> bytes:
    """The record without its closing brace, and without fields that have the names of ours."""
    if OUR_FIELDS.isdisjoint(fields):
        return value[: value.rindex(b"}")]
    kept = (member for name, member in _members(value.decode()) if name not in OUR_FIELDS)
    return ("{" + ",".join(kept)).encode()


def endings(model: str, threshold: float) -> list[bytes]:
    """What closes an opened record, for each score from 0 to `SCORE_STEPS`."""
    return [
        f',"verdict":"{"spam" if score >= threshold else "ham"}","score":{score},'
        f'"model":"{model}"}}'.encode()
        for score in (step / SCORE_STEPS for step in range(SCORE_STEPS + 1))
    ]


def _members(text: str) -> Iterator[tuple[str, str]]:
    """Each name in a valid JSON object, with its `"name": value` as written."""
    end = 0
    while (start := text.find('"', end)) >= 0:
        name, end = _LENIENT.raw_decode(text, start)
        _, end = _LENIENT.raw_decode(text, _COLON.match(text, end).end())  # type: ignore[union-attr]
        yield name, text[start:end]

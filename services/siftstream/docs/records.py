"""Records of docs.inbound, and what a collection stores of them."""

from typing import Any

import orjson

from siftstream.docs.job import CAMPAIGNS
from siftstream.errors import Refused
from siftstream.runtime import identifier, is_deletion, string_field

_MOST_WEIGHT = 10**9


def parse(fields: dict[str, Any]) -> tuple[str, bytes | None]:
    """A document is stored as its text, and a campaign's message as [text, sender, weight]."""
    document_id = identifier(fields)
    if is_deletion(fields):
        return document_id, None
    text = string_field(fields, "text")
    if fields.get("collection") != CAMPAIGNS:
        return document_id, text.encode()
    sender, weight = fields.get("sender"), fields.get("weight", 1)
    if type(weight) not in (int, float) or not 1 <= weight <= _MOST_WEIGHT:
        raise Refused("invalid_field", f"`weight` must be a number from 1 to {_MOST_WEIGHT:,}")
    return document_id, orjson.dumps(
        [text, str(sender) if type(sender) in (str, int) else None, weight]
    )


def text_of(collection: str, payload: bytes) -> str:
    text: str = orjson.loads(payload)[0] if collection == CAMPAIGNS else payload.decode()
    return text

"""Records of docs.inbound, and what a collection stores of them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import orjson

from siftstream.collections.job import Item
from siftstream.collections.metadata import COMMON_FIELDS, metadata_of
from siftstream.docs.topics import CAMPAIGNS
from siftstream.errors import Refused
from siftstream.runtime import identifier, is_deletion, string_field
from siftstream.verdicts.masking import masked
from siftstream.verdicts.topics import SMS_SPAM

_MOST_WEIGHT = 10**9

metadata = partial(metadata_of, known=COMMON_FIELDS | {"id", "text"})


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


def shown_text(collection: str, payload: bytes) -> str:
    text = text_of(collection, payload)
    return masked(text) if collection == CAMPAIGNS else text


def users_record(message: Item) -> dict[str, Any] | None:
    if message.id.startswith(f"{SMS_SPAM.name}/"):
        return None
    text, sender, weight = orjson.loads(message.payload)
    record = {"id": message.id, "text": text} | ({"weight": weight} if weight != 1 else {})
    return record | ({"sender": sender} if sender else {})


def redact(summary: dict[str, Any], withdrawn: Sequence[Item]) -> None:
    if summary["collection"] == CAMPAIGNS:
        texts = {shown_text(CAMPAIGNS, message.payload) for message in withdrawn}
        for campaign in summary["clusters"]:
            if campaign["sample"] in texts:
                campaign["sample"] = ""
        return
    ids = {document.id for document in withdrawn}
    for cluster in summary["clusters"]:
        kept = [typical for typical in cluster["typical"] if typical["id"] not in ids]
        if not kept and cluster["typical"]:
            # Its words may be those of the withdrawn texts alone.
            cluster["words"] = []
        cluster["typical"] = kept

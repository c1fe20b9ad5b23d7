"""Records of docs.inbound, and what a collection stores of them."""

from collections.abc import Sequence
from typing import Any

from siftstream.collections.job import Item
from siftstream.collections.metadata import COMMON_FIELDS
from siftstream.docs.campaigns import records as campaigns
from siftstream.docs.topics import CAMPAIGNS
from siftstream.runtime import identifier, is_deletion, string_field

FIELDS = COMMON_FIELDS | {"id", "text"}


def parse(fields: dict[str, Any]) -> tuple[str, bytes | None]:
    """A document is stored as its text, and a campaign's message as [text, sender, weight]."""
    document_id = identifier(fields)
    if is_deletion(fields):
        return document_id, None
    text = string_field(fields, "text")
    if fields.get("collection") != CAMPAIGNS:
        return document_id, text.encode()
    return document_id, campaigns.payload_of(text, fields)


def shown_text(collection: str, payload: bytes) -> str:
    return campaigns.shown_text(payload) if collection == CAMPAIGNS else payload.decode()


def redact(summary: dict[str, Any], withdrawn: Sequence[Item]) -> None:
    if summary["collection"] == CAMPAIGNS:
        campaigns.redact(summary, withdrawn)
        return
    ids = {document.id for document in withdrawn}
    for cluster in summary["clusters"]:
        kept = [typical for typical in cluster["typical"] if typical["id"] not in ids]
        if not kept and cluster["typical"]:
            # Its words may be those of the withdrawn texts alone.
            cluster["words"] = []
        cluster["typical"] = kept

"""What the collection stores of a message: [text, sender, weight]."""

from collections.abc import Sequence
from typing import Any

import orjson

from siftstream.collections.job import Item
from siftstream.docs.engine.templates import READ_CHARACTERS
from siftstream.docs.topics import CAMPAIGNS
from siftstream.errors import Refused
from siftstream.runtime import Record
from siftstream.verdicts.indicators import normal_sender
from siftstream.verdicts.masking import masked
from siftstream.verdicts.sample import SMS_SAMPLE, Sampled
from siftstream.verdicts.topics import SMS_SPAM

_MOST_WEIGHT = 10**9


def spam_records(sample: Sequence[tuple[Record, Sampled]]) -> list[tuple[Record, dict[str, Any]]]:
    return [
        (
            record,
            {
                "collection": CAMPAIGNS,
                "id": f"{SMS_SAMPLE.name}/0/{record.offset}",
                "text": message.text[:READ_CHARACTERS],
                "sender": normal_sender(message.sender, message.region),
                "weight": message.weight,
                "message": message.id,
            },
        )
        for record, message in sample
        if message.spam
    ]


def payload_of(text: str, fields: dict[str, Any]) -> bytes:
    sender, weight = fields.get("sender"), fields.get("weight", 1)
    if type(weight) not in (int, float) or not 1 <= weight <= _MOST_WEIGHT:
        raise Refused("invalid_field", f"`weight` must be a number from 1 to {_MOST_WEIGHT:,}")
    return orjson.dumps([text, str(sender) if type(sender) in (str, int) else None, weight])


def text_of(payload: bytes) -> str:
    text: str = orjson.loads(payload)[0]
    return text


def shown_text(payload: bytes) -> str:
    return masked(text_of(payload))


def users_record(message: Item) -> dict[str, Any] | None:
    if message.id.startswith((f"{SMS_SAMPLE.name}/", f"{SMS_SPAM.name}/")):
        return None
    text, sender, weight = orjson.loads(message.payload)
    record = {"id": message.id, "text": text} | ({"weight": weight} if weight != 1 else {})
    return record | ({"sender": sender} if sender else {})


def redact(summary: dict[str, Any], withdrawn: Sequence[Item]) -> None:
    texts = {shown_text(message.payload) for message in withdrawn}
    for campaign in summary["clusters"]:
        if campaign["sample"] in texts:
            campaign["sample"] = ""

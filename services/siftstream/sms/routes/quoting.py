"""What a route shows of a stored message."""

from collections.abc import Mapping, Sequence
from typing import Any

from siftstream.sms.live.outcomes import label_of
from siftstream.sms.live.parts import part_of
from siftstream.sms.records import POLICY, REASON, SHADOW
from siftstream.sms.routes.history import Verdict
from siftstream.verdicts.masking import masked_all, masked_recipient

SHOWN_CHARACTERS = 2000
_NAME_CHARACTERS = 200


def quoted(verdicts: Sequence[Verdict]) -> list[dict[str, Any]]:
    """Rows of `SmsMessage`."""
    texts = masked_texts([verdict.fields for verdict in verdicts])
    return [_row(verdict, text) for verdict, text in zip(verdicts, texts, strict=True)]


def masked_texts(records: Sequence[Mapping[str, Any]]) -> list[str]:
    texts = [fields["text"][:SHOWN_CHARACTERS] for fields in records]
    return masked_all(texts, [bool(part_of(fields)) for fields in records])


def plain(value: object) -> str | None:
    return str(value)[:_NAME_CHARACTERS] if isinstance(value, str | int | float) else None


def _row(verdict: Verdict, text: str) -> dict[str, Any]:
    fields, part = verdict.fields, part_of(verdict.fields)
    score, recipient = fields.get("score"), plain(fields.get("recipient"))
    is_private = not verdict.blocked or not fields["text"].startswith(text)
    return {
        "topic": verdict.topic.name,
        "partition": verdict.partition,
        "offset": verdict.record.offset,
        "time": verdict.time,
        "id": plain(fields.get("id")),
        "sender": plain(fields.get("sender")),
        "recipient": masked_recipient(recipient) if recipient and is_private else recipient,
        "customer": plain(fields.get("customer")),
        "text": text,
        "verdict": label_of(verdict.blocked),
        "score": score if isinstance(score, int | float) and 0 <= score <= 1 else None,
        "model": plain(fields.get("model")),
        "reason": plain(fields.get(REASON)),
        "policy": plain(fields.get(POLICY)),
        "shadow": plain(fields.get(SHADOW)),
        "part": part and {"index": part.number, "total": part.total},
        "masked": is_private,
    }

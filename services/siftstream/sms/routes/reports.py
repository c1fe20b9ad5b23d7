"""A correction as an operator gives it, and the whole message that it speaks of."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import msgspec
from fastapi import HTTPException
from pydantic import BaseModel, Field

from siftstream.errors import UserError
from siftstream.runtime.runtime import Runtime
from siftstream.sms.live.corrections import correction_id
from siftstream.sms.replica import Replica
from siftstream.sms.routes.history import VERDICT_TOPICS, VerdictTopic, verdict_at
from siftstream.sms.routes.requests import Name
from siftstream.sms.routes.sampled import recent_sample
from siftstream.verdicts.masking import MASK, masked
from siftstream.verdicts.sample import SMS_SAMPLE, Sampled

Fields = Mapping[str, Any]

_TOPICS = VERDICT_TOPICS | {SMS_SAMPLE.name: SMS_SAMPLE}


class SmsReport(BaseModel, extra="forbid"):
    """The right `label` for a `text`, for the message at a `topic`, `partition` and `offset`, or
    for a `correction` that is stored or was just withdrawn. Spam ends its sender's trust."""

    label: str = Field(examples=["ham", "spam"])
    text: str | None = None
    sender: Name | None = None
    customer: Name | None = None
    topic: VerdictTopic | Literal["sms.sample"] | None = None
    partition: int | None = Field(None, ge=0)
    offset: int | None = Field(None, ge=0)
    correction: str | None = None
    id: Name | None = Field(None, description="The message's own; it is not used.")


async def reported(
    runtime: Runtime, replica: Replica, reports: Sequence[SmsReport]
) -> list[list[Fields]]:
    """For each report its message, once for each who is known to have sent it."""
    messages = [await _message(runtime, replica, report) for report in reports]
    loose = [
        MASK in fields["text"] or (report.label != "ham" and not fields.get("sender"))
        for report, fields in zip(reports, messages, strict=True)
    ]
    if not any(loose):
        return [[fields] for fields in messages]
    sample = [sampled for _, sampled in await recent_sample(runtime)]
    return await asyncio.to_thread(_traced, messages, loose, sample)


async def _message(runtime: Runtime, replica: Replica, report: SmsReport) -> Fields:
    if report.topic and report.partition is not None and report.offset is not None:
        verdict = await verdict_at(runtime, _TOPICS[report.topic], report.partition, report.offset)
        if verdict is None:
            raise HTTPException(404, "there is no message at that offset; it may have expired")
        return verdict.fields | {"text": verdict.whole_text}
    if report.correction is not None:
        if held := replica.by_handle(report.correction):
            return {"text": held.text}
        raise HTTPException(404, "there is no such correction")
    if report.text is None:
        raise UserError("a correction needs a `text`, or a `topic`, `partition` and `offset`")
    return {"text": report.text, "sender": report.sender, "customer": report.customer}


def _traced(
    messages: Sequence[Fields], loose: Sequence[bool], sample: Sequence[Sampled]
) -> list[list[Fields]]:
    """Recent traffic tells who sent a bare text, and what one that was copied masked had in it."""
    by_id, by_length = defaultdict(list), defaultdict(list)
    for sampled in sample:
        by_id[correction_id(sampled.text)].append(sampled)
        by_length[len(sampled.text)].append(sampled.text)
    traced: list[list[Fields]] = []
    for fields, is_loose in zip(messages, loose, strict=True):
        text = fields["text"]
        if MASK in text:
            text = next((each for each in by_length[len(text)] if _shows_as(each, text)), text)
        seen = by_id[correction_id(text)] if is_loose and not fields.get("sender") else []
        traced.append([{**fields, "text": text}, *map(msgspec.structs.asdict, seen)])
    return traced


def _shows_as(text: str, shown: str) -> bool:
    could = all(seen in (own, MASK) for own, seen in zip(text, shown, strict=True))
    return could and masked(text) == shown

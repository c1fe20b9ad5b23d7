"""Recent verdicts from the whole deployment, and the evidence for any text."""

import asyncio
import time
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from siftstream.runtime.runtime import Runtime
from siftstream.sms.firewall import Firewall
from siftstream.sms.live.judge import Judge
from siftstream.sms.live.masking import hidden, masked, stand_in
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.parts import part_of
from siftstream.sms.records import REASON
from siftstream.sms.routes.answers import Label, SmsExplanation, SmsVerdict
from siftstream.sms.routes.common import json_response
from siftstream.sms.routes.history import Verdict, latest
from siftstream.verdicts.topics import SMS_HAM, SMS_SPAM

_SHOWN_CHARACTERS = 2000
_SHOWN_EVIDENCE = 6


class Question(BaseModel):
    text: str = Field(max_length=40_000)
    sender: str | None = None


def add_routes(routes: APIRouter, firewall: Firewall, runtime: Runtime) -> None:
    @routes.get("/verdicts", response_model=list[SmsVerdict])
    async def recent_verdicts(
        limit: Annotated[int, Query(ge=1, le=200)] = 50,
        verdict: Label | None = None,
    ) -> Response:
        """The newest first, with the present model's evidence. Ham's digits are masked."""
        judge = firewall.ready_judge()
        topics = [t for t in (SMS_HAM, SMS_SPAM) if verdict is None or t.name == f"sms.{verdict}"]
        found = await latest(runtime, topics, limit)
        return json_response(await asyncio.to_thread(lambda: [_row(v, judge) for v in found]))

    @routes.post("/explain", response_model=SmsExplanation)
    async def explain(question: Question) -> Response:
        """The verdict that a text would get now, with each step and its evidence."""
        return json_response(await asyncio.to_thread(_explain, question, firewall.ready_judge()))


def _explain(question: Question, judge: Judge) -> dict[str, Any]:
    steps = judge.model.explain(question.text)
    judgement = judge.judge(Messages.of([question.model_dump()], time.time()))
    live = judgement.outcome(0)._asdict()
    return (
        steps | live | {"model_score": steps["score"], "learned": float(judgement.scores.shifts[0])}
    )


def _row(verdict: Verdict, judge: Judge) -> dict[str, Any]:
    fields, is_ham = verdict.fields, verdict.topic == SMS_HAM
    whole = verdict.whole_text[:_SHOWN_CHARACTERS]
    evidence = judge.model.explain(stand_in(whole) if is_ham else whole)["evidence"]
    evidence = [each for each in evidence if each["feature"] not in ("the rest", "base rate")]
    text, recipient, part = fields["text"], _plain(fields.get("recipient")), part_of(fields)
    if is_ham:
        text, recipient = masked(text[:_SHOWN_CHARACTERS]), recipient and hidden(recipient)
        evidence = [each | {"feature": _masked_quotes(each["feature"])} for each in evidence]
    score = fields.get("score")
    return {
        "topic": verdict.topic.name,
        "partition": verdict.partition,
        "offset": verdict.offset,
        "time": verdict.time,
        "id": _plain(fields.get("id")),
        "sender": _plain(fields.get("sender")),
        "recipient": recipient,
        "text": text[:_SHOWN_CHARACTERS],
        "verdict": "ham" if is_ham else "spam",
        "score": score if isinstance(score, int | float) and 0 <= score <= 1 else None,
        "model": _plain(fields.get("model")),
        "reason": _plain(fields.get(REASON)),
        "part": part and {"index": part.number, "total": part.total},
        "masked": is_ham,
        "evidence": evidence[:_SHOWN_EVIDENCE],
    }


def _masked_quotes(feature: str) -> str:
    """The other features' digits only count things, as in "digits: 6"."""
    return masked(feature) if '"' in feature else feature


def _plain(value: object) -> str | None:
    return str(value)[:200] if isinstance(value, str | int | float) else None

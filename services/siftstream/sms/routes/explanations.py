"""Why a text gets its verdict: the model's evidence, and what the live filter adds to it."""

import asyncio
import time
from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from siftstream.runtime.runtime import Runtime
from siftstream.sms.firewall import Firewall
from siftstream.sms.live.duplicates import NONE
from siftstream.sms.live.history import MEANINGS, Standing
from siftstream.sms.live.judge import Judge
from siftstream.sms.live.messages import Messages
from siftstream.sms.routes.answers import SmsCorrection, SmsExplanation
from siftstream.sms.routes.common import json_response
from siftstream.sms.routes.corrections import correction_row
from siftstream.sms.routes.requests import Name


class Question(BaseModel, extra="forbid"):
    text: str = Field(max_length=40_000)
    sender: Name | None = None
    recipient: Name | None = None
    customer: Name | None = None


class SmsLiveExplanation(SmsExplanation):
    """`history` and `learned` add to the model's `log_odds`; `threshold` is the customer's."""

    history: float
    standing: str | None
    history_note: str | None
    correction: SmsCorrection | None = Field(description="The one that decided.")


def add_routes(routes: APIRouter, firewall: Firewall, runtime: Runtime) -> None:
    @routes.post("/explain", response_model=SmsLiveExplanation)
    async def explain(question: Question) -> Response:
        """The verdict that a text would get now, with each step and its evidence."""
        return json_response(await asyncio.to_thread(_explain, question, firewall.ready_judge()))


def _explain(question: Question, judge: Judge) -> dict[str, Any]:
    steps = judge.model.explain(question.text)
    judgement = judge.judge(Messages.of([question.model_dump()], time.time()), counting=False)
    scores, outcome, taught = judgement.scores, judgement.outcome(0), judge.scorer.corrections
    standing, deciding = Standing(scores.standings[0]), int(scores.deciding[0])
    decided = taught.items[deciding] if taught and deciding != NONE and not outcome.policy else None
    threshold = judge.customers.terms_of(question.customer or "").threshold
    added = {
        "model_score": steps["score"],
        "threshold": judge.model.threshold if threshold is None else threshold,
        "learned": float(scores.shifts[0]),
        "history": float(scores.history[0]),
        "standing": standing.name.lower() if standing else None,
        "history_note": MEANINGS[standing],
        "correction": correction_row(decided),
    }
    return steps | outcome._asdict() | added

"""The review queue: which messages to label, and what the labels have taught."""

import asyncio
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from siftstream.runtime import Record
from siftstream.runtime.runtime import Runtime
from siftstream.sms.firewall import Firewall
from siftstream.sms.live import review, trials
from siftstream.sms.live.judge import Judge
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.outcomes import label_of
from siftstream.sms.routes.answers import Label
from siftstream.sms.routes.common import json_response
from siftstream.sms.routes.sampled import recent_sample
from siftstream.verdicts.masking import masked_all
from siftstream.verdicts.sample import SMS_SAMPLE, Sampled


class SmsQuestion(BaseModel):
    """A message of `sms.sample`, with codes masked. `predicted` is the verdict it would get now."""

    topic: str
    partition: int
    offset: int
    time: float
    id: str | None
    sender: str | None
    customer: str | None
    text: str
    verdict: Label
    predicted: Label
    score: float


class SmsReview(BaseModel):
    """`by_doubt` is false while questions are still spread over the traffic."""

    messages: list[SmsQuestion]
    by_doubt: bool


class SmsProgress(BaseModel):
    """Of the newest `tested` answers: how many the model alone gets right, and how many the filter
    does when it was not taught them. Questions are the hardest messages, so traffic fares better.
    """

    answers: int
    tested: int
    model_right: int
    filter_right: int


def add_routes(routes: APIRouter, firewall: Firewall, runtime: Runtime) -> None:
    progress_of = lru_cache(maxsize=1)(trials.progress)

    @routes.get("/review", response_model=SmsReview)
    async def questions(limit: Annotated[int, Query(ge=1, le=200)] = 10) -> Response:
        """The messages whose labels would teach most. Post each one's `topic`, `partition` and
        `offset` to /corrections with a `label`, and ask again after ten or so."""
        judge, sample = firewall.ready_judge(), await recent_sample(runtime)

        def answer() -> Response:
            texts, corrections = [sampled.text for _, sampled in sample], judge.scorer.corrections
            learner = corrections.learner if corrections else firewall.replica.learner
            places, by_doubt = review.choose(texts, learner, corrections, limit)
            rows = _rows([sample[place] for place in places], judge)
            return json_response({"messages": rows, "by_doubt": by_doubt})

        return await asyncio.to_thread(answer)

    @routes.get("/review/progress")
    async def progress() -> SmsProgress:
        """How well the filter now predicts the answers, by cross-validation."""
        corrections = firewall.ready_judge().scorer.corrections
        if corrections is None:
            return SmsProgress(answers=0, tested=0, model_right=0, filter_right=0)
        found = await asyncio.to_thread(progress_of, corrections)
        return SmsProgress(answers=len(corrections.items), **found._asdict())


def _rows(chosen: Sequence[tuple[Record, Sampled]], judge: Judge) -> list[dict[str, Any]]:
    fields = [{"text": s.text, "sender": s.sender, "customer": s.customer} for _, s in chosen]
    messages = Messages.of(fields, [sampled.time for _, sampled in chosen])
    now, texts = judge.judge(messages, counting=False), masked_all(messages.texts)
    return [
        {
            "topic": SMS_SAMPLE.name,
            "partition": 0,
            "offset": record.offset,
            "time": sampled.time,
            "id": sampled.id or None,
            "sender": sampled.sender or None,
            "customer": sampled.customer or None,
            "text": texts[place],
            "verdict": sampled.verdict,
            "predicted": label_of(now.spam[place]),
            "score": now.outcome(place).score,
        }
        for place, (record, sampled) in enumerate(chosen)
    ]

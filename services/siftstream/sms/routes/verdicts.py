"""Recent verdicts from the whole deployment, with their evidence."""

import asyncio
import re
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from siftstream.runtime.runtime import Runtime
from siftstream.runtime.scanning import newest
from siftstream.sms.engine.explanation import BACKGROUND
from siftstream.sms.firewall import Firewall
from siftstream.sms.live.judge import Judge
from siftstream.sms.live.parts import part_of
from siftstream.sms.replica import Replica
from siftstream.sms.routes.answers import Label, SmsVerdict
from siftstream.sms.routes.common import json_response
from siftstream.sms.routes.history import Verdict, verdict_at, verdicts_of
from siftstream.sms.routes.quoting import SHOWN_CHARACTERS, quoted
from siftstream.sms.routes.search import Filters, search_for
from siftstream.verdicts.masking import MASK, stand_in

_SHOWN_EVIDENCE = 6
_FARTHEST_LOOK_BACK = 100_000


def add_routes(routes: APIRouter, firewall: Firewall, runtime: Runtime) -> None:
    @routes.get("/verdicts", response_model=list[SmsVerdict])
    async def recent_verdicts(
        limit: Annotated[int, Query(ge=1, le=200)] = 50,
        verdict: Label | None = None,
    ) -> Response:
        """The newest first, with the present model's evidence. Codes are masked."""
        judge = firewall.ready_judge()
        search = replace(search_for(Filters(verdict=verdict)), depth=_FARTHEST_LOOK_BACK)
        found = verdicts_of((await newest(runtime, search, limit)).hits)
        found = [await _with_whole_text(runtime, each) for each in found]
        return json_response(await asyncio.to_thread(_rows, found, judge, firewall.replica))


async def _with_whole_text(runtime: Runtime, verdict: Verdict) -> Verdict:
    part = part_of(verdict.fields)
    if not part or verdict.whole_text != part.text:
        return verdict
    place = verdict.topic, verdict.partition, verdict.record.offset
    return await verdict_at(runtime, *place) or verdict


def _rows(verdicts: list[Verdict], judge: Judge, replica: Replica) -> list[dict[str, Any]]:
    return [
        row
        | {"correction": replica.correction_of(verdict.whole_text)}
        | {"evidence": _evidence(verdict, judge), "evidence_model": judge.model.name}
        for row, verdict in zip(quoted(verdicts), verdicts, strict=True)
    ]


def _evidence(verdict: Verdict, judge: Judge) -> list[dict[str, Any]]:
    text = stand_in(verdict.whole_text[:SHOWN_CHARACTERS], bool(part_of(verdict.fields)))
    evidence = judge.model.explain(text)["evidence"]
    shown = [each for each in evidence if each["feature"] not in BACKGROUND]
    return [each | {"feature": _masked_quotes(each["feature"])} for each in shown[:_SHOWN_EVIDENCE]]


def _masked_quotes(feature: str) -> str:
    """The other features' digits only count things, as in "digits: 6"."""
    return re.sub(r"\d", MASK, feature) if '"' in feature else feature

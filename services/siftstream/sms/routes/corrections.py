"""Adds, lists and deletes corrections."""

import time
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Query, Response
from pydantic import BaseModel, Field

from siftstream.errors import UserError
from siftstream.runtime.runtime import Runtime
from siftstream.sms import metrics
from siftstream.sms.firewall import Firewall
from siftstream.sms.routes.answers import SmsCorrections
from siftstream.sms.routes.common import MAX_LIST, in_force, json_response
from siftstream.sms.routes.history import VERDICT_TOPICS, VerdictTopic, verdict_at
from siftstream.sms.shared_state import CORRECTIONS, checked_correction, correction_record
from siftstream.verdicts.masking import masked


class Report(BaseModel):
    """The right label for a `text`, or for the verdict at a `topic`, `partition` and `offset`."""

    label: str = Field(examples=["ham", "spam"])
    text: str | None = None
    topic: VerdictTopic | None = None
    partition: int | None = Field(None, ge=0)
    offset: int | None = Field(None, ge=0)


def add_routes(routes: APIRouter, firewall: Firewall, runtime: Runtime) -> None:
    replica = firewall.replica
    held = replica.corrections

    @routes.post("/corrections")
    async def correct(reports: Annotated[Report | list[Report], Body()]) -> dict[str, list[str]]:
        """Store one correction or a list. Answers with their ids once they are in force here."""
        firewall.ready_judge()
        reports, now = reports if isinstance(reports, list) else [reports], time.time()
        if len(reports) > MAX_LIST:
            raise HTTPException(413, f"a list may hold {MAX_LIST:,} corrections")
        corrections = [checked_correction(await _text(runtime, r), r.label, now) for r in reports]
        records = [correction_record(correction) for correction in corrections]
        held.require_room(len({key for key, _ in records if key not in held.items}))
        await runtime.publish(CORRECTIONS, records)
        for correction in corrections:
            metrics.FEEDBACK.labels("spam" if correction.spam else "ham").inc()
        if records:
            await in_force(replica, lambda: held.items.get(records[-1][0]) == corrections[-1])
        return {"corrections": [correction.id for correction in corrections]}

    @routes.get("/corrections", response_model=SmsCorrections)
    async def list_corrections(limit: Annotated[int, Query(ge=1, le=1000)] = 100) -> Response:
        """The newest first. Any of them may quote a one-time code, so digits are masked."""
        firewall.ready_judge()
        items = list(held.items.copy().items())
        rows = [
            {
                "id": key.decode(errors="replace"),
                "label": "spam" if correction.spam else "ham",
                "text": masked(correction.text),
                "time": correction.time,
            }
            for key, correction in reversed(items[-limit:])
        ]
        return json_response({"total": len(items), "corrections": rows})

    @routes.delete("/corrections/{correction_id}")
    async def delete_correction(correction_id: str) -> dict[str, str]:
        """Take a correction back, as if it had never been made."""
        firewall.ready_judge()
        key = correction_id.encode(errors="replace")
        if key not in held.items:
            raise HTTPException(404, "there is no such correction")
        await runtime.publish(CORRECTIONS, [(key, None)])
        await in_force(replica, lambda: key not in held.items)
        return {"deleted": correction_id}


async def _text(runtime: Runtime, report: Report) -> str:
    if report.text is not None:
        return report.text
    if report.topic is None or report.partition is None or report.offset is None:
        raise UserError("a correction needs a `text`, or a `topic`, `partition` and `offset`")
    topic = VERDICT_TOPICS[report.topic]
    verdict = await verdict_at(runtime, topic, report.partition, report.offset)
    if verdict is None:
        raise HTTPException(404, "there is no verdict at that offset; it may have expired")
    return verdict.whole_text

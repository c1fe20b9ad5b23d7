"""Adds, previews, lists and deletes corrections."""

import asyncio
import time
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Query, Response
from pydantic import BaseModel

from siftstream.runtime.runtime import Runtime
from siftstream.sms import metrics
from siftstream.sms.firewall import Firewall
from siftstream.sms.live.corrections import Correction
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.outcomes import label_of
from siftstream.sms.routes.answers import Label, SmsCorrection, SmsPreview
from siftstream.sms.routes.common import in_force, json_response
from siftstream.sms.routes.preview import preview
from siftstream.sms.routes.reports import Fields, SmsReport, reported
from siftstream.sms.routes.requests import Offset, OneOrMore, SearchText
from siftstream.sms.shared_state import CORRECTIONS, checked_correction, correction_record
from siftstream.verdicts.masking import masked

Reports = Annotated[list[SmsReport], OneOrMore, Body()]


class SmsCorrected(BaseModel):
    """For each report: its correction's id, the correction that it `replaced`, and the policy
    entry that still gives its message the other verdict."""

    corrections: list[str]
    replaced: list[SmsCorrection | None]
    overruled_by: list[str | None]


class SmsCorrections(BaseModel):
    """`total` is the number stored, and `found` how many match the label and the search."""

    total: int
    found: int
    corrections: list[SmsCorrection]


def correction_row(correction: Correction | None) -> dict[str, Any] | None:
    if correction is None:
        return None
    label, text = label_of(correction.spam), masked(correction.text)
    return {"id": correction.handle, "label": label, "text": text, "time": correction.time}


def add_routes(routes: APIRouter, firewall: Firewall, runtime: Runtime) -> None:
    replica = firewall.replica
    held = replica.corrections

    async def checked(reports: list[SmsReport]) -> tuple[list[Correction], list[Fields]]:
        firewall.ready_judge()
        sightings, now = await reported(runtime, replica, reports), time.time()
        corrections: dict[str, Correction] = {}
        in_order = []
        for report, seen in zip(reports, sightings, strict=True):
            new = checked_correction(seen, report.label, now)
            corrections[new.id] = new.after(corrections.get(new.id) or replica.recall(new.id))
            in_order.append(corrections[new.id])
        return in_order, [seen[0] for seen in sightings]

    @routes.post("/corrections", response_model=SmsCorrected)
    async def correct(reports: Reports) -> Response:
        """Store one correction or a list. Answers once they are in force here."""
        corrections, messages = await checked(reports)
        records = [correction_record(correction) for correction in corrections]
        replaced = [held.items.get(key) for key, _ in records]
        held.require_room(len({key for key, _ in records if key not in held.items}))
        await runtime.publish(CORRECTIONS, records)
        for correction in corrections:
            metrics.FEEDBACK.labels(label_of(correction.spam)).inc()
        if records:
            await in_force(replica, lambda: held.items.get(records[-1][0]) == corrections[-1])

        def answer() -> Response:
            now = firewall.judge.judge(Messages.of(messages, time.time()), counting=False)
            verdicts = zip(corrections, now.spam.tolist(), now.entries.tolist(), strict=True)
            content = {
                "corrections": [correction.handle for correction in corrections],
                "replaced": list(map(correction_row, replaced)),
                "overruled_by": [None if c.spam == spam else entry for c, spam, entry in verdicts],
            }
            return json_response(content)

        return await asyncio.to_thread(answer)

    @routes.post("/corrections/preview", response_model=SmsPreview)
    async def preview_corrections(reports: Reports) -> Response:
        """How much recent traffic these corrections would give another verdict. Stores nothing."""
        corrections, _ = await checked(reports)
        judge, new = firewall.judge, {correction.id: correction for correction in corrections}
        others = [each for each in list(held.items.values()) if each.id not in new]
        scorer = await asyncio.to_thread(
            judge.scorer.taught, replica.learner, [*others, *new.values()]
        )
        return json_response(await preview(runtime, judge, replace(judge, scorer=scorer)))

    @routes.get("/corrections", response_model=SmsCorrections)
    async def list_corrections(
        label: Label | None = None,
        search: SearchText = "",
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
        offset: Offset = 0,
    ) -> Response:
        """The newest first, with codes masked. `search` is an id, or a part of the shown text."""
        firewall.ready_judge()
        items = list(held.items.values())[::-1]

        def answer() -> Response:
            found = [c for c in items if label in (None, label_of(c.spam)) and _has(c, search)]
            rows = list(map(correction_row, found[offset : offset + limit]))
            return json_response({"total": len(items), "found": len(found), "corrections": rows})

        return await asyncio.to_thread(answer)

    @routes.delete("/corrections/{correction_id}")
    async def delete_correction(correction_id: str) -> dict[str, str]:
        """Take a correction back, as if it had never been made."""
        firewall.ready_judge()
        shown = replica.by_handle(correction_id)
        # Release 0.1.0 gave out the keys themselves.
        key = (shown.id if shown else correction_id).encode(errors="replace")
        if key not in held.items:
            raise HTTPException(404, "there is no such correction")
        await runtime.publish(CORRECTIONS, [(key, None)])
        await in_force(replica, lambda: key not in held.items)
        return {"deleted": correction_id}


def _has(correction: Correction, search: str) -> bool:
    """What is masked cannot be found, or a code could be guessed digit by digit."""
    wanted = search.strip().casefold()
    if wanted in ("", correction.handle):
        return True
    return wanted in correction.text.casefold() and wanted in masked(correction.text).casefold()

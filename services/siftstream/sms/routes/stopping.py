"""Stops a campaign or a ring: one request blocks a template, links, numbers and senders."""

import asyncio
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from siftstream.errors import UserError
from siftstream.runtime.runtime import Runtime
from siftstream.sms.firewall import Firewall
from siftstream.sms.live.policy.entries import Entry
from siftstream.sms.routes.answers import SmsPreview
from siftstream.sms.routes.common import json_response
from siftstream.sms.routes.drafts import SmsDraft, entries_of, require_few_texts, with_templates
from siftstream.sms.routes.entries import store
from siftstream.sms.routes.preview import preview
from siftstream.sms.routes.requests import Future, Name
from siftstream.sms.routes.sampled import recent_sample
from siftstream.sms.routes.shared_contacts import shared_contacts

Names = Annotated[list[Name], Field(max_length=50_000)]
_NAMED_PROBLEMS = 10


class SmsStop(BaseModel, extra="forbid"):
    """Each of these becomes a block of its own."""

    campaign: int | None = Field(default=None, description="Blocks this campaign's template.")
    links: Names = []
    numbers: Names = []
    senders: Names = []
    origin: str = Field(min_length=1, max_length=200, description="Such as `ring 7 senders`.")
    expires: Future | None = None


class SmsSharedContact(BaseModel):
    name: str
    settled: bool = Field(description="Whether history shows its use on earlier days.")
    senders: list[str] = Field(description="Some whose messages with it are delivered.")


class SmsStopPreview(SmsPreview):
    entries: int
    skipped: list[str] = Field(description="Why some cannot be blocked; the first ten.")
    warnings: list[SmsSharedContact]


class SmsStopped(BaseModel):
    """To undo it, delete the entries of this `origin`."""

    entries: int
    skipped: list[str]
    origin: str


def add_routes(routes: APIRouter, firewall: Firewall, runtime: Runtime) -> None:
    async def checked(stop: SmsStop, request: Request) -> tuple[list[Entry], list[str]]:
        """An entry that is there already stays, so that an operator's allow is never overruled."""
        policy, drafts = firewall.ready_judge().policy, await asyncio.to_thread(_drafts, stop)
        await with_templates(runtime.kafka, drafts)
        entries, skipped = await asyncio.to_thread(
            _usable, drafts, policy.region, request.state.operator
        )
        if not entries:
            raise UserError(skipped[0] if skipped else "there is nothing of that kind to block")
        held = policy.entries
        new = [e for e in entries if e.id not in held or (held[e.id].expires or e.time) < e.time]
        return new, skipped[:_NAMED_PROBLEMS]

    @routes.post("/stop/preview", response_model=SmsStopPreview)
    async def preview_stop(stop: SmsStop, request: Request) -> Response:
        """What a stop would do, and which of its links and numbers others use too."""
        (entries, skipped), judge = await checked(stop, request), firewall.judge
        require_few_texts(judge.policy, entries)
        changed = await asyncio.to_thread(judge.policy.changed, entries)
        effect = await preview(runtime, judge, replace(judge, policy=changed))
        sample = [message for _, message in await recent_sample(runtime)]
        shared = await asyncio.to_thread(shared_contacts, judge, entries, sample)
        warnings = [each._asdict() for each in shared]
        return json_response(
            effect | {"entries": len(entries), "skipped": skipped, "warnings": warnings}
        )

    @routes.post("/stop")
    async def stop_now(stop: SmsStop, request: Request) -> SmsStopped:
        """Block all of these that can be blocked, and have no entry yet."""
        entries, skipped = await checked(stop, request)
        await store(firewall, runtime, entries)
        return SmsStopped(entries=len(entries), skipped=skipped, origin=stop.origin)


def _drafts(stop: SmsStop) -> list[SmsDraft]:
    named = {"domain": stop.links, "number": stop.numbers, "sender": stop.senders}
    conditions: list[dict[str, object]] = [
        {condition: name} for condition, names in named.items() for name in names
    ]
    conditions += [] if stop.campaign is None else [{"campaign": stop.campaign}]
    common = {"action": "block", "origin": stop.origin, "expires": stop.expires}
    return [SmsDraft.model_validate(common | condition) for condition in conditions]


def _usable(drafts: list[SmsDraft], region: str | None, by: str) -> tuple[list[Entry], list[str]]:
    entries: dict[str, Entry] = {}
    skipped = []
    for draft in drafts:
        try:
            entries |= {entry.id: entry for entry in entries_of([draft], region, by)}
        except UserError as error:
            skipped.append(str(error))
    return list(entries.values()), skipped

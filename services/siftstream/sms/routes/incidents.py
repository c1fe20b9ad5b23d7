"""Lists incidents, and blocks or dismisses them, one by one or by a standing rule."""

import asyncio
import time
from dataclasses import replace
from typing import Annotated, Any, get_args

import msgspec
from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import BaseModel, Field

from siftstream.errors import UserError
from siftstream.runtime.runtime import Runtime
from siftstream.sms import incident_state
from siftstream.sms.incident_state import INCIDENTS, Decision, Incidents, Status
from siftstream.sms.live.incidents.cases import MAX_INCIDENTS, Incident
from siftstream.sms.live.incidents.findings import Kind
from siftstream.sms.live.policy.entries import Entry
from siftstream.sms.routes.answers import SmsEntries, SmsPreview
from siftstream.sms.routes.common import come_back, json_response
from siftstream.sms.routes.entries import entry_row, remove, store
from siftstream.sms.routes.preview import preview
from siftstream.sms.routes.requests import Future, Offset, SearchText

_LISTED_MEMBERS = 100


class SmsIncident(BaseModel):
    id: str
    kind: Kind
    status: Status
    time: float = Field(description="When it was raised.")
    first_seen: float
    last_seen: float
    recipients: int = Field(description="An estimate.")
    sender_count: int
    senders: list[str] = Field(description="A list has the first 100.")
    prefixes: list[str]
    customers: list[str]
    examples: list[str]
    entry: dict[str, Any] = Field(description="What blocks it, as POST /v1/sms/policy takes it.")


class SmsStandingRule(BaseModel, extra="forbid"):
    kind: Kind
    block: bool = True
    seconds: float | None = Field(
        default=86_400, gt=0, le=10**9, description="How long each block lasts; null is for ever."
    )


class SmsIncidents(BaseModel):
    total: int
    found: int
    open: int
    incidents: list[SmsIncident]
    rules: list[SmsStandingRule]


class SmsIncidentBlock(BaseModel, extra="forbid"):
    expires: Future | None = None


def add_routes(routes: APIRouter, incidents: Incidents, runtime: Runtime) -> None:
    firewall = incidents.firewall

    def held(incident_id: str) -> Incident:
        firewall.ready_judge()
        if incident := incidents.raised.items.get(incident_state.incident_key(incident_id)):
            return incident
        raise HTTPException(404, "there is no such incident")

    async def entry_of(incident_id: str) -> Entry:
        if entry := await asyncio.to_thread(incidents.entry_for, held(incident_id)):
            return entry
        raise UserError("the policy cannot name this incident's numbers; add an entry by hand")

    def row(incident: Incident, most: int | None = None) -> SmsIncident:
        is_farm = incident.kind == "sim_farm"
        senders = list(filter(None, incident.members if is_farm else incident.senders))
        times = {name: getattr(incident, name) for name in ("time", "first_seen", "last_seen")}
        return SmsIncident(
            id=incident.id,
            kind=incident.kind,
            status=incidents.status(incident),
            **times,
            recipients=incident.recipients,
            sender_count=len(senders),
            senders=senders[:most],
            prefixes=[] if is_farm else list(incident.members),
            customers=list(filter(None, incident.customers)),
            examples=list(incident.examples),
            entry={"action": "block"} | incident.conditions,
        )

    def rule_of(kind: Kind) -> SmsStandingRule:
        rule = incidents.decisions.items.get(incident_state.rule_key(kind))
        return SmsStandingRule(kind=kind, block=bool(rule), seconds=rule.seconds if rule else None)

    async def decide(key: bytes, decision: Decision | None) -> None:
        await runtime.publish(INCIDENTS, [incident_state.decision_record(key, decision)])
        await come_back(lambda: incidents.decisions.items.get(key) == decision)

    @routes.get("/incidents")
    def list_incidents(
        search: SearchText = "",
        kind: Kind | None = None,
        status: Status | None = None,
        limit: Annotated[int, Query(ge=1, le=MAX_INCIDENTS)] = 100,
        offset: Offset = 0,
    ) -> SmsIncidents:
        """Attacks that behaviour shows, the newest first, and the standing rules."""
        firewall.ready_judge()
        every = incidents.newest_first()
        found = [
            incident
            for incident in every
            if kind in (None, incident.kind)
            and status in (None, incidents.status(incident))
            and _mentions(incident, search.strip().casefold())
        ]
        return SmsIncidents(
            total=len(every),
            found=len(found),
            open=incidents.open_count(),
            incidents=[row(each, _LISTED_MEMBERS) for each in found[offset : offset + limit]],
            rules=list(map(rule_of, get_args(Kind))),
        )

    @routes.post("/incidents/rules")
    async def set_rule(rule: SmsStandingRule, request: Request) -> SmsStandingRule:
        """From now on block each incident of a kind unasked, or with `block` false no longer."""
        decision = Decision(request.state.operator, time.time(), rule.seconds)
        await decide(incident_state.rule_key(rule.kind), decision if rule.block else None)
        return rule_of(rule.kind)

    @routes.get("/incidents/{incident_id}")
    def incident(incident_id: str) -> SmsIncident:
        """One incident, with all its senders."""
        return row(held(incident_id))

    @routes.get("/incidents/{incident_id}/preview", response_model=SmsPreview)
    async def preview_block(incident_id: str) -> Response:
        """What blocking an incident would do to recent traffic."""
        entry, judge = await entry_of(incident_id), firewall.judge
        changed = await asyncio.to_thread(judge.policy.changed, [entry])
        return json_response(await preview(runtime, judge, replace(judge, policy=changed)))

    @routes.post("/incidents/{incident_id}/block", response_model=SmsEntries)
    async def block(
        incident_id: str, request: Request, terms: SmsIncidentBlock | None = None
    ) -> Response:
        """Store an incident's `entry`, in place of any that it has outgrown."""
        expires, now = terms.expires if terms else None, time.time()
        if expires is not None and expires <= now:
            raise UserError("`expires` is in the past; give a time to come, or a span such as 2h")
        stamp = {"time": now, "expires": expires, "by": request.state.operator}
        entry = msgspec.structs.replace(await entry_of(incident_id), **stamp)
        held_entries = firewall.policy.entries.values()
        replaced = [e for e in held_entries if e.origin == entry.origin or e.id == entry.id]
        await store(firewall, runtime, [entry])
        if outgrown := [each for each in replaced if each.id != entry.id]:
            await remove(firewall, runtime, outgrown)
        rows = [entry_row(firewall, each) for each in (entry, *replaced)]
        return json_response({"entries": rows[:1], "replaced": rows[1:]})

    @routes.post("/incidents/{incident_id}/dismissal")
    async def dismiss(incident_id: str, request: Request) -> SmsIncident:
        """It is no attack. It stays closed while it lasts, and no standing rule blocks it."""
        key = incident_state.dismissal_key(held(incident_id).id)
        await decide(key, Decision(request.state.operator, time.time()))
        return row(held(incident_id), _LISTED_MEMBERS)

    @routes.delete("/incidents/{incident_id}/dismissal")
    async def reopen(incident_id: str) -> SmsIncident:
        """Take a dismissal back."""
        await decide(incident_state.dismissal_key(held(incident_id).id), None)
        return row(held(incident_id), _LISTED_MEMBERS)


def _mentions(incident: Incident, words: str) -> bool:
    said = (
        incident.id,
        *incident.members,
        *incident.senders,
        *incident.customers,
        *incident.examples,
    )
    return not words or words in "\n".join(said).casefold()

"""The allow and block lists: the policy entries that name one sender."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Query, Request, Response
from pydantic import BaseModel

from siftstream.runtime.runtime import Runtime
from siftstream.sms.firewall import Firewall
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.policy.entries import Action, Entry
from siftstream.sms.live.senders import plain_sender
from siftstream.sms.policy_state import MAX_ENTRIES
from siftstream.sms.routes.answers import SmsSender, SmsSenders
from siftstream.sms.routes.common import json_response
from siftstream.sms.routes.drafts import SmsDraft, entries_of
from siftstream.sms.routes.entries import remove, searching, store
from siftstream.sms.routes.requests import Name, Offset, OneOrMore, SearchText
from siftstream.verdicts.indicators import normal_sender


class SmsListing(BaseModel, extra="forbid"):
    """A number in any usual spelling, a short code or a name; for one customer, or for all."""

    sender: Name
    list: Action
    customer: Name | None = None

    def draft(self) -> SmsDraft:
        customers = None if self.customer is None else [self.customer]
        return SmsDraft(action=self.list, sender=[self.sender], customer=customers)


def add_routes(routes: APIRouter, firewall: Firewall, runtime: Runtime) -> None:
    @routes.get("/senders", response_model=SmsSenders)
    async def list_senders(
        which: Annotated[Action | None, Query(alias="list")] = None,
        search: SearchText = "",
        limit: Annotated[int, Query(ge=1, le=MAX_ENTRIES)] = 100,
        offset: Offset = 0,
    ) -> Response:
        """A page of one list or both, the newest first. `search` is a sender or a part of one."""
        policy = firewall.ready_judge().policy

        def page() -> Response:
            entries = reversed(policy.entries.values())
            listed = [e for e in entries if e.sender and e.is_listing and which in (None, e.action)]
            found = list(filter(searching(policy, search), listed))
            rows = [_row(entry) for entry in found[offset : offset + limit]]
            return json_response({"total": len(listed), "found": len(found), "senders": rows})

        return await asyncio.to_thread(page)

    @routes.post("/senders", response_model=list[SmsSender])
    async def add_senders(
        listings: Annotated[list[SmsListing], OneOrMore, Body()], request: Request
    ) -> Response:
        """Put one sender, or several, on a list and so off the other."""
        region, by = firewall.ready_judge().policy.region, request.state.operator
        entries = await asyncio.to_thread(
            lambda: entries_of([listing.draft() for listing in listings], region, by)
        )
        await store(firewall, runtime, entries)
        return json_response([_row(entry) for entry in entries])

    @routes.delete("/senders")
    async def remove_sender(sender: str, customer: str | None = None) -> dict[str, list[str]]:
        """Take one entry off its list: the one spelt so, or else the only one that matches."""
        policy, scope = firewall.ready_judge().policy, (customer,) if customer else ()
        candidates = policy.candidates(Messages.of([{"text": "", "sender": sender}]))
        matching = [e for e, _ in candidates if e.is_listing and e.customer == scope]
        spellings = sender, normal_sender(plain_sender(sender), policy.region)
        same = (entry for each in spellings for entry in matching if entry.sender[0] == each)
        if not matching:
            raise HTTPException(404, "that sender is on no list")
        if (entry := next(same, matching[0] if len(matching) == 1 else None)) is None:
            names = " and ".join(each.sender[0] for each in matching)
            raise HTTPException(409, f"that matches {names}; say which")
        await remove(firewall, runtime, [entry])
        return {"deleted": list(entry.sender)}


def _row(entry: Entry) -> dict[str, Any]:
    row = {"sender": entry.sender[0], "list": entry.action, "time": entry.time, "id": entry.id}
    return row | {"customer": ", ".join(entry.customer) or None, "expires": entry.expires}

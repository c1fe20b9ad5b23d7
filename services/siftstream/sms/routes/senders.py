"""Changes and shows the allow and block lists."""

import asyncio
import time
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Query, Response
from pydantic import BaseModel, Field

from siftstream.errors import UserError
from siftstream.runtime.runtime import Runtime
from siftstream.sms.firewall import Firewall
from siftstream.sms.live.senders import MAX_SENDER_LENGTH, Listing
from siftstream.sms.policy_state import MAX_LISTINGS, SENDERS, listing_record
from siftstream.sms.routes.answers import SenderList, SmsSender, SmsSenders
from siftstream.sms.routes.common import MAX_LIST, in_force, json_response
from siftstream.verdicts.indicators import normal_sender


class Entry(BaseModel):
    """A number in any usual spelling, a short code or a name."""

    sender: str = Field(max_length=MAX_SENDER_LENGTH, coerce_numbers_to_str=True)
    list: SenderList


def add_routes(routes: APIRouter, firewall: Firewall, runtime: Runtime) -> None:
    replica = firewall.replica
    held = firewall.senders

    def listing_of(entry: Entry) -> Listing:
        if not (sender := normal_sender(entry.sender, replica.region)):
            raise UserError("`sender` is empty")
        return Listing(sender, entry.list == "block", time.time())

    @routes.get("/senders", response_model=SmsSenders)
    async def list_senders(
        which: Annotated[SenderList | None, Query(alias="list")] = None,
        search: Annotated[str, Query(max_length=MAX_SENDER_LENGTH)] = "",
        limit: Annotated[int, Query(ge=1, le=MAX_LISTINGS)] = 100,
        offset: Annotated[int, Query(ge=0)] = 0,
    ) -> Response:
        """A page of one list or both, the newest first. `search` is any part of a sender."""
        firewall.ready_judge()
        listings, wanted = reversed(held.items.copy().values()), search.strip().casefold()

        def page() -> Response:
            listed = [each for each in listings if which in (None, _list_of(each))]
            found = [each for each in listed if wanted in each.sender.casefold()]
            rows = [_row(each) for each in found[offset : offset + limit]]
            return json_response({"total": len(listed), "found": len(found), "senders": rows})

        return await asyncio.to_thread(page)

    @routes.post("/senders", response_model=list[SmsSender])
    async def add_senders(entries: Annotated[Entry | list[Entry], Body()]) -> Response:
        """Put one sender, or several, on a list and so off the other."""
        firewall.ready_judge()
        entries = entries if isinstance(entries, list) else [entries]
        if len(entries) > MAX_LIST:
            raise HTTPException(413, f"a list may hold {MAX_LIST:,} senders")
        listings = await asyncio.to_thread(lambda: [listing_of(entry) for entry in entries])
        records = [listing_record(listing) for listing in listings]
        held.require_room(len({key for key, _ in records if key not in held.items}))
        await runtime.publish(SENDERS, records)
        if records:
            await in_force(replica, lambda: held.items.get(records[-1][0]) == listings[-1])
        return json_response([_row(listing) for listing in listings])

    @routes.delete("/senders")
    async def remove_sender(sender: str) -> dict[str, list[str]]:
        """Take a sender, in any of its spellings, off its list."""
        keys = [each.sender.encode() for each in firewall.ready_judge().policy.matching(sender)]
        if not keys:
            raise HTTPException(404, "that sender is on no list")
        await runtime.publish(SENDERS, [(key, None) for key in keys])
        await in_force(replica, lambda: keys[-1] not in held.items)
        return {"deleted": [key.decode() for key in keys]}


def _list_of(listing: Listing) -> SenderList:
    return "block" if listing.blocked else "allow"


def _row(listing: Listing) -> dict[str, Any]:
    return {"sender": listing.sender, "list": _list_of(listing), "time": listing.time}

"""Adds, previews, lists and removes policy entries."""

import asyncio
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Query, Request, Response

from siftstream.runtime.runtime import Runtime
from siftstream.sms.firewall import Firewall
from siftstream.sms.live.policy.entries import Action, Entry
from siftstream.sms.routes.answers import SmsEntries, SmsEntryPage, SmsPreview, SmsRemoved
from siftstream.sms.routes.common import MAX_LIST, json_response
from siftstream.sms.routes.drafts import SmsDraft, entries_of, require_few_texts, with_templates
from siftstream.sms.routes.entries import entry_row, remove, searching, store
from siftstream.sms.routes.preview import preview
from siftstream.sms.routes.requests import Offset, OneOrMore, SearchText

Drafts = Annotated[list[SmsDraft], OneOrMore, Body()]


def add_routes(routes: APIRouter, firewall: Firewall, runtime: Runtime) -> None:
    async def checked(drafts: list[SmsDraft], request: Request) -> list[Entry]:
        region = firewall.ready_judge().policy.region
        await with_templates(runtime.kafka, drafts)
        return await asyncio.to_thread(entries_of, drafts, region, request.state.operator)

    def held(entry_id: str) -> Entry:
        if entry := firewall.ready_judge().policy.entries.get(entry_id):
            return entry
        raise HTTPException(404, "there is no such entry")

    def rows(entries: list[Entry]) -> list[dict[str, Any]]:
        return [entry_row(firewall, entry) for entry in entries]

    @routes.post("/policy", response_model=SmsEntries)
    async def add_entries(drafts: Drafts, request: Request, keep: bool = False) -> Response:
        """Store one entry or a list, all or none. One with the same conditions is `replaced`;
        with `keep`, it stays unless it has the same `origin`."""
        entries, old = await checked(drafts, request), firewall.policy.entries
        if keep:
            entries = [
                entry for entry in entries if old.get(entry.id, entry).origin == entry.origin
            ]
        await store(firewall, runtime, entries)
        replaced = [old[entry.id] for entry in entries if entry.id in old]
        return await asyncio.to_thread(
            lambda: json_response({"entries": rows(entries), "replaced": rows(replaced)})
        )

    @routes.post("/policy/preview", response_model=SmsPreview)
    async def preview_entries(drafts: Drafts, request: Request) -> Response:
        """What storing these entries would do to recent traffic. Nothing is stored."""
        entries, judge = await checked(drafts, request), firewall.judge
        require_few_texts(judge.policy, entries)
        changed = await asyncio.to_thread(judge.policy.changed, entries)
        return json_response(await preview(runtime, judge, replace(judge, policy=changed)))

    @routes.get("/policy/{entry_id}/preview", response_model=SmsPreview)
    async def preview_removal(entry_id: str) -> Response:
        """What removing an entry would do to recent traffic."""
        entry, judge = held(entry_id), firewall.judge
        changed = await asyncio.to_thread(judge.policy.changed, (), [entry.id])
        return json_response(await preview(runtime, judge, replace(judge, policy=changed)))

    @routes.get("/policy", response_model=SmsEntryPage)
    async def list_entries(
        search: SearchText = "",
        action: Action | None = None,
        customer: str | None = None,
        origin: str | None = None,
        by_hits: bool = False,
        limit: Annotated[int, Query(ge=1, le=MAX_LIST)] = 100,
        offset: Offset = 0,
    ) -> Response:
        """A page of entries: the newest first, or those with most hits."""
        policy, hits = firewall.ready_judge().policy, firewall.tallies.hits.copy()

        def page() -> Response:
            chosen = (
                entry
                for entry in reversed(policy.entries.values())
                if action in (None, entry.action)
                and origin in (None, entry.origin)
                and (customer is None or customer in entry.customer)
            )
            found = list(filter(searching(policy, search), chosen))
            if by_hits:
                found.sort(key=lambda entry: -hits[entry.id].count if entry.id in hits else 0)
            counts = {"total": len(policy.entries), "found": len(found)}
            return json_response(counts | {"entries": rows(found[offset : offset + limit])})

        return await asyncio.to_thread(page)

    @routes.delete("/policy/{entry_id}", response_model=SmsRemoved)
    async def remove_entry(entry_id: str) -> Response:
        """Remove one entry, and no other. The answer holds it."""
        entry = held(entry_id)
        await remove(firewall, runtime, [entry])
        return json_response({"removed": 1, "entries": rows([entry])})

    @routes.delete("/policy", response_model=SmsRemoved)
    async def remove_origin(
        origin: Annotated[str, Query(min_length=1)], before: float | None = None
    ) -> Response:
        """Remove all entries of a feed, or those stored `before` a time. The answer holds 100."""
        entries = [
            entry
            for entry in firewall.ready_judge().policy.entries.values()
            if entry.origin == origin and (before is None or entry.time < before)
        ]
        if entries:
            await remove(firewall, runtime, entries)
        return json_response({"removed": len(entries), "entries": rows(entries[:100])})

"""Finds any message that Kafka still holds, and releases a blocked one."""

import asyncio
import math
import time
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, Field

from siftstream.errors import Unavailable, UserError
from siftstream.kafka.records import Outgoing
from siftstream.runtime.runtime import Runtime
from siftstream.runtime.scanning import newest
from siftstream.sms.firewall import Firewall
from siftstream.sms.live.outcomes import Outcome
from siftstream.sms.records import RELEASED, closing, without_closing
from siftstream.sms.routes.answers import Label, SmsMessages, SmsReleased
from siftstream.sms.routes.common import come_back, json_response
from siftstream.sms.routes.history import (
    VERDICT_TOPICS,
    Verdict,
    VerdictTopic,
    parts_at,
    verdicts_of,
)
from siftstream.sms.routes.quoting import plain, quoted
from siftstream.sms.routes.requests import Past
from siftstream.sms.routes.search import Filters, search_for
from siftstream.sms.stages.releasing import REQUESTS, release_key, release_request

_DEFAULT_SECONDS = 3600
_RELEASE_SECONDS = 20
# Searches share the processor with the filter.
_SEARCHES_AT_ONCE = 2

Wanted = Annotated[str | None, Query(max_length=1000)]


class SmsPlace(BaseModel, extra="forbid"):
    topic: VerdictTopic
    partition: int = Field(ge=0)
    offset: int = Field(ge=0)


def add_routes(routes: APIRouter, firewall: Firewall, runtime: Runtime) -> None:
    searching = asyncio.Semaphore(_SEARCHES_AT_ONCE)

    @routes.get("/messages", response_model=SmsMessages)
    async def find_messages(
        id: Wanted = None,
        sender: Wanted = None,
        recipient: Wanted = None,
        customer: Wanted = None,
        text: Wanted = None,
        verdict: Label | None = None,
        policy: Wanted = None,
        shadow: Label | None = None,
        since: Past | None = None,
        until: Past | None = None,
        limit: Annotated[int, Query(ge=1, le=1000)] = 50,
        cursor: Wanted = None,
    ) -> Response:
        """The newest first; by default of the last hour. `next` is the next page's `cursor`."""
        region, end = firewall.ready_judge().policy.region, math.inf if until is None else until
        start = max(0, min(end, time.time()) - _DEFAULT_SECONDS) if since is None else since
        if start > end:
            raise UserError("`since` is after `until`")
        names = id, sender, recipient, customer, text
        search = search_for(Filters(*names, verdict, policy, shadow, start, end, region))
        async with searching:
            page = await newest(runtime, search, limit, cursor)

        def answer() -> Response:
            found = verdicts_of(page.hits)
            rows = [
                row
                | {"released": _key(each) in firewall.released}
                | {"correction": firewall.replica.correction_of(each.whole_text)}
                for row, each in zip(quoted(found), found, strict=True)
            ]
            return json_response({"messages": rows, "next": page.cursor, "since": start})

        return await asyncio.to_thread(answer)

    @routes.post("/release")
    async def release(place: SmsPlace) -> SmsReleased:
        """Put a blocked message, with all its parts, on `sms.ham`. Asking again does nothing."""
        firewall.ready_judge()
        parts = await parts_at(runtime, VERDICT_TOPICS[place.topic], place.partition, place.offset)
        if not parts:
            raise HTTPException(404, "there is no message at that offset; it may have expired")
        if not all(part.blocked for part in parts):
            raise UserError("that message was not blocked")
        records = {_key(part): _as_released(part) for part in parts}
        already = firewall.released.issuperset(records)
        if not already:
            await runtime.forward(REQUESTS, [(RELEASED, None, release_request(records))])
            if not await come_back(lambda: firewall.released.issuperset(records), _RELEASE_SECONDS):
                raise Unavailable("the release is stored, and waits for a worker to deliver it")
        return SmsReleased(id=plain(parts[0].fields.get("id")), parts=len(parts), already=already)


def _key(verdict: Verdict) -> bytes:
    return release_key(verdict.topic, verdict.partition, verdict.record)


def _as_released(verdict: Verdict) -> Outgoing:
    record, model = verdict.record, plain(verdict.fields.get("model")) or ""
    body = without_closing(record.value or b"", verdict.fields)
    return record.key, body + closing(model, Outcome("ham", 0.0, RELEASED)), record.headers

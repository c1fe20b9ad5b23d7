"""Customers' terms and traffic, and shadow mode for the whole deployment."""

import math
import time
from collections import Counter
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Query
from pydantic import BaseModel, Field, StrictBool

from siftstream.runtime.runtime import Runtime
from siftstream.sms.firewall import Firewall
from siftstream.sms.live.policy import values
from siftstream.sms.live.policy.customers import EVERYONE, Terms
from siftstream.sms.policy_state import CUSTOMERS, terms_record
from siftstream.sms.routes.answers import SmsCustomers
from siftstream.sms.routes.common import MAX_LIST, come_back
from siftstream.sms.routes.requests import Name, Offset, Past, SearchText
from siftstream.sms.stages.totals import HOUR, Traffic
from siftstream.sms.tallies import ROUTE, TALLIES


class SmsShadow(BaseModel, extra="forbid"):
    shadow: StrictBool


class SmsTerms(BaseModel, extra="forbid"):
    """A field that is left out stays as it is. A `threshold` of null is the deployment's."""

    customer: Name
    threshold: float | None = Field(None, ge=0, le=1)
    shadow: StrictBool = False


def add_routes(routes: APIRouter, firewall: Firewall, runtime: Runtime) -> None:
    async def store(terms: Terms) -> None:
        key, value = terms_record(terms)
        firewall.terms.require_room(bool(value) and key not in firewall.terms.items)
        await runtime.publish(CUSTOMERS, [(key, value)])
        await come_back(lambda: firewall.customers.terms_of(terms.customer) == terms)

    @routes.get("/customers", response_model=SmsCustomers)
    async def report(
        search: SearchText = "",
        since: Past | None = None,
        until: Past | None = None,
        limit: Annotated[int, Query(ge=1, le=MAX_LIST)] = 100,
        offset: Offset = 0,
    ) -> dict[str, Any]:
        """Each customer's terms and traffic, the busiest first; by default of the last day."""
        judge, end = firewall.ready_judge(), math.inf if until is None else until
        start = min(end, time.time()) - 24 * HOUR if since is None else since
        traffic = await runtime.ask(TALLIES, ROUTE, lambda totals: totals.traffic(start, end))
        entries = Counter(name for e in judge.policy.entries.values() for name in e.customer)
        names = {*traffic, *entries, *judge.customers.terms}
        counts = {n: traffic.get(n, Traffic()) for n in names if search.casefold() in n.casefold()}
        page = sorted(counts, key=lambda name: (-counts[name].messages, name))[
            offset : offset + limit
        ]
        rows = [
            msgspec.structs.asdict(judge.customers.terms.get(name, Terms(name)))
            | {"customer": name or None, "entries": entries[name]}
            | counts[name]._asdict()
            for name in page
        ]
        totals = {"total": len(names), "found": len(counts), "since": start // HOUR * HOUR}
        return totals | {"shadow": judge.customers.all_in_shadow, "customers": rows}

    @routes.post("/customers")
    async def set_terms(change: SmsTerms) -> SmsTerms:
        """Give a customer its own threshold, or switch its shadow mode."""
        old = firewall.ready_judge().customers.terms_of(values.customer(change.customer))
        terms = msgspec.structs.replace(
            old, **change.model_dump(exclude_unset=True, exclude={"customer"})
        )
        await store(terms)
        return SmsTerms(**msgspec.structs.asdict(terms))

    @routes.get("/shadow")
    async def shadow() -> SmsShadow:
        """Whether the whole deployment is in shadow mode."""
        return SmsShadow(shadow=firewall.ready_judge().customers.all_in_shadow)

    @routes.post("/shadow")
    async def set_shadow(change: SmsShadow) -> SmsShadow:
        """Deliver everything, marked with what would have happened; or block again."""
        firewall.ready_judge()
        await store(Terms(EVERYONE, shadow=change.shadow))
        return change

"""Stores, removes and finds policy entries, for every route that has to do with them."""

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import Any

from siftstream.runtime.runtime import Runtime
from siftstream.sms.firewall import Firewall
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.policy.entries import Entry
from siftstream.sms.live.policy.index import Policy
from siftstream.sms.live.policy.numbers import compact
from siftstream.sms.policy_state import POLICY, entry_key, entry_record
from siftstream.sms.routes.common import come_back
from siftstream.sms.routes.drafts import require_few_texts
from siftstream.sms.tallies import Hits

_NO_HITS = Hits()


async def store(firewall: Firewall, runtime: Runtime, entries: Sequence[Entry]) -> None:
    """Returns once they are in force on this worker."""
    policy = firewall.policy
    firewall.entries.require_room(len({entry.id for entry in entries} - policy.entries.keys()))
    require_few_texts(policy, entries)
    if entries:
        await runtime.publish(POLICY, await asyncio.to_thread(list, map(entry_record, entries)))
        await come_back(lambda: firewall.policy.entries.get(entries[-1].id) == entries[-1])


async def remove(firewall: Firewall, runtime: Runtime, entries: Sequence[Entry]) -> None:
    await runtime.publish(POLICY, [(entry_key(entry), None) for entry in entries])
    await come_back(lambda: entries[-1].id not in firewall.policy.entries)


def searching(policy: Policy, search: str) -> Callable[[Entry], bool]:
    """Finds any part of an entry, and what a sender, number or link as it was typed would meet."""
    wanted = " ".join(search.casefold().split())
    if not wanted:
        return lambda _: True
    digits = compact(search).lstrip("+").lstrip("0")
    spellings = {wanted, digits} if digits.isdigit() else {wanted}
    typed = Messages.of([{"text": search, "sender": search, "recipient": search}])
    met = {entry.id for entry, _ in policy.candidates(typed)}

    def test(entry: Entry) -> bool:
        values = (value for each in entry.conditions.values() for value in each)
        said = "\n".join([entry.id, entry.note, entry.origin, *values]).casefold()
        return entry.id in met or any(spelling in said for spelling in spellings)

    return test


def entry_row(firewall: Firewall, entry: Entry) -> dict[str, Any]:
    """An `SmsEntry`."""
    hits = firewall.tallies.hits.get(entry.id, _NO_HITS)
    conditions = {kind: v[0] if len(v) == 1 else v for kind, v in entry.conditions.items()}
    given = ("campaign", "rate", "expires", "note", "origin", "by", "time")
    return (
        {"id": entry.id, "action": entry.action}
        | conditions
        | {name: getattr(entry, name) for name in given}
        | {"expired": entry.expires is not None and entry.expires <= time.time()}
        | {"hits": hits.count, "last_hit": hits.last}
    )

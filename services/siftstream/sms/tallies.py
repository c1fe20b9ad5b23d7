"""A worker's counts for entries and customers, on their way to the deployment's totals and back."""

import asyncio
import threading
import uuid
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress

import msgspec

from siftstream.errors import Unavailable, UserError
from siftstream.formats import Format
from siftstream.kafka.topics import shared_topic, state_topic, work_topic
from siftstream.runtime import Record
from siftstream.runtime.runtime import Runtime
from siftstream.sms.live.judge import Judgement
from siftstream.sms.live.outcomes import Reason
from siftstream.sms.live.policy.rates import Rates
from siftstream.sms.live.policy.values import MAX_CUSTOMER_LENGTH
from siftstream.sms.policy_state import decoded

TALLIES = replace(work_topic("sms-tallies"), partitions=1)
TOTALS = replace(state_topic("sms-tallies"), partitions=1)
HITS = shared_topic("sms-hits")
ROUTE = "tallies"
# Stands for the customers beyond a limit, so that made-up names cannot fill the memory.
OTHERS = "(others)"

TALLY, HIT_COUNT = Format("sms-tally", 1), Format("sms-hits", 1)

_PERIOD_SECONDS = 0.5
_MOST_CUSTOMERS = 10_000

# By second, the messages that an entry's rate let pass.
Passed = dict[int, int]


class Tally(msgspec.Struct):
    """What one worker has counted since its last tally."""

    worker: str = ""
    hits: dict[str, int] = {}
    passed: dict[str, Passed] = {}
    messages: dict[str, int] = {}
    blocked: dict[str, int] = {}
    would_block: dict[str, int] = {}

    def sealed(self) -> bytes:
        return TALLY.seal(msgspec.json.encode(self))


class Hits(msgspec.Struct, omit_defaults=True):
    """One entry's totals. `passed` is by worker."""

    count: int = 0
    last: float | None = None
    passed: dict[str, Passed] = {}


class Tallies:
    def __init__(self, rates: Rates) -> None:
        self.hits: dict[str, Hits] = {}
        self._rates, self._worker = rates, uuid.uuid4().hex
        self._unsent: Tally | None = None
        self._counters = [Counter[str]() for _ in range(4)]
        self._lock, self._sending = threading.Lock(), asyncio.Lock()

    def count(self, customers: Sequence[str], judgement: Judgement) -> None:
        entries = judgement.entries[judgement.reasons > Reason.CORRECTION].tolist()
        if any(customers):
            flags = judgement.blocked, judgement.spam & judgement.shadow
            counts = [
                Counter(customers),
                *(Counter(compress(customers, f.tolist())) for f in flags),
            ]
        else:
            spam, blocked = int(judgement.spam.sum()), int(judgement.blocked.sum())
            counts = [Counter({"": n}) for n in (len(customers), blocked, spam - blocked)]
        with self._lock:
            hits, *by_customer = self._counters
            hits.update(entries)
            for written in counts[0]:
                name = _storable(written)
                if name not in by_customer[0] and len(by_customer[0]) >= _MOST_CUSTOMERS:
                    name = OTHERS
                for total, count in zip(by_customer, counts, strict=True):
                    total[name] += count[written]

    async def keep_sending(self, runtime: Runtime) -> None:
        while True:
            await asyncio.sleep(_PERIOD_SECONDS)
            with suppress(Unavailable):
                await self.send(runtime)

    async def send(self, runtime: Runtime) -> None:
        async with self._sending:
            tally = self._unsent = self._unsent or self._take()
            if tally.messages or tally.passed:
                await runtime.forward(TALLIES, [(ROUTE, None, tally.sealed())])
            self._unsent = None

    def apply(self, records: Sequence[Record]) -> None:
        for record in records:
            entry = (record.key or b"").decode(errors="replace")
            try:
                hits = self.hits[entry] = decoded(HIT_COUNT, record.value or b"", Hits)
            except UserError:
                self.hits.pop(entry, None)
                hits = Hits()
            others = [Counter(its) for worker, its in hits.passed.items() if worker != self._worker]
            if others:
                self._rates.elsewhere[entry] = sum(others, Counter[int]())
            else:
                self._rates.elsewhere.pop(entry, None)

    def _take(self) -> Tally:
        with self._lock:
            (hits, *by_customer), self._counters = self._counters, [Counter() for _ in range(4)]
        return Tally(self._worker, hits, self._rates.take_unshared(), *by_customer)


def _storable(customer: str) -> str:
    return customer[:MAX_CUSTOMER_LENGTH].encode(errors="replace").decode()

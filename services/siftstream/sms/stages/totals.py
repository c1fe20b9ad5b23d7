"""Adds up all workers' tallies: each entry's hits, and each customer's traffic by the hour."""

import operator
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from siftstream.errors import Refused, UserError
from siftstream.formats import Format
from siftstream.runtime import Forwarded, Output, Processor
from siftstream.sms.firewall import Firewall
from siftstream.sms.live.policy.rates import WINDOW_SECONDS
from siftstream.sms.policy_state import decoded
from siftstream.sms.tallies import HIT_COUNT, HITS, OTHERS, TALLY, Hits, Tally

HOUR = 3600
_HOURS_KEPT = 35 * 24
_CUSTOMERS_AN_HOUR = 2000
_TRAFFIC = Format("sms-traffic", 1)


class Traffic(NamedTuple):
    messages: int = 0
    blocked: int = 0
    # Those that shadow mode let through.
    would_block: int = 0

    def plus(self, other: Iterable[int]) -> "Traffic":
        return Traffic(*map(operator.add, self, other))


class Totals(Processor):
    def __init__(self, firewall: Firewall) -> None:
        self._firewall = firewall
        self._hits: dict[str, Hits] = {}
        self._hours: dict[int, dict[str, Traffic]] = defaultdict(dict)

    def restore(self, state: dict[bytes, bytes]) -> None:
        for key, value in state.items():
            first, _, name = key.decode().partition("/")
            if first == "hits":
                self._hits[name] = decoded(HIT_COUNT, value, Hits)
            else:
                self._hours[int(first)][name] = decoded(_TRAFFIC, value, Traffic)

    def process(self, records: Sequence[Forwarded], out: Output) -> None:
        changed: set[str] = set()
        for record in records:
            try:
                tally = decoded(TALLY, record.value or b"", Tally)
            except UserError as error:
                out.reject(record, Refused("invalid_field", str(error)))
                continue
            now = record.timestamp / 1000
            if int(now // HOUR) not in self._hours:
                self._forget_old(now, out)
            self._add_traffic(tally, int(now // HOUR), out)
            changed |= self._add_hits(tally, now)
        for entry in changed & self._hits.keys():
            self._store(entry, HIT_COUNT.seal(msgspec.json.encode(self._hits[entry])), out)

    def traffic(self, since: float, until: float) -> dict[str, Traffic]:
        """By customer, in the hours that lie between the two times, wholly or in part."""
        totals: dict[str, Traffic] = {}
        for hour, customers in self._hours.items():
            if since < (hour + 1) * HOUR and hour * HOUR < until:
                for name, traffic in customers.items():
                    totals[name] = totals.get(name, Traffic()).plus(traffic)
        return totals

    def _add_traffic(self, tally: Tally, hour: int, out: Output) -> None:
        customers = self._hours[hour]
        for name, messages in tally.messages.items():
            more = messages, tally.blocked.get(name, 0), tally.would_block.get(name, 0)
            is_known = name in customers or name in self._firewall.customers.terms
            kept = name if is_known or len(customers) < _CUSTOMERS_AN_HOUR else OTHERS
            customers[kept] = customers.get(kept, Traffic()).plus(more)
            out.put(f"{hour}/{kept}".encode(), _TRAFFIC.seal(msgspec.json.encode(customers[kept])))

    def _add_hits(self, tally: Tally, now: float) -> set[str]:
        for entry, count in tally.hits.items():
            hits = self._hits.setdefault(entry, Hits())
            hits.count, hits.last = hits.count + count, now
        for entry, passed in tally.passed.items():
            hits, start = self._hits.setdefault(entry, Hits()), max(passed) - WINDOW_SECONDS
            hits.passed = {worker: its for worker, its in hits.passed.items() if max(its) > start}
            hits.passed[tally.worker] = passed
        return tally.hits.keys() | tally.passed.keys()

    def _forget_old(self, now: float, out: Output) -> None:
        for hour in [hour for hour in self._hours if hour < now // HOUR - _HOURS_KEPT]:
            for name in self._hours.pop(hour):
                out.put(f"{hour}/{name}".encode(), None)
        for entry in self._hits.keys() - self._firewall.policy.entries.keys():
            del self._hits[entry]
            self._store(entry, None, out)

    def _store(self, entry: str, value: bytes | None, out: Output) -> None:
        out.put(f"hits/{entry}".encode(), value)
        out.emit(HITS, entry.encode(), value)

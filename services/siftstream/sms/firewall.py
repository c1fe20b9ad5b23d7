"""A worker's whole filter: what it has learned, and the operator's policy on top."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from siftstream.errors import Unavailable
from siftstream.runtime import Followed, Record
from siftstream.sms import metrics, policy_state
from siftstream.sms.live.judge import Judge
from siftstream.sms.live.policy.customers import Customers
from siftstream.sms.live.policy.index import Policy
from siftstream.sms.live.policy.rates import Rates
from siftstream.sms.replica import Replica, Table
from siftstream.sms.tallies import HITS, Tallies


class Firewall:
    def __init__(self, replica: Replica) -> None:
        self.replica = replica
        self.policy, self.customers, self._rates = Policy(replica.region), Customers(), Rates()
        self.entries = Table(policy_state.read_entry, policy_state.MAX_ENTRIES, "policy entries")
        self.terms = Table(policy_state.read_terms, policy_state.MAX_CUSTOMERS, "customers' terms")
        self.tallies = Tallies(self._rates)
        # The messages that operators have released, each as `release_key` names it.
        self.released: set[bytes] = set()
        self._counts: Counter[tuple[str, bool]] = Counter()
        self._expose_metrics()

    @property
    def judge(self) -> Judge:
        """Take it once for a batch."""
        return Judge(self.replica.scorer, self.policy, self.customers, self._rates)

    def ready_judge(self) -> Judge:
        """No answer may come from a worker that lacks part of the shared state."""
        if not self.replica.ready:
            raise Unavailable("the filter is starting")
        return self.judge

    def followed(self) -> list[Followed]:
        return [
            Followed(policy_state.POLICY, self._apply_entries),
            Followed(policy_state.CUSTOMERS, self._apply_terms),
            Followed(HITS, self.tallies.apply),
            Followed(policy_state.RELEASED, self._apply_releases),
        ]

    def _apply_entries(self, records: Sequence[Record]) -> None:
        held, keys = self.entries.items, dict.fromkeys(record.key or b"" for record in records)
        removed = [held[key] for key in keys if key in held]
        self.entries.apply(records)
        added = [held[key] for key in keys if key in held]
        self.policy = self.policy.changed(added, [entry.id for entry in removed])
        self._rates.forget(e.id for e in removed if e.id not in self.policy.entries)
        self._counts.update((entry.action, entry.is_listing) for entry in added)
        self._counts.subtract((entry.action, entry.is_listing) for entry in removed)

    def _apply_terms(self, records: Sequence[Record]) -> None:
        self.terms.apply(records)
        self.customers = Customers(self.terms.items.values())

    def _apply_releases(self, records: Sequence[Record]) -> None:
        self.released.update(record.key or b"" for record in records)

    def listed(self, action: str) -> int:
        return self._counts[action, True]

    def _entry_count(self, action: str) -> int:
        return self._counts[action, True] + self._counts[action, False]

    def _expose_metrics(self) -> None:
        for action in ("allow", "block"):
            metrics.LISTED.labels(action).set_function(partial(self.listed, action))
            metrics.ENTRIES.labels(action).set_function(partial(self._entry_count, action))
        tables = self.entries, self.terms
        metrics.UNREADABLE.set_function(
            lambda: self.replica.unreadable + sum(len(table.unreadable) for table in tables)
        )

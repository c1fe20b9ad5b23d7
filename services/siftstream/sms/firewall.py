"""A worker's whole filter: what it has learned, and the operator's policy on top."""

from collections.abc import Sequence

from siftstream.errors import Unavailable
from siftstream.runtime import Followed, Record
from siftstream.sms import metrics, policy_state
from siftstream.sms.live.judge import Judge
from siftstream.sms.live.senders import SenderLists
from siftstream.sms.replica import Replica, Table


class Firewall:
    def __init__(self, replica: Replica) -> None:
        self.replica = replica
        self.senders = Table(policy_state.read_listing, policy_state.MAX_LISTINGS, "listed senders")
        self._apply([])
        metrics.UNREADABLE.set_function(lambda: replica.unreadable + len(self.senders.unreadable))

    @property
    def judge(self) -> Judge:
        """Take it once for a batch."""
        return Judge(self.replica.scorer, self._lists)

    def ready_judge(self) -> Judge:
        """No answer may come from a worker that lacks part of the shared state."""
        if not self.replica.ready:
            raise Unavailable("the filter is starting")
        return self.judge

    def followed(self) -> list[Followed]:
        return [Followed(policy_state.SENDERS, self._apply)]

    def _apply(self, records: Sequence[Record]) -> None:
        self.senders.apply(records)
        listings = self.senders.items.values()
        self._lists = SenderLists(listings, self.replica.region)
        for name in ("allow", "block"):
            metrics.LISTED.labels(name).set(sum(e.blocked == (name == "block") for e in listings))

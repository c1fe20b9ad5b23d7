"""Gathers findings into incidents, so that one attack is one incident for as long as it lasts."""

import hashlib

import msgspec

from siftstream.sms.live.incidents.counters import HOUR
from siftstream.sms.live.incidents.findings import Finding, Kind
from siftstream.verdicts.masking import masked

MAX_INCIDENTS, MAX_MEMBERS = 1000, 5000
_SAME_ATTACK_SECONDS = 24 * HOUR
_EXAMPLES, _NAMES = 3, 10
# The plus, and the digits by which two prefixes are of one destination.
_DESTINATION = 4


class Incident(msgspec.Struct, frozen=True):
    id: str
    kind: Kind
    # Record times.
    first_seen: float
    last_seen: float
    # When it was raised and when it last grew, by the worker's clock.
    time: float
    updated: float
    recipients: int = 0
    # A farm's senders, or the prefixes that are pumped.
    members: tuple[str, ...] = ()
    # Those of the quoted messages, with codes masked.
    examples: tuple[str, ...] = ()
    senders: tuple[str, ...] = ()
    customers: tuple[str, ...] = ()

    @property
    def conditions(self) -> dict[str, list[str]]:
        """Those of the policy entry that stops it, and as little else as can be."""
        if self.kind == "sim_farm":
            return {"sender": list(self.members)}
        narrowing = {"sender": self.senders, "customer": self.customers}
        return {"recipient_prefix": list(self.members)} | {
            condition: list(names) for condition, names in narrowing.items() if _is_one(names)
        }

    def takes(self, finding: Finding, is_dismissed: bool) -> bool:
        """A dismissed range must not hide an attack on another range of its country."""
        if finding.kind != self.kind or finding.last - self.last_seen > _SAME_ATTACK_SECONDS:
            return False
        if self.kind == "sim_farm":
            return not set(self.members).isdisjoint(finding.members)
        ours = self.members if is_dismissed else self.members[0][:_DESTINATION]
        return finding.members[0].startswith(ours) and finding.quotes[0].customer in self.customers

    def after(self, finding: Finding, now: float) -> "Incident":
        members, quotes = _joined(self.members, finding.members, MAX_MEMBERS), finding.quotes
        if self.kind == "pumping":
            widest = set(members)
            members = tuple(m for m in members if widest.isdisjoint(m[:n] for n in range(len(m))))
        return msgspec.structs.replace(
            self,
            last_seen=max(self.last_seen, finding.last),
            updated=now,
            recipients=max(self.recipients + finding.added, finding.recipients),
            members=members,
            examples=_joined(
                self.examples, [masked(q.text) for q in quotes[:_EXAMPLES]], _EXAMPLES
            ),
            senders=_joined(self.senders, [quote.sender for quote in quotes], _NAMES),
            customers=_joined(self.customers, [quote.customer for quote in quotes], _NAMES),
        )


def opened(finding: Finding, now: float) -> Incident:
    identity = repr((finding.kind, finding.members[0], finding.quotes[0].customer, finding.last))
    name = hashlib.blake2b(identity.encode(), digest_size=6).hexdigest()
    return Incident(name, finding.kind, finding.first, finding.last, now, now)


def _joined(held: tuple[str, ...], more: list[str], most: int) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*held, *more]))[:most]


def _is_one(names: tuple[str, ...]) -> bool:
    return len(names) == 1 and bool(names[0].strip())

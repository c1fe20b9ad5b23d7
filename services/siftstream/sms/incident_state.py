"""Incidents, dismissals and standing rules, as they are stored and as every worker knows them."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Literal, get_args

import msgspec

from siftstream.errors import UserError
from siftstream.formats import Format
from siftstream.kafka.records import KeyValue
from siftstream.kafka.topics import shared_topic
from siftstream.runtime import Followed, Record
from siftstream.sms import metrics
from siftstream.sms.firewall import Firewall
from siftstream.sms.live.incidents.cases import MAX_INCIDENTS, Incident
from siftstream.sms.live.incidents.counters import HOUR
from siftstream.sms.live.incidents.findings import Kind
from siftstream.sms.live.policy.entries import Entry
from siftstream.sms.live.policy.values import NORMAL_FORMS
from siftstream.sms.policy_state import decoded
from siftstream.sms.replica import Table

Status = Literal["open", "blocked", "dismissed", "ended"]

INCIDENTS = shared_topic("sms-incidents")
INCIDENT = Format("sms-incident", 1)
_DECISION = Format("sms-incident-decision", 1)
_NOTES = {"sim_farm": "a SIM farm", "pumping": "SMS pumping"}


class Decision(msgspec.Struct, frozen=True):
    """An operator's: to dismiss one incident, or to block all of a kind for so many `seconds`."""

    by: str
    time: float
    seconds: float | None = None


def incident_key(incident_id: str) -> bytes:
    return f"incident/{incident_id}".encode()


def dismissal_key(incident_id: str) -> bytes:
    return f"dismissed/{incident_id}".encode()


def rule_key(kind: Kind) -> bytes:
    return f"rule/{kind}".encode()


def decision_record(key: bytes, decision: Decision | None) -> KeyValue:
    return key, _DECISION.seal(msgspec.json.encode(decision)) if decision else None


def read_incident(value: bytes) -> Incident:
    return decoded(INCIDENT, value, Incident)


class Incidents:
    def __init__(self, firewall: Firewall) -> None:
        self.firewall = firewall
        self.raised = Table(read_incident, MAX_INCIDENTS, "incidents")
        self.decisions = Table(partial(decoded, _DECISION, shape=Decision), 0, "decisions")
        self._entries: dict[str, tuple[Incident, Entry | None]] = {}
        for kind in get_args(Kind):
            metrics.OPEN_INCIDENTS.labels(kind).set_function(partial(self.open_count, kind))
            metrics.INCIDENTS.labels(kind)

    def followed(self) -> Followed:
        return Followed(INCIDENTS, self._apply)

    def newest_first(self) -> list[Incident]:
        return sorted(self.raised.items.copy().values(), key=lambda each: (-each.time, each.id))

    def open_count(self, kind: Kind | None = None) -> int:
        found = (each for each in self.newest_first() if kind in (None, each.kind))
        return sum(self.status(incident) == "open" for incident in found)

    def is_dismissed(self, incident: Incident) -> bool:
        return dismissal_key(incident.id) in self.decisions.items

    def status(self, incident: Incident) -> Status:
        """One that has outgrown its entry is open again."""
        entry, now = self.entry_for(incident), time.time()
        held = entry and self.firewall.policy.entries.get(entry.id)
        if held and held.action == "block" and (held.expires is None or held.expires > now):
            return "blocked"
        if self.is_dismissed(incident):
            return "dismissed"
        return "open" if now - incident.updated < HOUR else "ended"

    def entry_for(self, incident: Incident) -> Entry | None:
        """The block that would stop it; None if the policy can name none of its members."""
        known, entry = self._entries.get(incident.id, (None, None))
        if known is None or (known is not incident and known.conditions != incident.conditions):
            entry = _entry(incident, self.firewall.policy.region)
        self._entries[incident.id] = incident, entry
        return entry

    def _apply(self, records: Sequence[Record]) -> None:
        for record in records:
            kind, _, name = (record.key or b"").partition(b"/")
            (self.raised if kind == b"incident" else self.decisions).apply([record])
            if record.value is None:
                self._entries.pop(name.decode(errors="replace"), None)


def _entry(incident: Incident, region: str | None) -> Entry | None:
    conditions = {}
    for condition, written in incident.conditions.items():
        normal = set()
        for value in written:
            with suppress(UserError):
                normal.add(NORMAL_FORMS[condition](value, region))
        if not normal:
            return None
        conditions[condition] = tuple(sorted(normal))
    about = {"note": _NOTES[incident.kind], "origin": f"incident {incident.id}"}
    return msgspec.convert({"action": "block"} | conditions | about, Entry).identified()

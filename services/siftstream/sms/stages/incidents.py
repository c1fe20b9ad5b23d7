"""Raises incidents from what all workers observe, and applies the standing rules."""

import math
from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from siftstream.formats import Format
from siftstream.kafka.topics import state_topic, work_topic
from siftstream.runtime import Forwarded, Output, Processor
from siftstream.sms import incident_state, metrics
from siftstream.sms.incident_state import INCIDENT, INCIDENTS, Incidents, incident_key
from siftstream.sms.live.incidents.cases import MAX_INCIDENTS, Incident, opened
from siftstream.sms.live.incidents.farms import Farms
from siftstream.sms.live.incidents.findings import Finding
from siftstream.sms.live.incidents.observations import Observations, observations_of
from siftstream.sms.live.incidents.pumping import Pumping
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.summaries import MESSAGE, Summary
from siftstream.sms.policy_state import POLICY, entry_key, entry_record

OBSERVED = replace(work_topic("sms-incidents"), partitions=1)
DETECTED = replace(state_topic("sms-incidents"), partitions=1)

_COUNTS = Format("sms-incident-counts", 1)
# Only the largest counts are stored, and the less often the more there are.
_LEAST_STORED, _STORED_BYTES, _STORED_BYTES_A_SECOND = 1.5, 500_000, 50_000


def observations_probe() -> bytes:
    summary = Summary(np.ones(1, MESSAGE), np.ones(1, np.int64))
    return observations_of(Messages.of_texts(["Hi"]), summary, np.zeros(1, bool))


class Watchman(Processor):
    def __init__(self, shared: Incidents) -> None:
        self._shared = shared
        self._detectors: dict[bytes, Farms | Pumping] = {b"farms": Farms(), b"pumping": Pumping()}
        # The one that grew last comes last.
        self._incidents: dict[bytes, Incident] = {}
        self._next_save = 0.0

    def restore(self, state: dict[bytes, bytes]) -> None:
        for key, value in state.items():
            if detector := self._detectors.get(key):
                stored = np.frombuffer(_COUNTS.unseal(value), _placed(detector.table.dtype))
                detector.table[stored["slot"] % len(detector.table)] = stored["held"]
            else:
                self._incidents[key] = incident_state.read_incident(value)

    def process(self, records: Sequence[Forwarded], out: Output) -> None:
        batch = Observations([record.value or b"" for record in records])
        # A clock that is far ahead must not fade every count.
        batch.rows["time"] = np.minimum(batch.rows["time"], out.now)
        before = self._incidents.copy()
        for detector in self._detectors.values():
            for finding in detector.observe(batch):
                self._file(finding, out)
        for key, incident in self._incidents.items():
            if incident is not before.get(key):
                self._store(key, INCIDENT.seal(msgspec.json.encode(incident)), out)
                self._apply_rule(incident, before.get(key), out)
        for key in list(self._incidents)[:-MAX_INCIDENTS]:
            self._store(key, None, out)
            out.emit(INCIDENTS, incident_state.dismissal_key(self._incidents.pop(key).id), None)
        self.due = self._next_save
        if out.now >= self._next_save:
            self.tick(out)

    def tick(self, out: Output) -> None:
        size = 0
        for key, detector in self._detectors.items():
            table = detector.table
            worth = table["usual" if isinstance(detector, Pumping) else "count"]
            slots, most = np.flatnonzero(worth >= _LEAST_STORED), _STORED_BYTES // table.itemsize
            if len(slots) > most:
                slots = slots[np.argpartition(-worth[slots], most)[:most]]
            stored = np.empty(len(slots), _placed(table.dtype))
            stored["slot"], stored["held"] = slots, table[slots]
            out.put(key, _COUNTS.seal(stored.tobytes()))
            size += stored.nbytes
        self.due, self._next_save = math.inf, out.now + size / _STORED_BYTES_A_SECOND

    def _file(self, finding: Finding, out: Output) -> None:
        held, is_dismissed = reversed(self._incidents.values()), self._shared.is_dismissed
        incident = next((each for each in held if each.takes(finding, is_dismissed(each))), None)
        if incident is None:
            incident = opened(finding, out.now)
            out.on_commit(metrics.INCIDENTS.labels(finding.kind).inc)
        self._incidents.pop(key := incident_key(incident.id), None)
        self._incidents[key] = incident.after(finding, out.now)

    def _store(self, key: bytes, value: bytes | None, out: Output) -> None:
        out.put(key, value)
        out.emit(INCIDENTS, key, value)

    def _apply_rule(self, incident: Incident, before: Incident | None, out: Output) -> None:
        """Only when it has grown, so that an entry which an operator removed stays away."""
        shared = self._shared
        rule = shared.decisions.items.get(incident_state.rule_key(incident.kind))
        if not rule or shared.is_dismissed(incident):
            return
        old, new = before and shared.entry_for(before), shared.entry_for(incident)
        if new is None:
            return
        entries = shared.firewall.policy.entries
        held = entries.get(new.id)
        has_expired = held is not None and (held.expires or math.inf) <= out.now
        is_due = before is None or old != new or before.updated < rule.time
        if has_expired or (is_due and held is None):
            if old and old != new and entries.get(old.id, old).origin == old.origin:
                out.emit(POLICY, entry_key(old), None)
            expires = rule.seconds and out.now + rule.seconds
            entry = msgspec.structs.replace(new, time=out.now, expires=expires, by=rule.by)
            out.emit(POLICY, *entry_record(entry))


def _placed(slot: np.dtype) -> np.dtype:
    return np.dtype([("slot", "<u4"), ("held", slot)])

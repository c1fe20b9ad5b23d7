"""Checks what comes on `sms.feedback`, and stores it where every worker follows it."""

from collections.abc import Sequence

from siftstream.errors import Refused
from siftstream.runtime import Forwarded, Output, Processor, Record
from siftstream.sms import metrics
from siftstream.sms.live.corrections import Correction
from siftstream.sms.records import parse_message
from siftstream.sms.replica import Replica
from siftstream.sms.shared_state import CORRECTIONS, checked_correction, correction_record


class Feedback(Processor):
    def __init__(self, replica: Replica) -> None:
        self._held = replica.corrections

    def process(self, records: Sequence[Record], out: Output) -> None:
        added: set[bytes] = set()
        latest: dict[str, Correction] = {}
        for record in records:
            try:
                fields = parse_message(record.value)
                time = record.timestamp / 1000
                correction = checked_correction([fields], fields.get("label"), time)
                held = self._held.items.get(correction.id.encode())
                correction = correction.after(latest.get(correction.id, held))
                key, value = correction_record(correction)
                # A probe names no topic, and must pass even when there is no room.
                if held is None and key not in added and out.topic:
                    self._held.require_room(len(added) + 1)
                    added.add(key)
            except Refused as refusal:
                out.reject(record, refusal)
                continue
            # A replayed letter must not undo a later correction.
            if not (isinstance(record, Forwarded) and held and held.time > time):
                latest[correction.id] = correction
                out.emit(CORRECTIONS, key, value)
                out.on_commit(metrics.FEEDBACK.labels("spam" if correction.spam else "ham").inc)

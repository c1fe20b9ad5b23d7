"""Checks what comes on `sms.feedback`, and stores it where every worker follows it."""

from collections.abc import Sequence

from siftstream.errors import Refused
from siftstream.runtime import Forwarded, Output, Processor, Record
from siftstream.sms import metrics
from siftstream.sms.records import parse_message
from siftstream.sms.replica import Replica
from siftstream.sms.shared_state import CORRECTIONS, checked_correction, correction_record


class Feedback(Processor):
    def __init__(self, replica: Replica) -> None:
        self._held = replica.corrections

    def process(self, records: Sequence[Record], out: Output) -> None:
        added: set[bytes] = set()
        for record in records:
            try:
                fields = parse_message(record.value)
                time = record.timestamp / 1000
                correction = checked_correction(fields["text"], fields.get("label"), time)
                key, value = correction_record(correction)
                held = self._held.items.get(key)
                # A probe names no topic, and must pass even when there is no room.
                if held is None and key not in added and out.topic:
                    self._held.require_room(len(added) + 1)
                    added.add(key)
            except Refused as refusal:
                out.reject(record, refusal)
                continue
            # A replayed letter must not undo a later correction.
            if not (isinstance(record, Forwarded) and held and held.time > time):
                out.emit(CORRECTIONS, key, value)
                out.on_commit(metrics.FEEDBACK.labels("spam" if correction.spam else "ham").inc)

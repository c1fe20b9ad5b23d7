"""Judges whole messages at once, and passes the parts of long ones on."""

from collections.abc import Sequence

import numpy as np

from siftstream.errors import Refused
from siftstream.runtime import Output, Processor, Record
from siftstream.sms import metrics
from siftstream.sms.firewall import Firewall
from siftstream.sms.live.messages import Message, Messages
from siftstream.sms.live.parts import is_malformed, part_of
from siftstream.sms.records import NOT_PLAIN, parse_message, read_plain, without_closing
from siftstream.sms.stages.joining import PARTS
from siftstream.sms.stages.verdicts import deliver


class Filter(Processor):
    def __init__(self, firewall: Firewall) -> None:
        firewall.replica.get_ready()
        self._firewall = firewall

    def process(self, records: Sequence[Record], out: Output) -> None:
        whole, parsed, bodies = [], [], []
        for record in records:
            value = record.value or b""
            try:
                message, body = read_plain(value.decode()), value.rpartition(b"}")[0]
            except NOT_PLAIN:
                if not (opened := _open_unusual(record, out)):
                    continue
                message, body = opened
            whole.append(record)
            parsed.append(message)
            bodies.append(body)
        times = np.array([record.timestamp for record in whole], np.int64) / 1000
        deliver(self._firewall, whole, bodies, Messages.by_columns(parsed, times), out)


def _open_unusual(record: Record, out: Output) -> tuple[Message, bytes] | None:
    """Its message and its body, unless it is refused or passed on as a part."""
    try:
        fields = parse_message(record.value)
    except Refused as refusal:
        out.reject(record, refusal)
        return None
    if part := part_of(fields):
        out.forward(PARTS, part.group, record)
        return None
    if is_malformed(fields.get("part")):
        out.on_commit(metrics.PARTS.labels("malformed").inc)
    return Message.of(fields, fields["text"]), without_closing(record.value or b"", fields)

"""Judges whole messages at once, and passes the parts of long ones on."""

from collections.abc import Sequence

from siftstream.errors import Refused
from siftstream.runtime import Output, Processor, Record
from siftstream.sms import metrics
from siftstream.sms.firewall import Firewall
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.parts import is_malformed, part_of
from siftstream.sms.records import OUR_FIELDS, parse_message, without_closing
from siftstream.sms.stages.joining import PARTS
from siftstream.sms.stages.verdicts import deliver

_SPECIAL_FIELDS = OUR_FIELDS | {"part"}


class Filter(Processor):
    def __init__(self, firewall: Firewall) -> None:
        firewall.replica.get_ready()
        self._firewall = firewall

    def process(self, records: Sequence[Record], out: Output) -> None:
        whole, parsed, bodies = [], [], []
        for record in records:
            value = record.value or b""
            try:
                fields = parse_message(record.value)
            except Refused as refusal:
                out.reject(record, refusal)
                continue
            if _SPECIAL_FIELDS.isdisjoint(fields):
                bodies.append(value[: value.rindex(b"}")])
            elif part := part_of(fields):
                out.forward(PARTS, part.group, record)
                continue
            else:
                bodies.append(without_closing(value, fields))
                if is_malformed(fields.get("part")):
                    out.on_commit(metrics.PARTS.labels("malformed").inc)
            whole.append(record)
            parsed.append(fields)
        messages = Messages.of(parsed, [record.timestamp / 1000 for record in whole])
        deliver(self._firewall, whole, bodies, messages, out)

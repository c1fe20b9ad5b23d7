"""Judges whole messages at once, and passes the parts of long ones on."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from siftstream.errors import Refused
from siftstream.kafka.frames import Frames, timestamps_of
from siftstream.runtime import Output, Processor, Record
from siftstream.sms import metrics
from siftstream.sms.firewall import Firewall
from siftstream.sms.live.messages import Message, Messages
from siftstream.sms.live.parts import is_malformed, part_of
from siftstream.sms.records import parse_message, read_plain, without_closing
from siftstream.sms.stages.joining import PARTS
from siftstream.sms.stages.verdicts import deliver


class Filter(Processor):
    def __init__(self, firewall: Firewall) -> None:
        self._firewall = firewall

    def process(self, records: Sequence[Record], out: Output) -> None:
        frames = Frames.of(records)
        parsed, unusual = read_plain(frames.values())
        whole, bodies = np.ones(len(frames), np.bool_), {}
        for place in unusual:
            if opened := _open_unusual(frames[place], out):
                parsed[place], bodies[place] = opened
            else:
                whole[place] = False
        frames = frames.cut_before_last(b"}").with_values(bodies)
        if unusual:
            frames, parsed = frames[whole], list(compress(parsed, whole.tolist()))
        deliver(
            self._firewall, frames, Messages.by_columns(parsed, timestamps_of(frames) / 1000), out
        )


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

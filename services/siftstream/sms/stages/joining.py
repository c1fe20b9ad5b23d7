"""Holds the parts of a long message until all have come, and gives each the joint verdict."""

import json
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import msgspec

from siftstream.formats import Format
from siftstream.kafka.frames import Frames, timestamps_of
from siftstream.kafka.topics import MIB, state_topic, work_topic
from siftstream.runtime import Forwarded, Output, Processor
from siftstream.sms import metrics
from siftstream.sms.firewall import Firewall
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.parts import Assembly, LongMessage, Part, part_of
from siftstream.sms.records import parse_message, without_closing
from siftstream.sms.stages.verdicts import deliver

PARTS, WAITING = work_topic("sms-parts"), state_topic("sms-parts")

_WAITING_PART = Format("sms-part", 1)
_PROGRESS = Format("sms-progress", 1)
# For all of a worker's partitions. Beyond it, the longest to wait is judged as it is.
_MAX_WAITING_BYTES = 192 * MIB
_OVERHEAD_BYTES = 1500

_decode = msgspec.msgpack.Decoder(tuple[float, Forwarded]).decode


def progress_marker(asked: float, reached: float) -> bytes:
    """Stands behind the parts that it speaks of; see `Assembly.give_up`."""
    return _PROGRESS.seal(json.dumps([asked, reached]).encode())


class _Held(NamedTuple):
    record: Forwarded
    body: bytes
    names: dict[str, object]

    @property
    def key(self) -> bytes:
        return b"%d/%d" % (self.record.offset, self.record.place)

    @property
    def size(self) -> int:
        headers = sum(len(name) + len(value or b"") for name, value in self.record.headers)
        return _OVERHEAD_BYTES + 2 * len(self.body) + len(self.record.key or b"") + headers


class Joiner(Processor):
    def __init__(self, firewall: Firewall, wait: float, at_work: set["Joiner"]) -> None:
        # When the longest wait began, and a route to this partition; for other threads to read.
        self.oldest: tuple[float, str] | None = None
        self._firewall, self._at_work = firewall, at_work
        self._assembly: Assembly[_Held] = Assembly(wait)
        self._size = 0
        self._released: list[LongMessage[_Held]] = []
        at_work.add(self)

    def restore(self, state: dict[bytes, bytes]) -> None:
        for value in state.values():
            arrived, record = _decode(_WAITING_PART.unseal(value))
            self._add(record, arrived)
        self._note_oldest()
        # Only a longer wait than they were stored under can have completed any.
        if self._released:
            self.due = 0

    def process(self, records: Sequence[Forwarded], out: Output) -> None:
        new, budget = {}, _MAX_WAITING_BYTES / len(self._at_work)
        for record in records:
            if (record.value or b"").startswith(b"siftstream "):
                asked, reached = json.loads(_PROGRESS.unseal(record.value or b""))
                self._take(self._assembly.give_up(asked, reached))
            else:
                new[self._add(record, out.now).key] = record
            while self._size > budget:
                self._take([self._assembly.release(next(iter(self._assembly.waiting)))])
        for held in self._deliver(out):
            if new.pop(held.key, None) is None:
                out.put(held.key, None)
        for key, record in new.items():
            out.put(key, _WAITING_PART.seal(msgspec.msgpack.encode((out.now, record))))
        self._note_oldest()

    def tick(self, out: Output) -> None:
        self.process([], out)

    def close(self) -> None:
        self._at_work.discard(self)

    def _add(self, record: Forwarded, now: float) -> _Held:
        fields = parse_message(record.value)
        names = {name: fields.get(name) for name in ("sender", "recipient", "customer")}
        held = _Held(record, without_closing(record.value or b"", fields), names)
        part = part_of(fields) or Part(record.route, 1, 1, fields["text"])
        self._size += held.size
        self._take(self._assembly.add(part, held, record.timestamp / 1000, now))
        return held

    def _take(self, messages: list[LongMessage[_Held]]) -> None:
        for message in messages:
            self._size -= sum(held.size for _, held in message.items)
            self._released.append(message)

    def _deliver(self, out: Output) -> list[_Held]:
        messages, self._released = self._released, []
        parts = [held for message in messages for held in message.in_order()]
        texts = [text for message in messages for text in [message.text] * len(message.items)]
        opened = Frames.of([msgspec.structs.replace(p.record, value=p.body) for p in parts])
        batch = Messages.of([part.names for part in parts], timestamps_of(opened) / 1000, texts)
        deliver(self._firewall, opened, batch, out)
        joined = sum(len(message.items) for message in messages if message.complete)
        out.on_commit(partial(metrics.PARTS.labels("joined").inc, joined))
        out.on_commit(partial(metrics.PARTS.labels("incomplete").inc, len(parts) - joined))
        return parts

    def _note_oldest(self) -> None:
        message = next(iter(self._assembly.waiting), None)
        self.oldest = (message.arrived, message.group) if message else None

"""Remembers the parts that were passed on, which is what a handset could put together.

No part is held back, since a client with a window of one would never send the next.
"""

from collections import OrderedDict
from dataclasses import dataclass, field
from typing import Any

from siftstream.sms.gateways.smpp.short_message import ShortMessage
from siftstream.sms.gateways.user_data import Concatenation
from siftstream.sms.live.parts import joined_text

QUIET_SECONDS = 60
# Handsets keep parts for long, so a sender must gain nothing by waiting.
_KEPT_SECONDS = 24 * 3600
_DISTRUST_SECONDS, _MAX_DISTRUSTED = 3600, 50_000
_MAX_BYTES = 128 * 2**20
# What the objects of a message and of a part take, beside the text.
_MESSAGE_BYTES, _PART_BYTES = 1200, 150


@dataclass(eq=False, slots=True)
class LongMessage:
    """The parts under one reference. Those of a finished message stay until they are replaced."""

    first: ShortMessage
    recipient: str
    total: int
    texts: dict[int, str] = field(default_factory=dict)
    # The numbers that have come since the last verdict.
    fresh: set[int] = field(default_factory=set)
    # Texts that another of the same number replaced before a verdict. A handset may keep either.
    replaced: dict[int, str] = field(default_factory=dict)
    # Whether a text has come that no record holds. A resent part is none.
    unrecorded: bool = False
    has_text: bool = False
    touched: float = 0
    size: int = 0

    def put(self, number: int, text: str) -> str | None:
        """Returns the text that had this number."""
        before = self.texts.get(number)
        if before != text:
            self.unrecorded = True
            if before is not None and number in self.fresh:
                self.replaced.setdefault(number, before)
        self.texts[number] = text
        self.fresh.add(number)
        return before

    def take_back(self, number: int, text: str, before: str | None) -> None:
        """Undo `put`, for a part that was refused."""
        if self.texts.get(number) != text:
            return
        if before is None:
            del self.texts[number]
        else:
            self.texts[number] = before
        self.fresh.discard(number)

    def readings(self) -> list[str]:
        """What a handset could show now, the newest first; nothing while a part is missing."""
        if len(self.texts) < self.total:
            return []
        others = [joined_text(self.texts | self.replaced)] if self.replaced else []
        return [joined_text(self.texts), *others]

    def mark_judged(self) -> None:
        self.fresh, self.replaced, self.unrecorded = set(), {}, False


class LongMessages:
    def __init__(self) -> None:
        # Each in the order of their latest parts.
        self._recent: OrderedDict[Any, LongMessage] = OrderedDict()
        self._quiet: OrderedDict[Any, LongMessage] = OrderedDict()
        self._size = 0
        self._distrusted: OrderedDict[tuple[str, str], float] = OrderedDict()

    def find(
        self, message: ShortMessage, part: Concatenation, recipient: str, now: float
    ) -> LongMessage:
        """The long message that a part belongs to, whichever of a customer's binds it came by."""
        ends = message.sender.lstrip("+"), recipient.lstrip("+")
        key = message.customer, message.mobile_originated, ends, part.reference, part.total
        found = self._recent.pop(key, None) or self._quiet.pop(key, None)
        if found is None:
            found = LongMessage(message, recipient, part.total)
        self._recent[key] = found
        found.touched = now
        found.has_text |= not message.binary
        size = _MESSAGE_BYTES + _PART_BYTES * (len(found.texts) + 1)
        size += 2 * sum(map(len, [message.text, *found.texts.values(), *found.replaced.values()]))
        self._size += size - found.size
        found.size = size
        return found

    def expire(self, now: float) -> list[LongMessage]:
        """Forget finished messages. Returns those whose missing parts are not expected any more."""
        incomplete = []
        while self._quiet and self._is_due(self._quiet, now - _KEPT_SECONDS):
            self._size -= self._quiet.popitem(last=False)[1].size
        while self._recent and self._is_due(self._recent, now - QUIET_SECONDS):
            key, message = self._recent.popitem(last=False)
            if len(message.texts) == message.total:
                message.texts = {number: message.texts[number] for number in message.fresh}
            if message.texts and message.unrecorded:
                incomplete.append(message)
                message.unrecorded = False
            if message.texts and self._size <= _MAX_BYTES:
                self._quiet[key] = message
            else:
                self._size -= message.size
        return incomplete

    def distrust(self, message: LongMessage, now: float) -> None:
        """Its sender has left spam unfinished, which a handset may show all the same."""
        sender = message.first.customer, message.first.sender
        self._distrusted[sender] = now + _DISTRUST_SECONDS
        self._distrusted.move_to_end(sender)
        if len(self._distrusted) > _MAX_DISTRUSTED:
            self._distrusted.popitem(last=False)

    def is_distrusted(self, message: LongMessage, now: float) -> bool:
        return self._distrusted.get((message.first.customer, message.first.sender), now) > now

    def _is_due(self, messages: OrderedDict[Any, LongMessage], before: float) -> bool:
        return self._size > _MAX_BYTES or next(iter(messages.values())).touched <= before

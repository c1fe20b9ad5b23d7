"""Brings the parts of long messages together."""

import json
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

Item = TypeVar("Item")

MAX_PARTS = 255
_MAX_PART_LENGTH = 2000
_MAX_NAME_LENGTH = 200
_MAX_COPIES = 4 * MAX_PARTS
_MAX_SHARING_A_REFERENCE = 256
_REMEMBERED = 1000


class Part(NamedTuple):
    # The same for all parts with one sender, recipient, reference and total.
    group: str
    number: int
    total: int
    text: str


def part_of(fields: Mapping[str, Any]) -> Part | None:
    """None for a whole message, and for one whose `part` cannot be used."""
    part = fields.get("part")
    if not isinstance(part, dict) or len(fields["text"]) > _MAX_PART_LENGTH:
        return None
    number, total, reference = _count(part.get("index")), _count(part.get("total")), part.get("ref")
    if not (1 <= number <= total and 2 <= total <= MAX_PARTS) or _name(reference) == "":
        return None
    names = [_name(fields.get("sender")), _name(fields.get("recipient")), _name(reference), total]
    return Part(json.dumps(names), number, total, fields["text"])


def is_malformed(part: object) -> bool:
    """Of a `part` that `part_of` refused: whether it says anything but "this is all of it"."""
    return part is not None and not (isinstance(part, dict) and _count(part.get("total")) == 1)


def joined_text(texts: Mapping[int, str]) -> str:
    """From the texts of parts, by their numbers."""
    joined = "".join(text for _, text in sorted(texts.items()))
    # An emoji may have been cut between two parts.
    return joined.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _count(value: object) -> int:
    if type(value) is str and value.isdecimal() and len(value) <= 3:
        return int(value)
    return int(value) if isinstance(value, int | float) and value in range(MAX_PARTS + 1) else 0


def _name(value: object) -> str:
    return str(value)[:_MAX_NAME_LENGTH] if type(value) in (str, int, float) else ""


@dataclass(eq=False)
class LongMessage(Generic[Item]):
    group: str
    total: int
    # The record times of its earliest and latest part, and the wall clock when the latest came.
    first: float
    last: float
    arrived: float
    texts: dict[int, str] = field(default_factory=dict)
    items: list[tuple[int, Item]] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        return len(self.texts) == self.total

    @property
    def text(self) -> str:
        return joined_text(self.texts)

    def in_order(self) -> list[Item]:
        return [item for _, item in sorted(self.items, key=lambda entry: entry[0])]

    def distance(self, time: float) -> float:
        return max(self.first - time, time - self.last, 0)


class Assembly(Generic[Item]):
    """Parts belong together if their record times lie within `wait` seconds of each other."""

    def __init__(self, wait: float) -> None:
        self.wait = wait
        # In the order of their latest part's arrival.
        self.waiting: OrderedDict[LongMessage[Item], None] = OrderedDict()
        self._by_group: dict[str, list[LongMessage[Item]]] = {}
        self._finished: OrderedDict[str, dict[int, str]] = OrderedDict()

    def add(self, part: Part, item: Item, time: float, now: float) -> list[LongMessage[Item]]:
        """Gives the messages that wait no longer."""
        sharing = self._by_group.setdefault(part.group, [])
        # Another text under the same number shows that the reference is in use again.
        fitting = [
            message
            for message in sharing
            if message.distance(time) <= self.wait
            and message.texts.get(part.number, part.text) == part.text
        ]
        if fitting:
            message = min(fitting, key=lambda message: message.distance(time))
        else:
            message = LongMessage(part.group, part.total, time, time, now)
            sharing.append(message)
        message.first, message.last = min(message.first, time), max(message.last, time)
        message.arrived = now
        message.texts[part.number] = part.text
        message.items.append((part.number, item))
        self.waiting[message] = None
        self.waiting.move_to_end(message)
        if message.complete or len(message.items) >= _MAX_COPIES:
            return [self.release(message)]
        return [self.release(sharing[0])] if len(sharing) > _MAX_SHARING_A_REFERENCE else []

    def give_up(self, asked: float, reached: float) -> list[LongMessage[Item]]:
        """Release what can wait for nothing more.

        Of all the input that there was at the time `asked`, the caller has added every part whose
        record time is before `reached`.
        """
        overdue = []
        for message in self.waiting:
            if message.arrived + self.wait > asked:
                break
            if message.last + self.wait < reached:
                overdue.append(message)
        return [self.release(message) for message in overdue]

    def release(self, message: LongMessage[Item]) -> LongMessage[Item]:
        del self.waiting[message]
        sharing = self._by_group[message.group]
        sharing.remove(message)
        if not sharing:
            del self._by_group[message.group]
        if message.complete:
            self._finished.pop(message.group, None)
            self._finished[message.group] = message.texts
            if len(self._finished) > _REMEMBERED:
                self._finished.popitem(last=False)
        elif message.texts.items() <= self._finished.get(message.group, {}).items():
            # Only late copies of a finished message's parts: they get its verdict too.
            message.texts = self._finished[message.group]
        return message


def joint_texts(records: Iterable[Mapping[str, Any]]) -> list[str]:
    """The text to judge for each record, when there is nothing more to wait for."""
    assembly: Assembly[int] = Assembly(wait=0)
    texts, messages = [], []
    for place, fields in enumerate(records):
        texts.append(fields["text"])
        if part := part_of(fields):
            messages += assembly.add(part, place, 0, 0)
    for message in messages + assembly.give_up(0, 1):
        text = message.text
        for place in message.in_order():
            texts[place] = text
    return texts

"""What a batch of records does to the items of a scheduled collection."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import repeat
from operator import attrgetter

import msgspec
import orjson

from siftstream.collections.base import BaseKeeper
from siftstream.collections.budget import BUDGET
from siftstream.collections.collection import Collection
from siftstream.collections.job import Item
from siftstream.collections.metadata import metadata_fields
from siftstream.collections.method import Method
from siftstream.collections.routing import Columns
from siftstream.collections.settings import WindowSettings
from siftstream.collections.tombstones import Stamp
from siftstream.errors import Refused
from siftstream.kafka.topics import work_topic
from siftstream.runtime import Forwarded, Output, json_value
from siftstream.runtime.packs import Bundle, singles

# Goes before a reserved name, for what users stored under that name while they could.
_MOVED_PREFIX = "user."
_content = attrgetter("payload", "metadata", "own_time")


@dataclass
class Change:
    """What one batch did to a collection."""

    ids: list[str] = field(default_factory=list)
    # The items that were deleted or replaced.
    withdrawn: list[Item] = field(default_factory=list)
    # Whether an item came again, and so has longer to live in its window.
    renewed: bool = False


def take_in(
    keeper: BaseKeeper[Collection, WindowSettings],
    method: Method,
    collection: Collection,
    records: list[Forwarded],
    out: Output,
) -> Change:
    intake = _Intake(keeper, method, collection, out)
    for record in records:
        intake.take(record)
    collection.items.extend(intake.added)
    return intake.change


class _Intake:
    def __init__(
        self,
        keeper: BaseKeeper[Collection, WindowSettings],
        method: Method,
        collection: Collection,
        out: Output,
    ) -> None:
        self.added: dict[str, Item] = {}
        self.change = Change()
        self._keeper, self._method, self._out = keeper, method, out
        self._name, self._items = collection.name, collection.items
        self._window = keeper.settings_of(collection.name)

    def take(self, record: Forwarded) -> None:
        """A single record, or a bundle."""
        try:
            parsed, timestamps, offsets = _columns(self._method, record)
        except Refused as refusal:
            self._out.reject(record, refusal)
            return
        topic, partition = record.origin_topic, record.origin_partition
        ids, payloads, *rest = parsed
        if None in ids:
            ids = [id_ or f"{topic}/{partition}/{at}" for id_, at in zip(ids, offsets, strict=True)]
        times = _no_later_than(int(self._out.now * 1000), timestamps)
        arrivals = list(map(Item, ids, payloads, *rest, times, repeat(partition), offsets))
        may_be_refused = record.replayed or BUDGET.is_full or self._name in self._method.reserved
        if not may_be_refused and all(payloads) and self._add_if_all_new(ids, arrivals):
            return
        originals = singles([record]) if may_be_refused else []
        for place, item in enumerate(arrivals):
            held = self.added.get(item.id) or self._items.get(item.id)
            is_deletion = payloads[place] is None
            if may_be_refused and not self._admits(originals[place], item.id, held, is_deletion):
                continue
            if is_deletion:
                self._delete(item.id, held, Stamp(timestamps[place], partition, item.offset))
            else:
                self._put(item, held)

    def _add_if_all_new(self, ids: Sequence[str], arrivals: list[Item]) -> bool:
        """So a bulk load needs no look at each item."""
        new = dict(zip(ids, arrivals, strict=True))
        if len(new) < len(ids) or new.keys() & self.added.keys() or new.keys() & self._items.keys():
            return False
        self.added |= new
        self.change.ids += ids
        return True

    def _admits(
        self, record: Forwarded, item_id: str, held: Item | None, is_deletion: bool
    ) -> bool:
        try:
            if record.replayed:
                stamp = Stamp(held.timestamp, held.partition, held.offset) if held else None
                self._keeper.check_replay(record, item_id, stamp)
            if not is_deletion:
                self._check_addition(record, is_new=held is None)
        except Refused as refusal:
            self._out.reject(record, refusal)
            return False
        return True

    def _check_addition(self, record: Forwarded, is_new: bool) -> None:
        if self._name in self._method.reserved:
            if record.origin_topic == self._method.input.name:
                self._method.check_open(self._name)
        elif is_new and not 0 < self._window.window_items <= len(self._items) + len(self.added):
            self._keeper.check_room(record)

    def _delete(self, item_id: str, held: Item | None, stamp: Stamp) -> None:
        # Even an unknown item may have a record waiting among the dead letters.
        self._keeper.tombstones.add(self._name, item_id, stamp)
        if held:
            self._remove(held)
            self.change.ids.append(item_id)
            self.change.withdrawn.append(held)

    def _put(self, item: Item, held: Item | None) -> None:
        if held is None:
            self.change.ids.append(item.id)
        elif _content(held) != _content(item):
            self.change.ids.append(item.id)
            self.change.withdrawn += [held] if held.payload != item.payload else []
            self._remove(held)
        elif item.own_time is None and (self._window.window_seconds or self._window.window_items):
            self.change.renewed = True
            self._remove(held)
        else:
            return
        self.added[item.id] = item

    def _remove(self, held: Item) -> None:
        if self.added.pop(held.id, None) is None:
            self._items.remove(held)


def _columns(method: Method, record: Forwarded) -> tuple[Columns, Sequence[int], Sequence[int]]:
    """What `Method.read` gives, the timestamps and the offsets."""
    if isinstance(record, Bundle):
        return msgspec.msgpack.decode(record.parsed), record.timestamps, record.origin_offsets
    parsed = method.read([orjson.loads(record.value or b"")])
    return parsed, [record.timestamp], [record.origin_offset]


def _no_later_than(now: int, timestamps: Sequence[int]) -> Sequence[int]:
    """A producer's clock that runs ahead must not hold a window open."""
    return [timestamp if 0 <= timestamp < now else now for timestamp in timestamps]


def move_users_items(method: Method, reserved: Collection, out: Output) -> Change:
    """Send what users stored in a reserved collection to one of their own."""
    work, target, change = work_topic(method.lane), _MOVED_PREFIX + reserved.name, Change()
    for item in list(reserved.items.values()):
        if record := method.reserved[reserved.name].users_record(item):
            time = {} if item.own_time is None else {"time": item.own_time}
            fields = metadata_fields(item.metadata) | time | record | {"collection": target}
            origin = work.name, item.partition, item.offset
            moved = Forwarded(target, None, json_value(fields), [], item.timestamp, *origin)
            out.forward(work, target, moved)
            reserved.items.remove(item)
            change.ids.append(item.id)
    return change

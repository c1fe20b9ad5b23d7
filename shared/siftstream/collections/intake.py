"""What a batch of records does to the items of a scheduled collection."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import count
from operator import attrgetter

import msgspec
import orjson

from siftstream.collections.base import BaseKeeper
from siftstream.collections.budget import BUDGET
from siftstream.collections.collection import Collection
from siftstream.collections.job import Item
from siftstream.collections.metadata import metadata_fields
from siftstream.collections.method import Method
from siftstream.collections.settings import WindowSettings
from siftstream.collections.tombstones import Stamp
from siftstream.errors import Refused
from siftstream.kafka.topics import work_topic
from siftstream.runtime import Forwarded, Output, json_value
from siftstream.runtime.packs import Bundle, singles

# Goes before a reserved name, for what users stored under that name while they could.
_MOVED_PREFIX = "user."
# A record's place in its bundle, what `Method.read` gives, its timestamp and its offset.
_Arrival = tuple[int, str | None, bytes | None, bytes, float | None, int, int]
_decode = msgspec.msgpack.Decoder().decode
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
    collection.items.extend(list(intake.added.values()))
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
        items, added, changed = self._items, self.added, self.change.ids
        now, partition = int(self._out.now * 1000), record.origin_partition
        may_be_refused = record.replayed or BUDGET.is_full or self._name in self._method.reserved
        originals = cache(partial(singles, [record]))
        try:
            arrivals = _arrivals(self._method, record)
        except Refused as refusal:
            self._out.reject(record, refusal)
            return
        for place, item_id, payload, metadata, own_time, timestamp, offset in arrivals:
            if item_id is None:
                item_id = f"{record.origin_topic}/{partition}/{offset}"
            held = added.get(item_id) or items.get(item_id)
            if may_be_refused:
                try:
                    self._check(record, item_id, held, is_deletion=payload is None)
                except Refused as refusal:
                    self._out.reject(originals()[place], refusal)
                    continue
            if payload is None:
                self._delete(item_id, held, Stamp(timestamp, partition, offset))
                continue
            # A producer's clock that runs ahead must not hold the window open.
            timestamp = timestamp if 0 <= timestamp < now else now
            item = Item(item_id, payload, metadata, own_time, timestamp, partition, offset)
            if held is None:
                added[item_id] = item
                changed.append(item_id)
            else:
                self._replace(held, item)

    def _check(self, record: Forwarded, item_id: str, held: Item | None, is_deletion: bool) -> None:
        if record.replayed:
            stamp = Stamp(held.timestamp, held.partition, held.offset) if held else None
            self._keeper.check_replay(record, item_id, stamp)
        if is_deletion:
            return
        size = len(self._items) + len(self.added)
        if self._name in self._method.reserved:
            if record.origin_topic == self._method.input.name:
                self._method.check_open(self._name)
        elif held is None and not 0 < self._window.window_items <= size:
            self._keeper.check_room(record)

    def _delete(self, item_id: str, held: Item | None, stamp: Stamp) -> None:
        # Even an unknown item may have a record waiting among the dead letters.
        self._keeper.tombstones.add(self._name, item_id, stamp)
        if held:
            self._remove(held)
            self.change.ids.append(item_id)
            self.change.withdrawn.append(held)

    def _replace(self, held: Item, item: Item) -> None:
        if _content(held) != _content(item):
            self.change.ids.append(item.id)
            self.change.withdrawn += [held] if held.payload != item.payload else []
        elif item.own_time is None and (self._window.window_seconds or self._window.window_items):
            self.change.renewed = True
        else:
            return
        self._remove(held)
        self.added[item.id] = item

    def _remove(self, held: Item) -> None:
        if self.added.pop(held.id, None) is None:
            self._items.remove(held)


def _arrivals(method: Method, record: Forwarded) -> Iterable[_Arrival]:
    if isinstance(record, Bundle):
        parsed, stamps = _decode(record.parsed), (record.timestamps, record.origin_offsets)
    else:
        parsed = method.read([orjson.loads(record.value or b"")])
        stamps = [record.timestamp], [record.origin_offset]
    return zip(count(), *parsed, *stamps)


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

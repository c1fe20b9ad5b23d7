"""What a batch of records does to the items of a scheduled collection."""

from dataclasses import dataclass, field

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

# Goes before a reserved name, for what users stored under that name while they could.
_MOVED_PREFIX = "user."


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
    items, add, change = collection.items, collection.items.add, Change()
    window, now = keeper.settings_of(collection.name), int(out.now * 1000)
    is_reserved, is_full = collection.name in method.reserved, BUDGET.is_full
    for record in records:
        try:
            item_id, payload, metadata, own_time = record.parsed or method.read(
                orjson.loads(record.value or b"")
            )
            if item_id is None:
                item_id = f"{record.origin_topic}/{record.origin_partition}/{record.origin_offset}"
            held = items.get(item_id)
            if record.replayed:
                stamp = Stamp(held.timestamp, held.partition, held.offset) if held else None
                keeper.check_replay(record, item_id, stamp)
            if payload is None:
                # Even an unknown item may have a record waiting among the dead letters.
                keeper.tombstones.add(collection.name, item_id, Stamp.of(record))
                if held:
                    items.remove(held)
                    change.ids.append(item_id)
                    change.withdrawn.append(held)
                continue
            if is_reserved:
                if record.origin_topic == method.input.name:
                    method.check_open(collection.name)
            elif is_full and held is None and not 0 < window.window_items <= len(items):
                keeper.check_room(record)
        except Refused as refusal:
            out.reject(record, refusal)
            continue
        if held is None:
            change.ids.append(item_id)
        elif (held.payload, held.metadata, held.own_time) != (payload, metadata, own_time):
            change.ids.append(item_id)
            change.withdrawn += [held] if held.payload != payload else []
            items.remove(held)
        elif own_time is None and (window.window_seconds or window.window_items):
            change.renewed = True
            items.remove(held)
        else:
            continue
        # A producer's clock that runs ahead must not hold the window open.
        timestamp = record.timestamp if 0 <= record.timestamp < now else now
        partition, offset = record.origin_partition, record.origin_offset
        add(Item(item_id, payload, metadata, own_time, timestamp, partition, offset))
    return change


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

"""The stage that keeps a scheduled lane's collections."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson

from siftstream.collections.base import BaseKeeper
from siftstream.collections.budget import BUDGET
from siftstream.collections.collection import Collection, by_collection, member_of
from siftstream.collections.job import Item
from siftstream.collections.launcher import Launcher
from siftstream.collections.metadata import metadata_fields
from siftstream.collections.method import Method
from siftstream.collections.publishing import Publisher
from siftstream.collections.restoring import BoundedState
from siftstream.collections.runs import Runs
from siftstream.collections.schedule import Agenda
from siftstream.collections.settings import WindowSettings
from siftstream.collections.tombstones import Stamp
from siftstream.errors import Refused
from siftstream.kafka.topics import work_topic
from siftstream.runtime import Forwarded, Output, json_value

# Goes before a reserved name, for what users stored under that name while they could.
MOVED_PREFIX = "user."


@dataclass
class _Change:
    """What one batch did to a collection."""

    ids: list[str] = field(default_factory=list)
    # The items that were deleted or replaced.
    withdrawn: list[Item] = field(default_factory=list)
    # Whether an item came again, and so has longer to live in its window.
    renewed: bool = False


class Keeper(BaseKeeper[Collection, WindowSettings]):
    def __init__(
        self,
        method: Method,
        launcher: Launcher,
        keepers: set["Keeper"],
        summaries: Mapping[str, bytes],
    ) -> None:
        super().__init__(method.lane, method.settings, keepers)
        self._method, self._publisher = method, Publisher(method, summaries)
        self._runs, self._agenda = Runs(self._publisher, launcher, self._wake), Agenda()
        self._unloaded_keys: dict[str, list[bytes]] = {}
        self._unchecked_reserved = set(method.reserved)

    def load(self, state: dict[bytes, bytes]) -> None:
        shed = state.finish() if isinstance(state, BoundedState) else set()
        parts = by_collection(state)
        sizes = {name: sum(map(len, part.values())) for name, part in parts.items()}
        for name in sorted(parts, key=sizes.__getitem__):
            part = parts.pop(name)
            if name in shed:
                self.leave_unloaded(name)
            elif self.admit(name, sizes[name]):
                collection = Collection.restore(name, part)
                if self.admit(name, collection.size):
                    self.collections[name] = collection
                    self._agenda.add(name, 0)
                    continue
            self._unloaded_keys[name] = list(part)
        self._unchecked_reserved &= self.collections.keys()

    def close(self) -> None:
        super().close()
        for name in self.collections:
            self._runs.cancel(name)

    def settings_of(self, name: str) -> WindowSettings:
        reserved = self._method.reserved.get(name)
        return reserved.window if reserved else super().settings_of(name)

    def process(self, records: Sequence[Forwarded], out: Output) -> None:
        if lost := self.unloaded & self._method.reserved.keys():
            # What the lane derives is a sample, and not worth dead letters.
            sent = self._method.input.name, self._work
            records = [r for r in records if r.route not in lost or r.origin_topic in sent]
        super().process(records, out)

    def apply(self, records: Sequence[Forwarded], out: Output) -> None:
        self._move_users_items(out)
        routed = defaultdict(list)
        for record in records:
            routed[record.route].append(record)
        for name, arrivals in routed.items():
            collection = self.collections.get(name) or Collection(name)
            change = self._take_in(collection, arrivals, out)
            if change.ids or change.renewed:
                self.collections[name] = collection
                self._settle(collection, change, out)

    def tick(self, out: Output) -> None:
        self._move_users_items(out)
        while self._runs.finished:
            run = self._runs.finished.popleft()
            if not run.cancelled:
                collection = self.collections[run.fields["collection"]]
                self._runs.finish(collection, run, out)
                self._store(collection, out)
        for name in self._agenda.take_due(out.now):
            if name in self.collections:
                self._settle(self.collections[name], _Change(), out)
            if due := self.collections.get(name):
                if self._runs.next_start(due) <= out.now:
                    self._runs.start(due, self.settings_of(name), out.now)
                self._plan(due)
        self.save(out)

    def save(self, out: Output) -> None:
        super().save(out)
        self.due = self._agenda.next_time
        # That may have overwritten the launcher's call.
        if self._runs.finished:
            self._wake()

    def reconfigure(self, name: str, out: Output) -> None:
        collection = self.collections[name]
        _mark_changed(collection, out.now)
        self._runs.request(collection)
        self._store(collection, out)

    def drop(self, name: str, out: Output) -> None:
        if collection := self.collections.get(name):
            ids = list(collection.items)
            for item in list(collection.items.values()):
                collection.items.remove(item)
            self._settle(collection, _Change(ids), out)
        else:
            keys = self._unloaded_keys.pop(name)
            for key in keys:
                out.put(key, None)
            self._publisher.retract(Collection(name), filter(None, map(member_of, keys)), out)

    def size_of(self, name: str) -> int:
        return self.collections[name].size

    def listing(self, name: str) -> dict[str, Any]:
        collection = self.collections[name]
        return {"items": len(collection.items), "error": collection.head.error}

    def member_ids(self, name: str) -> Mapping[str, object]:
        collection = self.collections[name]
        return collection.items if self._method.items_are_members else collection.members

    def describe(self, name: str, ids: Sequence[str]) -> Iterable[dict[str, Any]]:
        collection = self.collections[name]
        collection.summary = collection.summary or self._publisher.summaries.get(name)
        return self._method.describe(collection, ids)

    def request_run(self, name: str) -> int:
        """Returns what `finished_runs` will be once a run has covered all that is held now."""
        self._agenda.add(name, 0)
        self._wake()
        return self._runs.request(self.collections[name])

    def status(self, name: str) -> dict[str, Any]:
        head = self.collections[name].head
        about = {"collection": name, "run": head.runs, "changed": head.is_stale}
        return about | self.listing(name) | self._runs.status(name)

    def overdue_seconds(self) -> float:
        heads = [collection.head for collection in list(self.collections.values())]
        since = min((head.waiting_since for head in heads if head.is_stale), default=math.inf)
        return max(0, time.time() - self._method.interval_seconds - since)

    def _take_in(self, collection: Collection, records: list[Forwarded], out: Output) -> _Change:
        method, items, change = self._method, collection.items, _Change()
        window, now = self.settings_of(collection.name), int(out.now * 1000)
        is_reserved, is_full = collection.name in method.reserved, BUDGET.is_full
        for record in records:
            try:
                item_id, payload, metadata, own_time = record.parsed or method.read(
                    orjson.loads(record.value or b"")
                )
                if item_id is None:
                    item_id = (
                        f"{record.origin_topic}/{record.origin_partition}/{record.origin_offset}"
                    )
                held = items.get(item_id)
                if record.replayed:
                    stamp = Stamp(held.timestamp, held.partition, held.offset) if held else None
                    self.check_replay(record, item_id, stamp)
                if payload is None:
                    self._delete(collection, item_id, record, change)
                    continue
                if is_reserved:
                    if record.origin_topic == method.input.name:
                        method.check_open(collection.name)
                elif is_full and held is None and not 0 < window.window_items <= len(items):
                    self.check_room(record)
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
            place = record.origin_partition, record.origin_offset
            items.add(Item(item_id, payload, metadata, own_time, timestamp, *place))
        return change

    def _delete(
        self, collection: Collection, item: str, record: Forwarded, change: _Change
    ) -> None:
        # Even an unknown item may have a record waiting among the dead letters.
        self.tombstones.add(collection.name, item, Stamp.of(record))
        if held := collection.items.get(item):
            collection.items.remove(held)
            change.ids.append(item)
            change.withdrawn.append(held)

    def _settle(self, collection: Collection, change: _Change, out: Output) -> None:
        """Apply the window, tell readers of the change, and store it."""
        expired = collection.items.trim(self.settings_of(collection.name), out.now)
        ids = change.ids + [item.id for item in expired]
        if ids:
            _mark_changed(collection, out.now)
            self._runs.note_change(collection, ids, change.withdrawn, out.now)
            if self._method.place:
                self._publisher.place(collection, ids, out)
        if not collection.items:
            self._runs.cancel(collection.name)
            self._publisher.retract(collection, list(collection.members), out)
            del self.collections[collection.name]
        elif ids or change.renewed:
            self._publisher.redact(collection, change.withdrawn, out)
        else:
            return
        self._store(collection, out)

    def _store(self, collection: Collection, out: Output) -> None:
        collection.save(out)
        self.touched.add(collection.name)
        if collection.items:
            self._plan(collection)

    def _plan(self, collection: Collection) -> None:
        window = self.settings_of(collection.name)
        # A second late, so that a steady stream expires in batches.
        expiry = collection.items.next_expiry(window) + 1
        self._agenda.add(collection.name, min(expiry, self._runs.next_start(collection)))

    def _move_users_items(self, out: Output) -> None:
        """Out of reserved collections, once after a restore and before any window is applied."""
        while self._unchecked_reserved:
            name = self._unchecked_reserved.pop()
            collection, change = self.collections.get(name) or Collection(name), _Change()
            work, target = work_topic(self._method.lane), MOVED_PREFIX + name
            for item in list(collection.items.values()):
                if record := self._method.reserved[name].users_record(item):
                    time = {} if item.own_time is None else {"time": item.own_time}
                    fields = metadata_fields(item.metadata) | time | record | {"collection": target}
                    origin = work.name, item.partition, item.offset
                    moved = Forwarded(target, None, json_value(fields), [], item.timestamp, *origin)
                    out.forward(work, target, moved)
                    collection.items.remove(item)
                    change.ids.append(item.id)
            if change.ids:
                self._settle(collection, change, out)

    def _wake(self) -> None:
        self.due = 0


def _mark_changed(collection: Collection, now: float) -> None:
    if not collection.head.is_stale:
        collection.head.waiting_since = now
    collection.head.changes += 1

"""The stage that keeps a scheduled lane's collections."""

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from siftstream.collections.base import BaseKeeper
from siftstream.collections.collection import Collection, by_collection, member_of
from siftstream.collections.intake import Change, move_users_items, take_in
from siftstream.collections.launcher import Launcher
from siftstream.collections.method import Method
from siftstream.collections.publishing import Publisher
from siftstream.collections.restoring import BoundedState
from siftstream.collections.runs import Runs
from siftstream.collections.schedule import Agenda
from siftstream.collections.settings import WindowSettings
from siftstream.runtime import Forwarded, Output
from siftstream.runtime.packs import by_route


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
        for name, arrivals in by_route(records).items():
            collection = self.collections.get(name) or Collection(name)
            change = take_in(self, self._method, collection, arrivals, out)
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
                self._settle(self.collections[name], Change(), out)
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
            self._settle(collection, Change(ids), out)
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
        collection.summary = self._publisher.latest(collection)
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

    def _settle(self, collection: Collection, change: Change, out: Output) -> None:
        """Apply the window, tell readers of the change, and store it."""
        expired = collection.items.trim(self.settings_of(collection.name), out.now)
        ids = change.ids + [item.id for item in expired]
        if self._method.keep_index:
            self._method.keep_index(collection, self.settings_of(collection.name))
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
            if reserved := self.collections.get(self._unchecked_reserved.pop()):
                self._settle(reserved, move_users_items(self._method, reserved, out), out)

    def _wake(self) -> None:
        self.due = 0


def _mark_changed(collection: Collection, now: float) -> None:
    if not collection.head.is_stale:
        collection.head.waiting_since = now
    collection.head.changes += 1

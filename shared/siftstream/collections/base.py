"""What every keeper of collections does: settings, dropping, tombstones, the budget, the list."""

import itertools
import logging
from collections import deque
from collections.abc import Collection, Iterable, Sequence
from typing import Any, Generic, TypeVar

import msgspec

from siftstream.collections import metrics, stored
from siftstream.collections.budget import BUDGET
from siftstream.collections.settings import CollectionSettings
from siftstream.collections.tombstones import Stamp, Tombstones
from siftstream.errors import Refused
from siftstream.kafka.topics import shared_topic, work_topic
from siftstream.runtime import Forwarded, Output, Processor, json_value

log = logging.getLogger(__name__)

Held = TypeVar("Held")
Settings = TypeVar("Settings", bound=CollectionSettings)

COMMAND_KEY = b"\0command"
NOT_LOADED = "the collection does not fit the worker's memory; give that more, or drop this one"
_SETTINGS_KEY = b"\0settings/"


class Command(msgspec.Struct):
    """Reaches a keeper on the work topic, in order with its collection's records."""

    token: str
    drop: bool = False
    # None goes back to the default.
    settings: dict[str, Any] = {}


class BaseKeeper(Processor, Generic[Held, Settings]):
    """Holds the collections of one partition. A subclass adds each one it changes to `touched`."""

    def __init__(self, lane: str, defaults: Settings, keepers: set[Any]) -> None:
        self.collections: dict[str, Held] = {}
        # Those that stay in Kafka, untouched, for lack of memory.
        self.unloaded: set[str] = set()
        self.touched: set[str] = set()
        self.overrides: dict[str, dict[str, Any]] = {}
        self.tombstones = Tombstones()
        # The tokens of the latest commands, each with whether its collection was known.
        self.obeyed: deque[tuple[str, bool]] = deque(maxlen=1000)
        self._lane, self._defaults, self._keepers = lane, defaults, keepers
        self._work, self._listings = work_topic(lane).name, shared_topic(lane)
        self._settings: dict[str, Settings] = {}
        self._sizes: dict[str, int] = {}

    def load(self, state: dict[bytes, bytes], /) -> None:
        """Restore the lane's own keys, and each collection that `admit` lets in."""
        raise NotImplementedError

    def apply(self, records: Sequence[Forwarded], out: Output) -> None:
        raise NotImplementedError

    def reconfigure(self, name: str, out: Output) -> None:
        """Bring a collection in line with its new settings."""
        raise NotImplementedError

    def drop(self, name: str, out: Output) -> None:
        """Delete all that is stored of a collection, loaded or not."""
        raise NotImplementedError

    def size_of(self, name: str) -> int:
        """About how many bytes of memory a collection takes."""
        raise NotImplementedError

    def listing(self, name: str) -> dict[str, Any]:
        """What any worker can tell of a collection without asking its owner."""
        raise NotImplementedError

    def member_ids(self, name: str) -> Collection[str]:
        raise NotImplementedError

    def describe(self, name: str, ids: Sequence[str]) -> Iterable[dict[str, Any]]:
        """Each of these members' `id`, `cluster`, `time` and `metadata`."""
        raise NotImplementedError

    def settings_of(self, name: str) -> Settings:
        return self._settings.get(name, self._defaults)

    def restore(self, state: dict[bytes, bytes]) -> None:
        self.tombstones.restore(state)
        for name, value in stored.take(state, _SETTINGS_KEY).items():
            self._override(name.decode(), stored.unpack(value, dict[str, Any]))
        self.load(state)
        self._keepers.add(self)
        self.touched |= self.collections.keys() | self.unloaded
        metrics.UNLOADED.labels(self._lane).inc(len(self.unloaded))
        if self.touched:
            self.due = 0

    def admit(self, name: str, size: int) -> bool:
        """Whether a stored collection of this size may be loaded. If not, that is reported."""
        self._account(name, 0)
        if BUDGET.held + size > BUDGET.restore_limit:
            self.leave_unloaded(name)
            return False
        self._account(name, size)
        return True

    def leave_unloaded(self, name: str) -> None:
        log.error(NOT_LOADED, extra={"lane": self._lane, "collection": name})
        self.unloaded.add(name)

    def close(self) -> None:
        if self in self._keepers:
            self._keepers.remove(self)
            metrics.UNLOADED.labels(self._lane).dec(len(self.unloaded))
        for name in list(self._sizes):
            self._account(name, 0)

    def process(self, records: Sequence[Forwarded], out: Output) -> None:
        commands = [
            place
            for place, record in enumerate(records)
            if record.key == COMMAND_KEY and record.origin_topic == self._work
        ]
        for before, place in itertools.pairwise([-1, *commands, len(records)]):
            if run := records[before + 1 : place]:
                self.apply(self._loaded(run, out), out)
            if place < len(records):
                self._obey(records[place], out)
        self.save(out)

    def tick(self, out: Output) -> None:
        self.save(out)

    def check_replay(self, record: Forwarded, item: str, stamp: Stamp | None) -> None:
        """Refuse a replayed record if its item has changed since. `stamp` is the item's."""
        own, name = Stamp.of(record), record.route
        if not (own.follows(stamp) if stamp else self.tombstones.all_before(name, item, own)):
            raise Refused("superseded", "a later record has changed or deleted this item")

    def check_room(self, record: Forwarded) -> None:
        """Refuse a new item once the budget is spent. The probe and moved items are not new."""
        if BUDGET.is_full and record.origin_topic != self._work:
            raise BUDGET.refusal()

    def save(self, out: Output) -> None:
        self.tombstones.save(out)
        for name in self.touched:
            listing = None
            if name in self.collections:
                listing = json_value({"collection": name} | self.listing(name))
            elif name in self.unloaded:
                listing = json_value({"collection": name, "error": NOT_LOADED})
            self._account(name, self.size_of(name) if name in self.collections else 0)
            out.emit(self._listings, name.encode(), listing)
        self.touched.clear()

    def _loaded(self, records: Sequence[Forwarded], out: Output) -> Sequence[Forwarded]:
        if not self.unloaded:
            return records
        for record in records:
            if record.route in self.unloaded:
                out.reject(record, Refused("over_budget", NOT_LOADED))
        return [record for record in records if record.route not in self.unloaded]

    def _obey(self, record: Forwarded, out: Output) -> None:
        command, name = stored.unpack(record.value or b"\0", Command), record.route
        before = self.settings_of(name)
        is_stored = name in self.collections or name in self.unloaded
        self.obeyed.append((command.token, is_stored or name in self.overrides))
        changes = {} if command.drop else self.overrides.get(name, {}) | command.settings
        overrides = {setting: value for setting, value in changes.items() if value is not None}
        if overrides != self.overrides.get(name, {}):
            self._override(name, overrides)
            out.put(_SETTINGS_KEY + name.encode(), stored.pack(overrides) if overrides else None)
        if command.drop and is_stored:
            self.tombstones.add(name, None, Stamp(record.timestamp))
            self.drop(name, out)
            self.touched.add(name)
            if name in self.unloaded:
                self.unloaded.remove(name)
                metrics.UNLOADED.labels(self._lane).dec()
        elif name in self.collections and self.settings_of(name) != before:
            self.reconfigure(name, out)

    def _override(self, name: str, overrides: dict[str, Any]) -> None:
        if overrides:
            self._settings[name] = self._defaults.with_changes(overrides)
            self.overrides[name] = overrides
        else:
            del self._settings[name], self.overrides[name]

    def _account(self, name: str, size: int) -> None:
        change = size - self._sizes.pop(name, 0)
        if size:
            self._sizes[name] = size
        BUDGET.hold(change)
        metrics.HELD_BYTES.labels(self._lane).inc(change)

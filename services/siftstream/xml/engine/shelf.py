"""Current versions, each compressed against a frozen copy of a document that is like it.

A frozen copy belongs to its document and goes with it. What was compressed against it is on this
shelf too, so it can be compressed anew without reading any history.
"""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from siftstream.xml.engine.edits import run_script
from siftstream.xml.engine.squeeze import squeeze, unsqueeze
from siftstream.xml.engine.tree import Tree

# These bound the work of reading a document, and of deleting one.
_LONGEST_CHAIN, _MOST_DEPENDENTS, LARGEST_BASE_BYTES = 6, 32, 2**19
# A base must save this much, unless it leaves so small a share that a trial without it is idle.
_LEAST_SAVING, _SURE_SHARE = 0.1, 0.05
# Compressing is the dearest step of a version, so a little space is spent to put it off.
_MOST_SCRIPTS, _SLACK = 16, 0.1
# First versions come in bulk, and long texts make the slowest updates.
_LEVEL, _FIRST_LEVEL, _LONG_LEVEL, _LONG_TEXT_BYTES = 5, 1, 3, 2**16
_CACHE_BYTES, _WAITING_BYTES = 32 * 2**20, 4 * 2**20
# A text that adds no more than this to its base is its twin.
_TWIN_BYTES = 1024
NO_BASE = 0


class Item(NamedTuple):
    base: int
    # Empty if the text is that of its base.
    squeezed: bytes
    # To be run, in order, on what was squeezed.
    scripts: tuple[bytes, ...] = ()


class _Cached(NamedTuple):
    text: bytes
    tree: Tree | None
    size: int


class Shelf:
    """A document's current version is at its serial number, its frozen copy at minus that."""

    def __init__(self, items: dict[int, Item] | None = None) -> None:
        self._items = items or {}
        self._changed: set[int] = set()
        # Current versions whose items are out of date: the next version may come before they count.
        self._waiting: dict[int, bytes] = {}
        self._waiting_bytes = 0
        self._dependents: defaultdict[int, set[int]] = defaultdict(set)
        for key, item in self._items.items():
            self._dependents[item.base].add(key)
        self._last_serial = max(self._items, default=0)
        self._cache: OrderedDict[int, _Cached] = OrderedDict()
        self._cached_bytes = 0

    def text(self, key: int) -> bytes:
        if key == NO_BASE:
            return b""
        if cached := self._cached(key):
            return cached.text
        if key in self._waiting:
            return self._waiting[key]
        item = self._items[key]
        text = self.text(item.base)
        if item.squeezed:
            text = unsqueeze(item.squeezed, text)
        for script in item.scripts:
            text = run_script(script, text)
        if key < 0:
            self._remember(key, text)
        return text

    def tree(self, serial: int) -> Tree | None:
        """If it is still at hand."""
        cached = self._cache.get(serial)
        return cached.tree if cached else None

    def add(self, text: bytes, similar: Iterable[int]) -> int:
        """Shelve a new document, given small ones that are like it. Returns its serial number."""
        serial = self._last_serial = self._last_serial + 1
        other = next(filter(None, map(self._owner_of_base, similar)), None)
        if other and len(text) <= LARGEST_BASE_BYTES:
            self._set(serial, self._based_on(text, other))
        else:
            self._set(serial, Item(NO_BASE, squeeze(text, level=_FIRST_LEVEL)))
        self._remember(serial, text)
        return serial

    def replace(self, serial: int, text: bytes, tree: Tree, script: bytes) -> None:
        """`script` makes the new text of the old. A few short ones are kept as they are."""
        item = self._items[serial]
        scripts = (*item.scripts, script)
        is_slight = sum(map(len, scripts)) <= _SLACK * len(item.squeezed)
        if is_slight and len(scripts) <= _MOST_SCRIPTS and serial not in self._waiting:
            self._set(serial, Item(item.base, item.squeezed, scripts))
        else:
            self._waiting_bytes += len(text) - len(self._waiting.pop(serial, b""))
            self._waiting[serial] = text
        self._remember(serial, text, tree)
        while self._waiting_bytes > _WAITING_BYTES:
            self._catch_up(next(iter(self._waiting)))

    def take_changes(self) -> dict[int, Item | None]:
        """The items that were written or dropped since the last call, for whoever stores them."""
        for serial in list(self._waiting):
            self._catch_up(serial)
        changed, self._changed = self._changed, set()
        return {key: self._items.get(key) for key in changed}

    def remove(self, serial: int) -> None:
        self._set(serial, None)
        if frozen := self._items.get(-serial):
            for key in sorted(self._dependents[-serial]):
                has_room = len(self._dependents[frozen.base]) < _MOST_DEPENDENTS
                self._store(key, self.text(key), frozen.base if has_room else NO_BASE)
            self._set(-serial, None)
            del self._dependents[-serial]

    def _based_on(self, text: bytes, serial: int) -> Item:
        """Uses that document's frozen copy, which is made now if it is worth having."""
        is_frozen = -serial in self._items
        other = self.text(-serial if is_frozen else serial)
        squeezed = squeeze(text, other, _FIRST_LEVEL)
        if not is_frozen:
            if len(squeezed) > _SURE_SHARE * len(text):
                alone = squeeze(text, level=_FIRST_LEVEL)
                if len(squeezed) > (1 - _LEAST_SAVING) * len(alone):
                    return Item(NO_BASE, alone)
            self._catch_up(serial)
            self._set(-serial, self._items[serial])
            self._set(serial, Item(-serial, b""))
            self._remember(-serial, other)
        return Item(-serial, squeezed)

    def _owner_of_base(self, serial: int) -> int | None:
        """Whose frozen copy suits a text like that document's. Sharing one spares making one."""
        base, squeezed, _ = self._items[serial]
        if base != NO_BASE and len(squeezed) <= _TWIN_BYTES and self._can_be_base(-base):
            return -base
        return serial if self._can_be_base(serial) else None

    def _can_be_base(self, serial: int) -> bool:
        key, chain = -serial if -serial in self._items else serial, 0
        while key != NO_BASE:
            key, chain = self._items[key].base, chain + 1
        return chain <= _LONGEST_CHAIN and len(self._dependents.get(-serial, ())) < _MOST_DEPENDENTS

    def _catch_up(self, serial: int) -> None:
        if (text := self._waiting.get(serial)) is not None:
            base = self._items[serial].base if len(text) <= LARGEST_BASE_BYTES else NO_BASE
            self._store(serial, text, base)

    def _store(self, key: int, text: bytes, base: int) -> None:
        level = _LONG_LEVEL if len(text) > _LONG_TEXT_BYTES else _LEVEL
        self._set(key, Item(base, squeeze(text, self.text(base), level)))

    def _set(self, key: int, item: Item | None) -> None:
        self._waiting_bytes -= len(self._waiting.pop(key, b""))
        if old := self._items.pop(key, None):
            self._dependents[old.base].discard(key)
        if item:
            self._items[key] = item
            self._dependents[item.base].add(key)
        else:
            self._forget(key)
        self._changed.add(key)

    def _cached(self, key: int) -> _Cached | None:
        if key not in self._cache:
            return None
        self._cache.move_to_end(key)
        return self._cache[key]

    def _remember(self, key: int, text: bytes, tree: Tree | None = None) -> None:
        self._forget(key)
        # Python's own objects weigh about 1,000 bytes.
        size = 1000 + (tree.nbytes if tree else len(text))
        self._cache[key] = _Cached(text, tree, size)
        self._cached_bytes += size
        while self._cached_bytes > _CACHE_BYTES:
            self._forget(next(iter(self._cache)))

    def _forget(self, key: int) -> None:
        if cached := self._cache.pop(key, None):
            self._cached_bytes -= cached.size

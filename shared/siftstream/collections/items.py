"""A collection's items: by id, by age, and in the pages that they are stored in."""

import heapq
import itertools
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import Protocol

from siftstream.collections import stored
from siftstream.collections.job import Item
from siftstream.collections.settings import WindowSettings

# A change rewrites its page, so a page is small: 64 edges, or a document or two.
_PAGE_BYTES, _STORED_ITEM_BYTES = 8192, 128
# What Python needs for an item besides its id, payload and metadata.
_ITEM_BYTES = 330
# Release 0.1.0 stored each item on its own. Such an item stays there until it changes.
LOOSE = -1


class ItemIndex(Protocol):
    """A lane's index of the items, which is told of each change and counts towards their size."""

    @property
    def size(self) -> int: ...
    def add(self, item: Item, /) -> None: ...
    def remove(self, item: Item, /) -> None: ...


class Items(dict[str, Item]):
    """In order of arrival. Change it through `extend` and `remove` alone."""

    def __init__(self) -> None:
        self.index: ItemIndex | None = None
        self._pages: dict[int, list[Item]] = {}
        self._open_page, self._room = -1, 0
        self._content_bytes = 0
        self._unsaved: set[int] = set()
        # Pages that still list a removed item.
        self._thinned: set[int] = set()
        self._removed_loose: list[str] = []
        # A heap, once a window asks for it. It may name ids that have changed or gone since.
        self._by_age: list[tuple[float, int, str]] | None = None
        self._arrivals = itertools.count()

    @property
    def size(self) -> int:
        ages = len(self._by_age or ())
        indexed = self.index.size if self.index else 0
        return self._content_bytes + _ITEM_BYTES * len(self) + _ITEM_BYTES // 3 * ages + indexed

    def restore(self, page: int, items: list[Item]) -> None:
        """Pages come in order, after the loose items."""
        self.update({item.id: item for item in items})
        self._content_bytes += sum(_content_sizes(items))
        if page != LOOSE:
            self._pages[page], self._open_page = items, page

    def extend(self, by_id: dict[str, Item]) -> None:
        """The ids must not be in use."""
        self.update(by_id)
        sizes = _content_sizes(items := list(by_id.values()))
        self._content_bytes += sum(sizes)
        ends = list(itertools.accumulate([size + _STORED_ITEM_BYTES for size in sizes], initial=0))
        start = 0
        while start < len(items):
            if self._room <= 0:
                self._open_page, self._room = self._open_page + 1, _PAGE_BYTES
                self._pages[self._open_page] = []
            end, page = bisect_left(ends, ends[start] + self._room, hi=len(items)), self._open_page
            self._pages[page] += (some := items[start:end])
            for item in some:
                item.page = page
            self._unsaved.add(page)
            self._room, start = self._room - (ends[end] - ends[start]), end
        if self.index:
            for item in items:
                self.index.add(item)
        if self._by_age is not None:
            for item in items:
                heapq.heappush(self._by_age, (_age_key(item), next(self._arrivals), item.id))

    def remove(self, item: Item) -> None:
        del self[item.id]
        if self.index:
            self.index.remove(item)
        self._content_bytes -= sum(_content_sizes([item]))
        if item.page == LOOSE:
            self._removed_loose.append(item.id)
        else:
            self._thinned.add(item.page)

    def trim(self, window: WindowSettings, now: float) -> list[Item]:
        """Remove what has left the window, and return it."""
        gone = []
        while self and (window.window_items or window.window_seconds):
            if not (0 < window.window_items < len(self) or self.next_expiry(window) < now):
                break
            gone.append(self._oldest())
            self.remove(gone[-1])
        return gone

    def next_expiry(self, window: WindowSettings) -> float:
        if not (self and window.window_seconds):
            return float("inf")
        return _age_key(self._oldest()) + window.window_seconds

    def unsaved_pages(self) -> Iterator[tuple[int, bytes | None]]:
        for page in self._thinned:
            self._pages[page] = [it for it in self._pages[page] if self.get(it.id) is it]
        for page in self._unsaved | self._thinned:
            if not (kept := self._pages[page]):
                del self._pages[page]
                self._room = 0 if page == self._open_page else self._room
            yield page, stored.pack(kept) if kept else None
        self._unsaved, self._thinned = set(), set()

    def removed_loose(self) -> Iterable[str]:
        removed, self._removed_loose = self._removed_loose, []
        return removed

    def _oldest(self) -> Item:
        if self._by_age is None or len(self._by_age) > 2 * len(self):
            self._by_age = [(_age_key(it), next(self._arrivals), it.id) for it in self.values()]
            heapq.heapify(self._by_age)
        while True:
            key, _, item_id = self._by_age[0]
            if (item := self.get(item_id)) and _age_key(item) == key:
                return item
            heapq.heappop(self._by_age)


def _content_sizes(items: Iterable[Item]) -> list[int]:
    return [len(item.id) + len(item.payload) + len(item.metadata) for item in items]


def _age_key(item: Item) -> float:
    # A time in the future must not hold the window open.
    return min(item.time, item.timestamp / 1000)

"""Keeps each collection's index up, on a thread of its own so that the lane never waits."""

import weakref
from concurrent.futures import ThreadPoolExecutor

from siftstream.collections.collection import Collection
from siftstream.collections.settings import WindowSettings
from siftstream.docs.collection_settings import DocsSettings
from siftstream.docs.engine.index import Index

# A search takes in less than this by itself, so a small collection needs no index until then.
_BACKLOG_BYTES = 2**19
_indexer = ThreadPoolExecutor(1, "docs-index")
_queued = weakref.WeakSet[Index]()


def keep_index(collection: Collection, settings: WindowSettings) -> None:
    # Campaigns have none, since it would find what their texts mask.
    if not isinstance(settings, DocsSettings):
        return
    index = collection.items.index
    if not isinstance(index, Index) or index.language_setting != settings.language:
        index = collection.items.index = Index(collection.items.values(), settings.language)
    _queue(index)


def _queue(index: Index) -> None:
    if index.backlog > _BACKLOG_BYTES and index not in _queued:
        _queued.add(index)
        _indexer.submit(_advance, weakref.ref(index))


def _advance(reference: "weakref.ref[Index]") -> None:
    """One step at a time, so that collections take turns, and one that was dropped ends here."""
    if index := reference():
        index.advance()
        _queued.discard(index)
        _queue(index)

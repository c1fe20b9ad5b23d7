"""Remembers a partition's deletions, so that a replayed record cannot bring an item back.

Only hashes are kept, since the id of what was deleted is erased too. They are stored in pages,
so that deleting leaves few keys behind.
"""

import zlib
from hashlib import blake2b
from typing import NamedTuple

import msgspec
import orjson

from siftstream.collections import stored
from siftstream.runtime import Forwarded, Output

_PAGE_KEY, _HORIZON_KEY = b"\0tombstones/", b"\0horizon"
_PAGE, _MOST_PAGES = 250, 400
NO_PARTITION = -1

# Release 0.1.0 stored a key for each XML deletion, and one for each bucket of ids in other lanes.
_XML_DELETION, _XML_HORIZON, _BUCKET, _BUCKETS = b"x", b"f\x90", b"g", 4096


class Stamp(NamedTuple):
    """When and where a record was on its input topic."""

    timestamp: int
    partition: int = NO_PARTITION
    offset: int = 0

    @classmethod
    def of(cls, record: Forwarded) -> "Stamp":
        return cls(record.timestamp, record.origin_partition, record.origin_offset)

    def follows(self, other: "Stamp") -> bool:
        if self.partition == other.partition != NO_PARTITION:
            return self.offset > other.offset
        return self.timestamp > other.timestamp


class Tombstones:
    def __init__(self) -> None:
        self._stamps: dict[bytes, Stamp] = {}
        self._pages: dict[int, dict[bytes, Stamp]] = {}
        # The latest timestamp of a deletion that is no longer listed.
        self._horizon = -(2**63)
        self._unsaved: set[int] = set()
        self._unsaved_keys: dict[bytes, bytes | None] = {}

    def restore(self, state: dict[bytes, bytes]) -> None:
        """Takes its own keys out of `state`."""
        pages = {int(number): page for number, page in stored.take(state, _PAGE_KEY).items()}
        for number, value in sorted(pages.items()):
            self._pages[number] = stored.unpack(value, dict[bytes, Stamp])
            self._stamps |= self._pages[number]
        if horizon := state.pop(_HORIZON_KEY, None):
            self._horizon = stored.unpack(horizon, int)
        self._migrate(state)

    def add(self, collection: str, item: str | None, stamp: Stamp) -> None:
        """Without an item, the whole collection was deleted."""
        self._add(_digest(collection, item), stamp)

    def all_before(self, collection: str, item: str, stamp: Stamp) -> bool:
        """Whether the item is sure not to have been deleted since."""
        names = item, None, zlib.crc32(item.encode()) % _BUCKETS
        own, *wider = (self._stamps.get(_digest(collection, name)) for name in names)
        return all(stamp.follows(each) for each in (own or Stamp(self._horizon), *wider) if each)

    def save(self, out: Output) -> None:
        for number in self._unsaved:
            page = self._pages.get(number)
            out.put(_PAGE_KEY + b"%d" % number, stored.pack(page) if page else None)
        for key, value in self._unsaved_keys.items():
            out.put(key, value)
        self._unsaved, self._unsaved_keys = set(), {}

    def _add(self, digest: bytes, stamp: Stamp) -> None:
        # A replayed deletion may be older than the one that is listed.
        if (listed := self._stamps.get(digest)) and listed.follows(stamp):
            return
        number = next(reversed(self._pages), 0)
        if len(self._pages.get(number, ())) >= _PAGE:
            number += 1
        self._pages.setdefault(number, {})[digest] = self._stamps[digest] = stamp
        self._unsaved.add(number)
        if len(self._pages) > _MOST_PAGES:
            self._forget(next(iter(self._pages)))

    def _forget(self, number: int) -> None:
        self._unsaved.add(number)
        for digest, stamp in self._pages.pop(number).items():
            if self._stamps.get(digest) == stamp:
                self._raise_horizon(self._stamps.pop(digest).timestamp)

    def _raise_horizon(self, timestamp: int) -> None:
        if timestamp > self._horizon:
            self._horizon = timestamp
            self._unsaved_keys[_HORIZON_KEY] = stored.pack(timestamp)

    def _migrate(self, state: dict[bytes, bytes]) -> None:
        for key in list(state):
            collection, _, rest = key.partition(b"\0")
            if key.startswith(_XML_DELETION):
                [digest] = msgspec.msgpack.decode(key[1:])
                self._add(digest, stored.unpack(state.pop(key), Stamp))
            elif key == _XML_HORIZON:
                self._raise_horizon(stored.unpack(state.pop(key), int))
            elif key.startswith(b'"') and rest.startswith(_BUCKET):
                digest = _digest(orjson.loads(collection), int(rest[1:]))
                self._add(digest, Stamp(int(state.pop(key))))
            else:
                continue
            self._unsaved_keys[key] = None


def _digest(collection: str, item: str | int | None) -> bytes:
    return blake2b(msgspec.msgpack.encode((collection, item)), digest_size=16).digest()

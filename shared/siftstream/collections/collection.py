"""One collection in memory, and its form on the state topic.

A state key is the collection's name as JSON, a zero byte, a kind, and that kind's own name.
"""

import itertools
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
import orjson

from siftstream.runtime import Output

_HEAD, _ITEM, _MEMBER, _PIECE, _TOMBSTONE = b"h", b"i", b"m", b"p", b"g"
_PIECE_BYTES = 512 * 1024
_TOMBSTONE_BUCKETS = 4096
TIME_BYTES = 8


@dataclass(frozen=True)
class Window:
    """Bounds a collection by its items' age and number; the oldest go first. 0 is no bound."""

    seconds: float = 0
    items: int = 0


class Head(msgspec.Struct):
    changes: int = 0
    published_changes: int = 0
    runs: int = 0
    next_cluster_id: int = 0
    # When the changes that no result covers yet began, in seconds.
    waiting_since: float = 0


def item_time(item: bytes) -> int:
    return int.from_bytes(item[:TIME_BYTES])


class Collection:
    def __init__(self, name: str) -> None:
        self.name = name
        self.head = Head()
        # Each item's time in milliseconds and then its payload, in order of arrival.
        self.items: dict[str, bytes] = {}
        self.members: dict[str, int] = {}
        self.attachments: dict[str, bytes] = {}
        # For the lane's own use, such as a decoded model. Cleared when the attachments change.
        self.cache: Any = None
        # The last deletion among the ids that hash alike: bounded, and errs only towards refusing.
        self._tombstones: dict[int, int] = {}
        self._prefix = orjson.dumps(name) + b"\0"
        self._item_prefix = self._prefix + _ITEM

    def payload(self, item_id: str) -> bytes:
        return self.items[item_id][TIME_BYTES:]

    def last_change(self, item_id: str) -> int:
        if item := self.items.get(item_id):
            return item_time(item)
        return self._tombstones.get(_bucket_of(item_id), -1)

    def store(self, item_id: str, payload: bytes, time_ms: int, out: Output) -> None:
        self.items.pop(item_id, None)
        item = self.items[item_id] = time_ms.to_bytes(TIME_BYTES) + payload
        out.put(self._item_prefix + item_id.encode(), item)

    def delete(self, item_id: str, time_ms: int, out: Output) -> None:
        bucket = _bucket_of(item_id)
        self._tombstones[bucket] = max(time_ms, self._tombstones.get(bucket, 0))
        out.put(self._prefix + _TOMBSTONE + b"%d" % bucket, b"%d" % self._tombstones[bucket])
        self._drop(item_id, out)

    def trim(self, window: Window, out: Output) -> list[str]:
        """Drop what has left the window, and return its ids."""
        excess = len(self.items) - window.items if window.items else 0
        cutoff = (out.now - window.seconds) * 1000 if window.seconds else -1
        gone = []
        for place, (item_id, item) in enumerate(self.items.items()):
            if place >= excess and item_time(item) >= cutoff:
                break
            gone.append(item_id)
        for item_id in gone:
            self._drop(item_id, out)
        return gone

    def set_member(self, member: str, cluster: int | None, out: Output) -> None:
        key = self._prefix + _MEMBER + member.encode()
        if cluster is not None:
            self.members[member] = cluster
            out.put(key, b"%d" % cluster)
        elif self.members.pop(member, None) is not None:
            out.put(key, None)

    def set_attachments(self, attachments: dict[str, bytes], out: Output) -> None:
        for key in self._pieces():
            out.put(key, None)
        self.attachments, self.cache = attachments, None
        for key, piece in self._pieces().items():
            out.put(key, piece)

    def save_head(self, out: Output) -> None:
        out.put(self._prefix + _HEAD, msgspec.json.encode(self.head))

    def _drop(self, item_id: str, out: Output) -> None:
        if self.items.pop(item_id, None) is not None:
            out.put(self._item_prefix + item_id.encode(), None)

    def _pieces(self) -> dict[bytes, bytes]:
        return {
            self._prefix + _PIECE + orjson.dumps([name, start]): content[
                start : start + _PIECE_BYTES
            ]
            for name, content in self.attachments.items()
            for start in range(0, len(content) or 1, _PIECE_BYTES)
        }

    @classmethod
    def restore_all(cls, state: Mapping[bytes, bytes]) -> dict[str, "Collection"]:
        by_prefix: dict[bytes, Collection] = {}
        pieces = []
        for key, value in state.items():
            prefix, _, rest = key.partition(b"\0")
            if (collection := by_prefix.get(prefix)) is None:
                collection = by_prefix[prefix] = cls(orjson.loads(prefix))
            kind, name = rest[:1], rest[1:].decode()
            if kind == _ITEM:
                collection.items[name] = value
            elif kind == _MEMBER:
                collection.members[name] = int(value)
            elif kind == _PIECE:
                pieces.append((prefix, *orjson.loads(name), value))
            elif kind == _TOMBSTONE:
                collection._tombstones[int(name)] = int(value)
            else:
                collection.head = msgspec.json.decode(value, type=Head)
        for (prefix, name), parts in itertools.groupby(sorted(pieces), lambda piece: piece[:2]):
            by_prefix[prefix].attachments[name] = b"".join(part[3] for part in parts)
        return {collection.name: collection for collection in by_prefix.values()}


def _bucket_of(item_id: str) -> int:
    return zlib.crc32(item_id.encode()) % _TOMBSTONE_BUCKETS

"""One scheduled collection in memory, and its form on the state topic.

A state key is the collection's name as JSON, a zero byte, a kind, and that kind's own name.
"""

import itertools
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import msgspec
import orjson

from siftstream.collections import stored
from siftstream.collections.items import LOOSE, Items
from siftstream.collections.job import Item
from siftstream.collections.metadata import metadata_fields
from siftstream.collections.tombstones import NO_PARTITION
from siftstream.runtime import Output

_HEAD, _PAGE, _MEMBER, _PIECE, _SUMMARY, _LOOSE_ITEM = b"h", b"b", b"m", b"p", b"s", b"i"
_PIECE_BYTES = 512 * 1024
_TIME_BYTES = 8
# What Python needs for an empty collection, and for a member.
_COLLECTION_BYTES, _MEMBER_BYTES = 3000, 110


class Head(msgspec.Struct):
    changes: int = 0
    published_changes: int = 0
    runs: int = 0
    next_cluster_id: int = 0
    # When the changes that no result covers yet began, in seconds.
    waiting_since: float = 0
    # Why the last run failed.
    error: str | None = None

    @property
    def is_stale(self) -> bool:
        return self.changes != self.published_changes


class Collection:
    def __init__(self, name: str) -> None:
        self.name = name
        self.head = Head()
        self.items = Items()
        self.members: dict[str, int] = {}
        self.attachments: dict[str, bytes] = {}
        # As last published.
        self.summary: bytes | None = None
        # For the lane's own use, such as a decoded model. Cleared when the attachments change.
        self.cache: Any = None
        self._prefix = orjson.dumps(name) + b"\0"

    @property
    def size(self) -> int:
        # An attachment may be held decoded too.
        results = 2 * sum(map(len, self.attachments.values())) + len(self.summary or b"")
        return _COLLECTION_BYTES + self.items.size + _MEMBER_BYTES * len(self.members) + results

    def describe(self, item_id: str) -> dict[str, Any]:
        """An item as routes show it, without its content."""
        item = self.items[item_id]
        about = {"id": item_id, "cluster": self.members.get(item_id), "time": item.time}
        return about | {"metadata": metadata_fields(item.metadata)}

    def set_members(self, clusters: Mapping[str, int | None], out: Output) -> None:
        members, prefix = self.members, self._prefix + _MEMBER
        for member, cluster in clusters.items():
            if cluster is not None:
                members[member] = cluster
                out.put(prefix + member.encode(), b"%d" % cluster)
            elif members.pop(member, None) is not None:
                out.put(prefix + member.encode(), None)

    def set_attachments(self, attachments: dict[str, bytes], out: Output) -> None:
        for key in self._pieces():
            out.put(key, None)
        self.attachments, self.cache = attachments, None
        for key, piece in self._pieces().items():
            out.put(key, piece)

    def set_summary(self, summary: bytes | None, out: Output) -> None:
        if summary != self.summary:
            self.summary = summary
            out.put(self._prefix + _SUMMARY, summary and stored.pack(summary))

    def save(self, out: Output) -> None:
        """Store the head and the changed items. An empty collection has no head."""
        for page, content in self.items.unsaved_pages():
            out.put(self._prefix + _PAGE + b"%d" % page, content)
        for item_id in self.items.removed_loose():
            out.put(self._prefix + _LOOSE_ITEM + item_id.encode(), None)
        out.put(self._prefix + _HEAD, msgspec.json.encode(self.head) if self.items else None)

    def _pieces(self) -> dict[bytes, bytes]:
        return {
            self._prefix + _PIECE + orjson.dumps([name, start]): content[
                start : start + _PIECE_BYTES
            ]
            for name, content in self.attachments.items()
            for start in range(0, len(content) or 1, _PIECE_BYTES)
        }

    @classmethod
    def restore(cls, name: str, state: Mapping[bytes, bytes]) -> "Collection":
        collection, pages, pieces, loose = cls(name), [], [], []
        for key, value in state.items():
            rest = key[len(collection._prefix) :]
            kind, own = rest[:1], rest[1:].decode()
            if kind == _PAGE:
                pages.append((int(own), value))
            elif kind == _LOOSE_ITEM:
                timestamp, payload = int.from_bytes(value[:_TIME_BYTES]), value[_TIME_BYTES:]
                loose.append(Item(own, payload, b"", None, timestamp, NO_PARTITION, 0, LOOSE))
            elif kind == _MEMBER:
                collection.members[own] = int(value)
            elif kind == _PIECE:
                pieces.append((*orjson.loads(own), value))
            elif kind == _SUMMARY:
                collection.summary = stored.unpack(value, bytes)
            else:
                collection.head = msgspec.json.decode(value, type=Head)
        collection.items.restore(LOOSE, loose)
        for page, value in sorted(pages):
            collection.items.restore(page, stored.unpack(value, list[Item]))
        for attachment, parts in itertools.groupby(sorted(pieces), lambda piece: piece[0]):
            collection.attachments[attachment] = b"".join(part[2] for part in parts)
        return collection


def by_collection(state: dict[bytes, bytes]) -> dict[str, dict[bytes, bytes]]:
    """Empties `state`, so that each part's memory is freed once it is decoded."""
    parts: defaultdict[bytes, dict[bytes, bytes]] = defaultdict(dict)
    for key, value in state.items():
        parts[key.partition(b"\0")[0]][key] = value
    state.clear()
    return {orjson.loads(prefix): part for prefix, part in parts.items()}


def member_of(key: bytes) -> str | None:
    rest = key.partition(b"\0")[2]
    return rest[1:].decode() if rest.startswith(_MEMBER) else None

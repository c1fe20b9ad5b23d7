"""A collection's current versions and clusters. Each version leaves a record for its history."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from siftstream.errors import UserError
from siftstream.xml.engine import history
from siftstream.xml.engine.clusters import Clusters
from siftstream.xml.engine.document import coded, succeeding, tree_of
from siftstream.xml.engine.features import Bag
from siftstream.xml.engine.ids import Move
from siftstream.xml.engine.profiles import is_by_content
from siftstream.xml.engine.shelf import LARGEST_BASE_BYTES, Shelf
from siftstream.xml.engine.source import UTF8, Source

_BASES_TRIED = 8
_SAMPLE, _ROOTS_COUNTED = 5, 50


class NotFound(UserError):
    pass


@dataclass(slots=True)
class Head:
    """What is known of a document besides its text."""

    serial: int
    version: int
    encoding: str
    bytes: int
    root: str = ""


class Accepted(NamedTuple):
    event: dict[str, Any]
    record: bytes


class Tracker:
    def __init__(
        self, profile: str, level: float, shelf: Shelf, heads: dict[str, Head] | None = None
    ) -> None:
        """`heads` are documents to take back, whose texts are on the shelf."""
        self.heads = heads or {}
        self._by_content = is_by_content(profile)
        self._shelf = shelf
        self._versions = sum(head.version for head in self.heads.values())
        self._bytes = sum(head.bytes for head in self.heads.values())
        self.clusters = Clusters(level, self._shelved_bags())

    def put(self, name: str, xml: bytes | str, time: int) -> Accepted | None:
        """None for a repeat of the current version. `BadXml` leaves everything as it was."""
        head = self.heads.get(name)
        document, comparison = succeeding(
            self._shelf.tree(head.serial) if head else tree_of(b""), xml
        )
        source = document.source
        if head and head.encoding == source.encoding and not len(comparison.edits.steps):
            return None
        move = self.clusters.move(name, document.bag(self._by_content))
        size = len(source.text if isinstance(xml, str) else xml)
        if head:
            self._shelf.replace(head.serial, source.text, document.tree, comparison.edits.forward())
        else:
            serial = self._shelf.add(source.text, document.tree, self._similar(name, size))
            head = self.heads[name] = Head(serial, 0, UTF8, 0)
        entry = history.Entry(time, size, move.cluster or 0, *comparison.tally)
        record = history.write_entry(
            entry, head.version + 1, comparison, source.text, head.encoding
        )
        self._versions, self._bytes = self._versions + 1, self._bytes + size - head.bytes
        head.version, head.encoding = head.version + 1, source.encoding
        head.bytes, head.root = size, document.root()
        change = {"bytes": size, "delta_bytes": len(entry.way_back)} | comparison.tally._asdict()
        return Accepted(_event(name, head.version, move) | change, record)

    def delete(self, name: str) -> dict[str, Any]:
        head = self.head(name)
        del self.heads[name]
        self._versions, self._bytes = self._versions - head.version, self._bytes - head.bytes
        self._shelf.remove(head.serial)
        return _event(name, head.version, self.clusters.move(name, None)) | {"deleted": True}

    def head(self, name: str) -> Head:
        if name not in self.heads:
            raise NotFound("there is no such document")
        return self.heads[name]

    def current(self, name: str) -> Source:
        head = self.head(name)
        return Source(self._shelf.text(head.serial), head.encoding)

    def way_to(self, name: str, version: int) -> range:
        current = self.head(name).version
        if not 1 <= version <= current:
            raise NotFound(f"there is no version {version}; the document has 1 to {current}")
        return history.way_to(version, current)

    def summary(self) -> dict[str, int]:
        sizes = {"documents": len(self.heads), "versions": self._versions}
        return sizes | {"clusters": len(self.clusters.ids.sizes), "bytes": self._bytes}

    def families(self, limit: int, offset: int = 0) -> list[dict[str, Any]]:
        """The clusters, largest first, each with its commonest root element and a few members."""
        ranked = sorted(self.clusters.ids.sizes.items(), key=lambda item: (-item[1], item[0]))
        rows = []
        for cluster, size in ranked[offset : offset + limit]:
            some = list(islice(self.clusters.members(cluster), _ROOTS_COUNTED))
            root = Counter(self.heads[name].root for name in some).most_common(1)[0][0]
            rows.append({"cluster": cluster, "size": size, "root": root, "sample": some[:_SAMPLE]})
        return rows

    def members(self, cluster: int | None, limit: int, offset: int = 0) -> list[dict[str, Any]]:
        if cluster is not None and cluster not in self.clusters.ids.sizes:
            raise NotFound("there is no such cluster")
        names = sorted(self.heads if cluster is None else self.clusters.members(cluster))
        return [
            {"id": name, "cluster": self.clusters.of(name), "version": head.version}
            | {"bytes": head.bytes, "root": head.root}
            for name in names[offset : offset + limit]
            for head in [self.heads[name]]
        ]

    def nearest(self, name: str, limit: int) -> list[dict[str, Any]]:
        self.head(name)
        return [
            {"id": other, "distance": distance, "cluster": self.clusters.of(other)}
            for other, distance in self.clusters.nearest(name, limit)
        ]

    def _shelved_bags(self) -> Iterator[tuple[str, Bag]]:
        for name, head in self.heads.items():
            document = coded(self.current(name))
            head.root = document.root()
            yield name, document.bag(self._by_content)

    def _similar(self, name: str, size: int) -> Iterator[int]:
        for names in self.clusters.beside(name, _BASES_TRIED):
            near = sorted(map(self.heads.__getitem__, names), key=lambda h: abs(h.bytes - size))
            yield from (head.serial for head in near if head.bytes <= LARGEST_BASE_BYTES)


def _event(name: str, version: int, move: Move) -> dict[str, Any]:
    return {
        "id": name,
        "version": version,
        "cluster": move.cluster,
        "previous_cluster": move.previous_cluster,
        "merges": list(move.merges),
        "splits": [{"cluster": cluster, "documents": count} for cluster, count in move.splits],
    }

"""A collection's current versions and clusters. Each version leaves a record for its history."""

import builtins
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from siftstream.collections.metadata import metadata_fields
from siftstream.xml.engine import events, history, neighbours
from siftstream.xml.engine.candidate import Candidate
from siftstream.xml.engine.charsets import UTF8
from siftstream.xml.engine.clusters import Clusters
from siftstream.xml.engine.comparison import compare
from siftstream.xml.engine.document import Document, coded
from siftstream.xml.engine.features import Bag
from siftstream.xml.engine.given_keys import key_table
from siftstream.xml.engine.history import NotFound
from siftstream.xml.engine.profiles import Keys, is_by_content
from siftstream.xml.engine.shelf import LARGEST_BASE_BYTES, Shelf
from siftstream.xml.engine.source import Source
from siftstream.xml.engine.tree import read_tree

_BASES_TRIED = 8
# Beyond those asked for, so many of the likeliest neighbours are compared by their content.
_RUNNERS_UP = 32
# Versions wait while neighbours are compared, so that ends after this much XML.
_COMPARED_BYTES = 2**25
_SAMPLE, _ROOTS_COUNTED = 5, 50


@dataclass(slots=True)
class Head:
    """What is known of a document besides its text."""

    serial: int
    version: int
    encoding: str
    bytes: int
    time: int = 0
    metadata: builtins.bytes = b""
    # These spare a restart from reading the text. `names` is the packed bag, if by structure.
    root: str = ""
    sketch: builtins.bytes = b""
    names: builtins.bytes = b""


class Accepted(NamedTuple):
    event: dict[str, Any]
    record: bytes


class Tracker:
    def __init__(
        self,
        profile: str,
        level: float,
        shelf: Shelf,
        heads: dict[str, Head] | None = None,
        keys: Keys = (),
        known: Iterable[str] = (),
    ) -> None:
        """`heads` are documents to take back, whose texts are on the shelf; see `Clusters`."""
        self.heads = heads or {}
        self.by_content = is_by_content(profile)
        self._shelf = shelf
        self.keys, self._key_table = keys, key_table(keys)
        self._versions = sum(head.version for head in self.heads.values())
        self._bytes = sum(head.bytes for head in self.heads.values())
        self.clusters = Clusters(level, self._shelved_bags(), known)

    def put(self, name: str, new: Candidate, time: int, metadata: bytes = b"") -> Accepted | None:
        """None for a repeat of the current version. `BadXml` leaves everything as it was."""
        (source, tree, *_), size = new.document, new.size
        head, previous, comparison = self.heads.get(name), None, None
        if head:
            previous = self.current(name)
            if source.original() == previous.original():
                return None
            old = self._shelf.tree(head.serial) or read_tree(previous.text)
            comparison = compare(old, tree, self._key_table)
        bag = new.bag or new.document.bag(self.by_content)
        move = self.clusters.move(name, bag)
        if head and comparison:
            self._shelf.replace(head.serial, source.text, tree, comparison.forward())
        else:
            serial = self._shelf.add(source.text, self._similar(name, size))
            head = self.heads[name] = Head(serial, 0, UTF8, 0)
        self._versions, self._bytes = self._versions + 1, self._bytes + size - head.bytes
        head.version, head.encoding, head.bytes = head.version + 1, source.encoding, size
        head.time, head.metadata = time, metadata
        self._note(head, new.document, bag, new.sketch)
        tally = comparison.tally if comparison else new.tally
        entry = history.Entry(
            time, size, move.cluster or 0, tally.inserts, tally.deletes, tally.updates, tally.size,
            moves=tally.moves, metadata=metadata,
        )  # fmt: skip
        if previous and comparison:
            history.add_way_back(entry, head.version, comparison, source.text, previous)
        event = events.of_version(name, head.version, move, entry, comparison)
        return Accepted(event, history.write_entry(entry))

    def delete(self, name: str) -> dict[str, Any]:
        head = self.head(name)
        del self.heads[name]
        self._versions, self._bytes = self._versions - head.version, self._bytes - head.bytes
        self._shelf.remove(head.serial)
        move = self.clusters.move(name, None)
        return events.of_deletion(name, head.version, move)

    def head(self, name: str) -> Head:
        if name not in self.heads:
            raise NotFound("there is no such document")
        return self.heads[name]

    def current(self, name: str) -> Source:
        head = self.head(name)
        return Source(self._shelf.text(head.serial), head.encoding)

    def way_to(self, name: str, version: int) -> range:
        return history.way_to(version, self.head(name).version)

    def summary(self) -> dict[str, int]:
        sizes = {"documents": len(self.heads), "versions": self._versions}
        return sizes | {"clusters": len(self.clusters.ids.sizes), "bytes": self._bytes}

    def families(self, limit: int, offset: int = 0) -> list[dict[str, Any]]:
        """The clusters, largest first, each with its commonest root element and a few members."""
        ranked = sorted(self.clusters.ids.sizes.items(), key=lambda item: (-item[1], item[0]))
        return [self.family(cluster) for cluster, _ in ranked[offset : offset + limit]]

    def family(self, cluster: int) -> dict[str, Any]:
        some = list(islice(self._members(cluster), _ROOTS_COUNTED))
        root = Counter(self.heads[name].root for name in some).most_common(1)[0][0]
        size = self.clusters.ids.sizes[cluster]
        return {"cluster": cluster, "size": size, "root": root, "sample": some[:_SAMPLE]}

    def members(
        self, cluster: int | None, limit: int, offset: int = 0, search: str = ""
    ) -> list[dict[str, Any]]:
        """In the order of their ids, which must contain `search` in any case."""
        names, part = self.heads if cluster is None else self._members(cluster), search.casefold()
        found = sorted(name for name in names if part in name.casefold())
        return [self.member(name) for name in found[offset : offset + limit]]

    def member(self, name: str) -> dict[str, Any]:
        head = self.heads[name]
        return (
            {"id": name, "cluster": self.clusters.of(name), "version": head.version}
            | {"bytes": head.bytes, "root": head.root, "time": head.time}
            | {"metadata": metadata_fields(head.metadata)}
        )

    def nearest(self, name: str, limit: int) -> list[dict[str, Any]]:
        """By the profile's distance, and where that is equal by the distance of their content."""
        own = coded(self.current(name))
        bag, rows, room = own.bag(by_content=True), [], _COMPARED_BYTES
        for other, distance in self._likeliest(name, limit):
            row: dict[str, Any] = {
                "id": other,
                "distance": distance,
                "cluster": self.clusters.of(other),
            }
            row |= {"content_distance": None, "identical": None}
            rows.append(row)
            if room > 0:
                room -= self.heads[other].bytes
                document = coded(self.current(other))
                row["content_distance"] = neighbours.distance(bag, document.bag(by_content=True))
                row["identical"] = document.source == own.source
        return sorted(rows, key=_closeness)[:limit]

    def _likeliest(self, name: str, limit: int) -> list[tuple[str, float]]:
        own, close = self.heads[name], self.clusters.nearest(name, limit)
        heads = [self.heads[other] for other, _ in close]
        agreement = neighbours.agreement(own.sketch, [head.sketch for head in heads])
        size_gaps = [abs(head.bytes - own.bytes) for head in heads]
        order = np.lexsort(np.array([size_gaps, -agreement, [distance for _, distance in close]]))
        return [close[place] for place in order[: limit + _RUNNERS_UP]]

    def _members(self, cluster: int) -> Iterator[str]:
        if cluster not in self.clusters.ids.sizes:
            raise NotFound("there is no such cluster")
        return self.clusters.members(cluster)

    def _note(self, head: Head, document: Document, bag: Bag, sketch: bytes) -> None:
        head.root, head.sketch = document.root(), sketch
        head.names = b"" if self.by_content else bag.packed()

    def _shelved_bags(self) -> Iterator[tuple[str, Bag]]:
        for name, head in self.heads.items():
            if head.names and not self.by_content:
                yield name, Bag.unpacked(head.names)
            else:
                document = coded(self.current(name))
                sketch = neighbours.least_hashes(document.tree.entries).tobytes()
                self._note(head, document, bag := document.bag(self.by_content), sketch)
                yield name, bag

    def _similar(self, name: str, size: int) -> Iterator[int]:
        for names in self.clusters.beside(name, _BASES_TRIED):
            near = [self.heads[other] for other in names]
            if len(near) > 1:
                near.sort(key=lambda head: abs(head.bytes - size))
            for head in near:
                if head.bytes <= LARGEST_BASE_BYTES:
                    yield head.serial


def _closeness(row: dict[str, Any]) -> tuple[float, float, bool]:
    content = row["content_distance"]
    return row["distance"], np.inf if content is None else content, not row["identical"]

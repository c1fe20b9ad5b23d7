"""Single-link clusters, kept current as documents come, change and go, under ids that last."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from siftstream.xml.engine import forest, splits
from siftstream.xml.engine.distances import Distances
from siftstream.xml.engine.features import Bag
from siftstream.xml.engine.forest import NONE, SCALE
from siftstream.xml.engine.primitives import Ints, Longs
from siftstream.xml.engine.profiles import check_level

_NO_OVERLAPS = np.empty(0, np.int32)
# Cluster ids count from 1.
_UNLABELLED = 0


class Move(NamedTuple):
    previous_cluster: int | None
    cluster: int | None
    # Clusters that have become part of `cluster`, and so ended.
    merges: Sequence[int] = ()
    # For each part that broke off `previous_cluster`: where it is now, and its documents.
    splits: Sequence[tuple[int, int]] = ()


@dataclass(slots=True)
class _Vertex:
    """The documents that have one bag."""

    number: int
    fingerprint: int
    documents: dict[str, None]


class _Part(NamedTuple):
    """What is left together of a document's old cluster, not counting that document."""

    documents: int
    # None while the cluster is whole.
    vertices: Longs | None
    joined: bool
    first: str = ""


class Clusters:
    def __init__(self, level: float) -> None:
        check_level(level)
        # The documents in each cluster.
        self.sizes: dict[int, int] = {}
        self.next_id = 1
        # One member of each cluster: all that must be stored for the ids to outlast a restart.
        self.anchors: dict[int, str] = {}
        # Documents that became, or ceased to be, an anchor. Whoever stores them clears this.
        self.reanchored: set[str] = set()
        self._level = round(level * SCALE)
        self._distances = Distances()
        self._vertices: list[_Vertex] = []
        self._by_fingerprint: dict[int, _Vertex] = {}
        self._by_document: dict[str, _Vertex] = {}
        self._parents: Ints = np.empty(0, np.int32)
        self._labels: Longs = np.empty(0, np.int64)

    def of(self, document: str) -> int:
        return int(self._labels[self._by_document[document].number])

    def members(self, cluster: int) -> Iterator[str]:
        return self._documents(np.flatnonzero(self._labels == cluster))

    def distance(self, document: str, other: str) -> float:
        row = self._distances.of(self._by_document[document].number)
        return float(row[self._by_document[other].number])

    def nearest(self, document: str, limit: int) -> list[tuple[str, float]]:
        row = self._distances.of(self._by_document[document].number)
        cutoff = min(np.partition(row, limit)[limit], 1) if limit < len(row) else 1
        close = np.flatnonzero(row <= cutoff)
        found = (
            (other, float(row[vertex]))
            for vertex in close[row[close].argsort(kind="stable")]
            for other in reversed(self._vertices[vertex].documents)
            if other != document
        )
        return list(islice(found, limit))

    def move(self, document: str, bag: Bag | None) -> Move:
        """Give a document its new bag; None removes it."""
        old = self._by_document.get(document)
        previous = int(self._labels[old.number]) if old else None
        new = self._by_fingerprint.get(bag.fingerprint) if bag else None
        if new is old and (new or not bag):
            return Move(previous, previous)
        overlaps = _NO_OVERLAPS
        if bag and not new:
            new, overlaps = self._add_vertex(bag, old)
        if new:
            new.documents[document] = None
            self._by_document[document] = new
        else:
            del self._by_document[document]

        parts, mended = None, False
        if old and previous:
            del old.documents[document]
            self.sizes[previous] -= 1
            if not old.documents:
                parts, mended = self._remove_vertex(old, previous, document, overlaps)
        reached = self._reach(new, overlaps, previous if mended else None)
        if parts is None:
            joined = previous in reached or (mended and len(overlaps) > 0)
            parts = [_Part(self.sizes[previous], None, joined)] if previous else []
        others = [cluster for cluster in reached if cluster != previous]
        return self._relabel(document, new, previous, parts, others)

    def rename(self, anchors: Mapping[str, int], next_id: int) -> None:
        """After a restart, give each cluster the id that one of its documents is anchor of."""
        stored = {
            self.of(document): document
            for document in sorted(anchors, key=lambda name: -anchors[name])
        }
        names, old_anchors = np.zeros(self.next_id, np.int64), self.anchors
        self.next_id, self.anchors = next_id, {}
        for cluster, fallback in old_anchors.items():
            name = names[cluster] = (
                anchors[stored[cluster]] if cluster in stored else self._new_id()
            )
            self.anchors[name] = stored.get(cluster, fallback)
        self.sizes = {int(names[cluster]): size for cluster, size in self.sizes.items()}
        self._labels = names[self._labels]
        self.reanchored = set(self.anchors.values()) ^ set(anchors)

    def _add_vertex(self, bag: Bag, predecessor: _Vertex | None) -> tuple[_Vertex, Ints]:
        if not self._distances.has_room(bag):
            self._renumber(self._distances.make_room(bag))
        vertex = _Vertex(len(self._vertices), bag.fingerprint, {})
        self._vertices.append(vertex)
        self._by_fingerprint[bag.fingerprint] = vertex
        return vertex, self._distances.add(bag, predecessor.number if predecessor else NONE)

    def _renumber(self, alive: Longs) -> None:
        spare = len(self._distances.postings.sizes) - len(alive)
        # The extra last place maps NONE to itself.
        numbers = np.full(len(self._parents) + 1, NONE, np.int32)
        numbers[alive] = np.arange(len(alive))
        self._parents = np.append(numbers[self._parents[alive]], np.full(spare, NONE, np.int32))
        self._labels = np.append(self._labels[alive], np.full(spare, _UNLABELLED))
        self._vertices = [self._vertices[number] for number in alive.tolist()]
        for number, vertex in enumerate(self._vertices):
            vertex.number = number

    def _remove_vertex(
        self, vertex: _Vertex, cluster: int, mover: str, overlaps: Ints
    ) -> tuple[list[_Part] | None, bool]:
        """The cluster's parts, unless it is plainly whole; and whether a new vertex was tried."""
        gone, held = vertex.number, self._distances.postings
        del self._by_fingerprint[vertex.fingerprint]
        self._distances.remove(gone)
        self._labels[gone] = _UNLABELLED
        heir = len(overlaps) - 1
        parents = self._parents[: len(self._vertices)]
        done, replaced = forest.bypass(parents, held.sizes, gone, heir, overlaps, self._level)
        if done:
            return None, replaced
        members = np.flatnonzero(self._labels == cluster)
        members = members if heir == NONE else np.append(members, heir)
        leaders = splits.mend(held, parents, members, gone, overlaps, self._level)
        if (leaders == leaders[0]).all():
            return None, True
        home = self._by_document.get(mover)
        order = leaders.argsort(kind="stable")
        parts = []
        for vertices in np.split(members[order], np.flatnonzero(np.diff(leaders[order])) + 1):
            documents = list(self._documents(vertices))
            if joined := home is not None and mover in documents:
                documents.remove(mover)
            parts.append(_Part(len(documents), vertices, joined, min(documents, default="")))
        return parts, True

    def _reach(self, vertex: _Vertex | None, overlaps: Ints, skipped: int | None) -> list[int]:
        """The clusters that a document's vertex is linked to."""
        if not len(overlaps):
            return [int(self._labels[vertex.number])] if vertex else []
        sizes = self._distances.postings.sizes
        reached: list[int] = forest.attach(
            self._parents, sizes, self._labels, overlaps, self._level, skipped or _UNLABELLED
        ).tolist()
        return reached

    def _relabel(
        self,
        document: str,
        vertex: _Vertex | None,
        previous: int | None,
        parts: list[_Part],
        others: list[int],
    ) -> Move:
        """An id stays with most of its documents; of ids that meet, the largest cluster's stays.

        Ties never hang on the forest's shape, so a worker that restarted decides as any other.
        """
        if vertex and not any(part.joined for part in parts):
            parts.append(_Part(0, np.empty(0, np.int64), True))
        parts.sort(key=lambda part: (-part.documents - part.joined, part.joined, part.first))
        cluster, merges, broken_off = None, [], []
        if vertex:
            claims = [(-self.sizes[other], False, other) for other in others]
            if previous and parts[0].joined:
                claims.append((-parts[0].documents - 1, True, previous))
            cluster = min(claims)[2] if claims else self._new_id()
            merges = sorted(claim[2] for claim in claims if claim[2] != cluster)
        if previous:
            del self.sizes[previous]
        for rank, part in enumerate(parts):
            if part.documents or part.joined:
                name = (cluster if part.joined else None if rank else previous) or self._new_id()
                self.sizes[name] = self.sizes.get(name, 0) + part.documents + part.joined
                if name != previous and part.documents:
                    whole = self._labels == previous if part.vertices is None else part.vertices
                    self._labels[whole] = name
                if (
                    previous
                    and rank
                    and (part.documents or (not others and name not in self.anchors))
                ):
                    broken_off.append((name, part.documents + part.joined))
                if name not in self.anchors:
                    self._anchor(name, document if part.joined else part.first)
        if vertex and cluster:
            self._labels[vertex.number] = cluster
            if absorbed := [other for other in merges if other != previous]:
                self._labels[np.isin(self._labels, absorbed)] = cluster
            for other in absorbed:
                self.sizes[cluster] += self.sizes.pop(other)
                self._anchor(other, None)
        if previous:
            anchor = self.anchors[previous]
            if anchor not in self._by_document or self.of(anchor) != previous:
                self._anchor(previous, next(self.members(previous), None))
        return Move(previous, cluster, merges, broken_off)

    def _anchor(self, cluster: int, document: str | None) -> None:
        if cluster in self.anchors:
            self.reanchored.add(self.anchors.pop(cluster))
        if document is not None:
            self.anchors[cluster] = document
            self.reanchored.add(document)

    def _new_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def _documents(self, vertices: Longs) -> Iterator[str]:
        for number in vertices.tolist():
            yield from self._vertices[number].documents

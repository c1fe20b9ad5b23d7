"""Single-link clusters, kept current as documents come, change and go."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np

from siftstream.xml.engine import forest, splits
from siftstream.xml.engine.distances import Distances
from siftstream.xml.engine.features import Bag
from siftstream.xml.engine.forest import SCALE
from siftstream.xml.engine.ids import ClusterIds, Move, Part
from siftstream.xml.engine.primitives import NONE, Ints, Longs
from siftstream.xml.engine.profiles import check_level

_NO_OVERLAPS, _NONE_KNOWN = np.empty(0, np.int32), np.empty(0, np.int64)
# Cluster ids count from 1.
_UNLABELLED = 0


@dataclass(slots=True)
class _Vertex:
    """The documents that have one bag."""

    number: int
    fingerprint: int
    documents: dict[str, None]


class Clusters:
    def __init__(
        self, level: float, bags: Iterable[tuple[str, Bag]] = (), known: Iterable[str] = ()
    ) -> None:
        """`known` has one document of each cluster, if these bags were clustered before."""
        check_level(level)
        self.ids = ClusterIds()
        self._level = round(level * SCALE)
        self._vertices: list[_Vertex] = []
        self._by_fingerprint: dict[int, _Vertex] = {}
        self._by_document: dict[str, _Vertex] = {}
        self._parents: Ints = np.empty(0, np.int32)
        self._labels: Longs = np.empty(0, np.int64)
        # The number of documents at each vertex.
        self._weights: Longs = np.empty(0, np.int64)
        self._distances = Distances(self._distinct(bags))
        if self._vertices:
            self._parents = np.full(self._distances.capacity, NONE, np.int32)
            self._labels = np.full(self._distances.capacity, _UNLABELLED)
            self._weights = np.zeros(self._distances.capacity, np.int64)
            self._weights[: len(self._vertices)] = [len(it.documents) for it in self._vertices]
            self._connect(np.array([self._by_document[it].number for it in known], np.int64))

    def of(self, document: str) -> int:
        return int(self._labels[self._by_document[document].number])

    def members(self, cluster: int) -> Iterator[str]:
        return self._documents(np.flatnonzero(self._labels == cluster))

    def beside(self, document: str, limit: int) -> Iterator[list[str]]:
        """Documents with the same bag, then with each bag above it in its tree: no search."""
        number = self._by_document[document].number
        for _ in range(limit):
            latest = islice(reversed(self._vertices[number].documents), limit)
            yield [other for other in latest if other != document]
            if (number := self._parents[number]) == NONE:
                return

    def nearest(self, document: str, limit: int) -> list[tuple[str, float]]:
        """At least `limit` documents if there are so many, and all that tie with the last."""
        row = self._distances.of(self._by_document[document].number)
        cutoff = min(np.partition(row, limit)[limit], 1) if limit < len(row) else 1
        close = np.flatnonzero(row <= cutoff)
        close = close[row[close].argsort(kind="stable")]
        return [
            (other, distance)
            for vertex, distance in zip(close.tolist(), row[close].tolist(), strict=True)
            for other in reversed(self._vertices[vertex].documents)
            if other != document
        ]

    def move(self, document: str, bag: Bag | None) -> Move:
        """Give a document its new bag; None removes it."""
        old = self._by_document.get(document)
        previous = int(self._labels[old.number]) if old else None
        new = self._by_fingerprint.get(bag.fingerprint) if bag else None
        if new is old and (new or not bag):
            return Move(previous, previous)
        overlaps = _NO_OVERLAPS
        if bag and not new:
            if not self._distances.has_room(bag):
                self._renumber(self._distances.make_room(len(bag.features)))
            overlaps = self._distances.add(bag, old.number if old else NONE)
            new = self._new_vertex(bag)
        if new:
            self._enter(document, new)
        else:
            del self._by_document[document]

        parts, mended = None, False
        if old and previous:
            del old.documents[document]
            self._weights[old.number] -= 1
            if not old.documents:
                parts, mended = self._remove_vertex(old, previous, document, overlaps)
        reached = self._reach(new, overlaps, previous if mended else None)
        if new and reached == [previous] and parts is None:
            self._labels[new.number] = reached[0]
            return Move(previous, previous)
        if new and not old and len(reached) == 1:
            self._labels[new.number] = reached[0]
            self.ids.sizes[reached[0]] += 1
            return Move(None, reached[0])
        if parts is None:
            joined = previous in reached or (mended and len(overlaps) > 0)
            parts = [Part(self.ids.sizes[previous] - 1, joined)] if previous else []
        met = [cluster for cluster in reached if cluster != previous] if new else None
        move, renamed = self.ids.settle(document, previous, parts, met)
        self._relabel(move, renamed, new)
        return move

    def rename(self, anchors: Mapping[str, int], next_id: int) -> None:
        """After a restart, give each cluster the least id that is anchored in it."""
        by_age = sorted(((cluster, name) for name, cluster in anchors.items()), reverse=True)
        labels = np.zeros(self.ids.next_id, np.int64)
        names = self.ids.adopt({self.of(anchor[1]): anchor for anchor in by_age}, next_id)
        labels[list(names)] = list(names.values())
        self._labels = labels[self._labels]
        self.ids.reanchored = set(self.ids.anchors.values()) ^ set(anchors)

    def _distinct(self, bags: Iterable[tuple[str, Bag]]) -> Iterator[Bag]:
        for document, bag in bags:
            if not (vertex := self._by_fingerprint.get(bag.fingerprint)):
                vertex = self._new_vertex(bag)
                yield bag
            vertex.documents[document] = None
            self._by_document[document] = vertex

    def _connect(self, known: Longs) -> None:
        """Cluster all vertices at once, which spares measuring each against all the others."""
        held, count = self._distances.postings, len(self._vertices)
        parents = self._parents[:count]
        forest.sketch(held, parents, self._level)
        leaders = splits.mend(
            held, parents, np.arange(count), NONE, _NO_OVERLAPS, known, self._level
        )
        _, firsts, parts = np.unique(leaders, return_index=True, return_inverse=True)
        sizes, order = np.bincount(parts, self._weights[:count]), firsts.argsort()
        self._labels[:count] = (self.ids.next_id + order.argsort())[parts]
        for part in order:
            self.ids.found(next(iter(self._vertices[firsts[part]].documents)), int(sizes[part]))

    def _enter(self, document: str, vertex: _Vertex) -> None:
        vertex.documents[document] = None
        self._weights[vertex.number] += 1
        self._by_document[document] = vertex

    def _new_vertex(self, bag: Bag) -> _Vertex:
        vertex = _Vertex(len(self._vertices), bag.fingerprint, {})
        self._vertices.append(vertex)
        self._by_fingerprint[bag.fingerprint] = vertex
        return vertex

    def _renumber(self, alive: Longs) -> None:
        spare = self._distances.capacity - len(alive)
        # The extra last place maps NONE to itself.
        numbers = np.full(len(self._parents) + 1, NONE, np.int32)
        numbers[alive] = np.arange(len(alive))
        self._parents = np.append(numbers[self._parents[alive]], np.full(spare, NONE, np.int32))
        self._labels = np.append(self._labels[alive], np.full(spare, _UNLABELLED))
        self._weights = np.append(self._weights[alive], np.zeros(spare, np.int64))
        self._vertices = [self._vertices[number] for number in alive.tolist()]
        for number, vertex in enumerate(self._vertices):
            vertex.number = number

    def _remove_vertex(
        self, vertex: _Vertex, cluster: int, mover: str, overlaps: Ints
    ) -> tuple[list[Part] | None, bool]:
        """The cluster's parts, unless it is plainly whole; and whether a new vertex was tried."""
        gone, held = vertex.number, self._distances.postings
        del self._by_fingerprint[vertex.fingerprint]
        self._distances.remove(gone)
        self._labels[gone] = _UNLABELLED
        heir = len(overlaps) - 1
        parents = self._parents[: len(self._vertices)]
        if forest.bypass(held, parents, gone, self._level):
            return None, False
        members = np.flatnonzero(self._labels == cluster)
        members = members if heir == NONE else np.append(members, heir)
        leaders = splits.mend(held, parents, members, gone, overlaps, _NONE_KNOWN, self._level)
        if (leaders == leaders[0]).all():
            return None, True
        return self._parts(members, leaders, self._by_document.get(mover)), True

    def _parts(self, members: Longs, leaders: Longs, home: _Vertex | None) -> list[Part]:
        # Most splits are in two, and then nothing is left to sort.
        apart = leaders != leaders[0]
        order = leaders[apart].argsort(kind="stable")
        ends = np.flatnonzero(np.diff(leaders[apart][order])) + 1
        groups = [members[~apart], *np.split(members[apart][order], ends)]
        weights = [int(self._weights[vertices].sum()) for vertices in groups]
        ties, parts = Counter(weights), []
        for vertices, weight in zip(groups, weights, strict=True):
            joined, names = home is not None and home.number in vertices, self._documents(vertices)
            first = min(names) if ties[weight] > 1 else next(names)
            parts.append(Part(weight - joined, joined, first, vertices))
        return parts

    def _reach(self, vertex: _Vertex | None, overlaps: Ints, skipped: int | None) -> list[int]:
        """The clusters that a document's vertex is linked to."""
        if not len(overlaps):
            return [int(self._labels[vertex.number])] if vertex else []
        sizes = self._distances.postings.sizes
        reached: list[int] = forest.attach(
            self._parents, sizes, self._labels, overlaps, self._level, skipped or _UNLABELLED
        ).tolist()
        return reached

    def _relabel(self, move: Move, renamed: list[tuple[Part, int]], vertex: _Vertex | None) -> None:
        previous = move.previous_cluster
        for part, name in renamed:
            self._labels[self._labels == previous if part.vertices is None else part.vertices] = (
                name
            )
        if vertex and move.cluster:
            if absorbed := [cluster for cluster in move.merges if cluster != previous]:
                self._labels[np.isin(self._labels, absorbed)] = move.cluster
            self._labels[vertex.number] = move.cluster
        if previous:
            anchor = self.ids.anchors[previous]
            if anchor not in self._by_document or self.of(anchor) != previous:
                self.ids.anchor(previous, next(self.members(previous), None))

    def _documents(self, vertices: Longs) -> Iterator[str]:
        for number in vertices:
            yield from self._vertices[number].documents

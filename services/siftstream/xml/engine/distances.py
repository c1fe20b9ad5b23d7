"""Jaccard distances between a collection's bags, each updated from the old ones and the delta."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels import kernel
from siftstream.xml.engine import postings
from siftstream.xml.engine.features import Bag
from siftstream.xml.engine.primitives import NONE, SALT, Ints, Longs, grown

# Revisions' rows of overlaps are all kept up to about 1,400 distinct bags; then the latest.
_KEPT_OVERLAPS = 2**22


class Distances:
    def __init__(self, bags: Iterable[Bag]) -> None:
        """The bags become the first vertices."""
        self.postings, self.vertices = postings.gathered(bags)
        self._features = self._entries = 0
        # Vertex v's row, if it is kept, is at v modulo the number of rows.
        self._rows: Ints = np.zeros((1, 0), np.int32)
        self._owners: Longs = np.full(1, -1)
        if self.vertices:
            self.make_room(0)

    @property
    def capacity(self) -> int:
        return len(self.postings.sizes)

    def has_room(self, bag: Bag) -> bool:
        held, incoming = self.postings, len(bag.features)
        return bool(
            self.vertices < len(held.sizes)
            and 2 * (self._features + incoming) <= len(held.features)
            and held.bounds[self.vertices] + incoming <= len(held.bags)
        )

    def make_room(self, incoming: int) -> Longs:
        """For a bag of that length. Drops dead vertices, and gives the others' old numbers."""
        alive = np.flatnonzero(self.postings.sizes)
        self.postings, self._features, self._entries = postings.compacted(
            self.postings, alive, incoming
        )
        capacity = self.capacity
        rows = np.zeros((max(1, min(capacity, _KEPT_OVERLAPS // capacity)), capacity), np.int32)
        owners = np.full(len(rows), -1)
        for vertex in np.flatnonzero(self._owners[alive % len(self._rows)] == alive).tolist():
            rows[vertex % len(rows), : len(alive)] = self._rows[
                alive[vertex] % len(self._rows), alive
            ]
            owners[vertex % len(rows)] = vertex
        self._rows, self._owners, self.vertices = rows, owners, len(alive)
        return alive

    def add(self, bag: Bag) -> None:
        """Append a vertex."""
        vertex = self.vertices
        features, claim = postings.register(self.postings, vertex, bag.features, bag.counts, SALT)
        self._features += features
        self.vertices += 1
        if self._entries + claim > len(self.postings.entries):
            entries = grown(self.postings.entries, self._entries + claim)
            self.postings = self.postings._replace(entries=entries)
        self._entries = postings.post(self.postings, vertex, vertex + 1, self._entries)

    def measure_newest(self, predecessor: int) -> Ints:
        """Its overlap with each vertex. Once a row is kept, every new vertex must be measured."""
        vertex = self.vertices - 1
        overlaps = self._updated(predecessor, vertex)
        overlaps[vertex] = self.postings.sizes[vertex]
        # A document that was revised once is likely to be again; most others never are.
        _extend_rows(self._rows, self._owners, overlaps, predecessor != NONE)
        return overlaps

    def remove(self, vertex: int) -> None:
        self.postings.sizes[vertex] = 0

    def of(self, vertex: int) -> NDArray[np.float64]:
        """The distance to each vertex; infinite to a dead one."""
        overlaps, sizes = self._updated(vertex, vertex), self.postings.sizes[: self.vertices]
        unions = np.maximum(sizes + sizes[vertex] - overlaps, 1)
        return np.where(sizes > 0, 1 - overlaps / unions, np.inf)

    def _updated(self, old: int, new: int) -> Ints:
        overlaps: Ints
        if old >= 0 and self._owners[old % len(self._rows)] == old:
            overlaps = self._rows[old % len(self._rows), : self.vertices].copy()
        else:
            overlaps, old = np.zeros(self.vertices, np.int32), -1
        postings.apply_delta(self.postings, overlaps, old, new)
        return overlaps


@kernel
def _extend_rows(rows: Ints, owners: Longs, overlaps: Ints, is_kept: bool) -> None:
    """Add the newest vertex to each row that is kept, and maybe keep its own."""
    vertex = len(overlaps) - 1
    for row in range(len(owners)):
        if owners[row] != NONE:
            rows[row, vertex] = overlaps[owners[row]]
    if is_kept:
        owners[vertex % len(owners)] = vertex
        for other in range(len(overlaps)):
            rows[vertex % len(owners), other] = overlaps[other]

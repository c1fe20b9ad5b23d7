"""Jaccard distances between a collection's bags, each updated from the old ones and the delta."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels import kernel
from siftstream.xml.engine import postings
from siftstream.xml.engine.features import Bag
from siftstream.xml.engine.postings import Postings, apply_delta, post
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

    def add(self, bag: Bag, predecessor: int) -> Ints:
        """Append a vertex, and give its overlap with each."""
        vertex, self.vertices = self.vertices, self.vertices + 1
        features, claim = postings.register(self.postings, vertex, bag.features, bag.counts, SALT)
        self._features += features
        if self._entries + claim > len(self.postings.entries):
            entries = grown(self.postings.entries, self._entries + claim)
            self.postings = self.postings._replace(entries=entries)
        overlaps, self._entries = _enter(
            self.postings, self._rows, self._owners, self._entries, predecessor, vertex
        )
        return overlaps

    def remove(self, vertex: int) -> None:
        self.postings.sizes[vertex] = 0

    def of(self, vertex: int) -> NDArray[np.float64]:
        """The distance to each vertex; infinite to a dead one."""
        sizes = self.postings.sizes[: self.vertices]
        overlaps = _updated(self.postings, self._rows, self._owners, len(sizes), vertex, vertex)
        unions = np.maximum(sizes + sizes[vertex] - overlaps, 1)
        return np.where(sizes > 0, 1 - overlaps / unions, np.inf)


@kernel
def _enter(
    held: Postings, rows: Ints, owners: Longs, used: int, old: int, new: int
) -> tuple[Ints, int]:
    """Post the newest vertex and add it to each row. Gives its overlaps, and the entries in use."""
    used = post(held, new, new + 1, used)
    overlaps = _updated(held, rows, owners, new + 1, old, new)
    overlaps[new] = held.sizes[new]
    for row in range(len(owners)):
        if owners[row] != NONE:
            rows[row, new] = overlaps[owners[row]]
    # A document that was revised once is likely to be again; most others never are.
    if old != NONE:
        owners[new % len(owners)] = new
        for other in range(len(overlaps)):
            rows[new % len(owners), other] = overlaps[other]
    return overlaps, used


@kernel
def _updated(held: Postings, rows: Ints, owners: Longs, count: int, old: int, new: int) -> Ints:
    is_kept = old != NONE and owners[old % len(owners)] == old
    overlaps = rows[old % len(owners), :count].copy() if is_kept else np.zeros(count, np.int32)
    apply_delta(held, overlaps, old if is_kept else NONE, new)
    return overlaps

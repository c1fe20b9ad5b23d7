"""The bags of a collection, and for each feature the bags that have it.

Each distinct bag is a vertex. Vertices are only appended; `compacted` drops those that died.
"""

from array import array
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine.features import Bag
from siftstream.xml.engine.primitives import (
    SALT,
    Ints,
    Longs,
    helper,
    numbered,
    slot_of,
    table_size,
)

# Columns of `Postings.lists`.
FIRST, FILLED, ROOM = range(3)


class Postings(NamedTuple):
    # A hash table of features; everywhere else a feature is known by its slot in it.
    features: Longs
    # For each slot, its range of `entries`, which are rows of a vertex and its count.
    lists: Ints
    entries: Ints
    # For each vertex, its range of `bags`, which are rows of a slot and its count.
    bounds: Longs
    bags: Ints
    # For each vertex the sum of its counts, or 0 once it is dead.
    sizes: Longs
    # A count for each slot, all zero between calls.
    marks: Ints


def allocate(vertices: int, features: int, rows: int) -> Postings:
    slots = table_size(features)
    return Postings(
        np.zeros(slots, np.int64),
        np.zeros((slots, 3), np.int32),
        np.empty((0, 2), np.int32),
        np.zeros(vertices + 1, np.int64),
        np.empty((rows, 2), np.int32),
        np.zeros(vertices, np.int64),
        np.zeros(slots, np.int32),
    )


def gathered(bags: Iterable[Bag]) -> tuple[Postings, int]:
    """Many bags at once, and their number. Nothing is posted, so it serves only `compacted`."""
    features, counts, bounds = array("q"), array("q"), [0]
    for bag in bags:
        features.frombytes(bag.features.tobytes())
        counts.frombytes(bag.counts.tobytes())
        bounds.append(len(features))
    vertices, held = len(bounds) - 1, allocate(0, 0, len(features))
    if not vertices:
        return held, 0
    hashes = np.frombuffer(features, np.int64)
    slots, distinct = numbered(hashes, SALT)
    held.bags[:, 0], held.bags[:, 1] = slots, counts
    by_slot = np.empty(distinct, np.int64)
    by_slot[slots] = hashes
    sizes, marks = np.add.reduceat(counts, bounds[:-1]), np.zeros(distinct, np.int32)
    return held._replace(
        features=by_slot, bounds=np.array(bounds), sizes=sizes, marks=marks
    ), vertices


def compacted(old: Postings, alive: Longs, incoming: int) -> tuple[Postings, int, int]:
    """Renumber the living, with room to grow. Also gives the features and entries in use."""
    features, rows = _measure(old, alive)
    new = allocate(
        len(alive) + len(alive) // 2 + 16,
        features + features // 4 + 4 * incoming,
        rows + rows // 2 + min(16 * incoming, incoming + 2**16),
    )
    used = _copy(old, alive, new, SALT)
    new = new._replace(entries=np.empty((2 * used, 2), np.int32))
    post(new, 0, len(alive), used)
    return new, features, used


@kernel
def _measure(postings: Postings, alive: Longs) -> tuple[int, int]:
    bounds, bags = postings.bounds, postings.bags
    seen, features, rows = np.zeros(len(postings.marks), np.int32), 0, 0
    for vertex in alive:
        for row in range(bounds[vertex], bounds[vertex + 1]):
            features += 1 - seen[bags[row, 0]]
            seen[bags[row, 0]] = 1
            rows += 1
    return features, rows


@kernel
def _copy(old: Postings, alive: Longs, new: Postings, salt: int) -> int:
    old_features, _, _, old_bounds, old_bags, old_sizes, _ = old
    features, lists, _, bounds, bags, sizes, _ = new
    at = used = 0
    for vertex in range(len(alive)):
        for row in range(old_bounds[alive[vertex]], old_bounds[alive[vertex] + 1]):
            feature = old_features[old_bags[row, 0]]
            slot = slot_of(features, len(features), feature, salt)
            features[slot], bags[at, 0], bags[at, 1] = feature, slot, old_bags[row, 1]
            lists[slot, ROOM] += 1
            at += 1
        bounds[vertex + 1], sizes[vertex] = at, old_sizes[alive[vertex]]
    for slot in range(len(lists)):
        lists[slot, ROOM] += lists[slot, ROOM] // 2
        lists[slot, FIRST] = used
        used += lists[slot, ROOM]
    return used


@kernel
def register(
    postings: Postings, vertex: int, found: Longs, counts: Longs, salt: int
) -> tuple[int, int]:
    """Store a bag. Returns how many features are new, and how many entries `post` will claim."""
    features, lists, _, bounds, bags, sizes, _ = postings
    at, new, claim = bounds[vertex], 0, 0
    for place in range(len(found)):
        slot = slot_of(features, len(features), found[place], salt)
        new += features[slot] == 0
        features[slot], bags[at + place, 0], bags[at + place, 1] = found[place], slot, counts[place]
        sizes[vertex] += counts[place]
        if lists[slot, FILLED] == lists[slot, ROOM]:
            claim += 2 * lists[slot, ROOM] + 1
    bounds[vertex + 1] = at + len(found)
    return new, claim


@kernel
def post(postings: Postings, first: int, stop: int, used: int) -> int:
    """Enter vertices in their features' lists. A full list moves to the entries after `used`."""
    _, lists, entries, bounds, bags, _, _ = postings
    for vertex in range(first, stop):
        for row in range(bounds[vertex], bounds[vertex + 1]):
            slot = bags[row, 0]
            start, filled = lists[slot, FIRST], lists[slot, FILLED]
            if filled == lists[slot, ROOM]:
                for at in range(filled):
                    entries[used + at, 0] = entries[start + at, 0]
                    entries[used + at, 1] = entries[start + at, 1]
                lists[slot, FIRST], lists[slot, ROOM] = used, 2 * filled + 1
                used += 2 * filled + 1
            at = lists[slot, FIRST] + filled
            entries[at, 0], entries[at, 1] = vertex, bags[row, 1]
            lists[slot, FILLED] += 1
    return used


@kernel
def apply_delta(postings: Postings, overlaps: Ints, old: int, new: int) -> None:
    """Turn the overlaps of vertex `old` (-1: the empty bag) into those of `new`.

    Only features whose count changed are visited: from a to a', the overlap with a bag that has
    the feature b times changes by min(a', b) - min(a, b).
    """
    _, lists, entries, bounds, bags, _, marks = postings
    before = bags[bounds[old] : bounds[old + 1]] if old >= 0 else bags[:0]
    mark(marks, before, True)
    after = bags[bounds[new] : bounds[new + 1]]
    for row in range(len(after) + len(before)):
        slot = after[row, 0] if row < len(after) else before[row - len(after), 0]
        was, now = marks[slot], after[row, 1] if row < len(after) else np.int32(0)
        marks[slot] = 0
        if was != now:
            listed = entries[lists[slot, FIRST] : lists[slot, FIRST] + lists[slot, FILLED]]
            for at in range(len(listed)):
                count = listed[at, 1]
                overlaps[np.uint32(listed[at, 0])] += min(now, count) - min(was, count)


@helper
def mark(marks: Ints, bag: Ints, on: bool) -> None:
    for row in range(len(bag)):
        marks[bag[row, 0]] = bag[row, 1] if on else 0


@helper
def marked_overlap(marks: Ints, bag: Ints) -> int:
    overlap = 0
    for row in range(len(bag)):
        overlap += min(marks[bag[row, 0]], bag[row, 1])
    return overlap

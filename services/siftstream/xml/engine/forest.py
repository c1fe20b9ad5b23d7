"""A spanning tree for each cluster, as parent pointers. The edges themselves are never stored."""

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine.primitives import Ints, Longs, helper, slot_of, table_size, wide

# Levels are in millionths, so that whether two bags are linked is decided in integers.
SCALE = 1_000_000
NONE = -1


@helper
def is_linked(overlap: int, size: int, other_size: int, level: int) -> bool:
    """Whether the Jaccard distance is below the level."""
    union = size + other_size - overlap
    return (union - overlap) * SCALE < level * union


@helper
def hang(parents: Ints, vertex: int, below: int) -> None:
    """Make `vertex` the root of its tree, and then a child of `below`."""
    while vertex != NONE:
        above = parents[vertex]
        parents[vertex] = below
        vertex, below = above, vertex


@kernel
def bypass(
    parents: Ints, sizes: Longs, gone: int, heir: int, overlaps: Ints, level: int
) -> tuple[bool, bool]:
    """Take a vertex out if its tree plainly stays whole: as a leaf, or with `heir` in its place.

    Returns whether it is out, and whether the heir, the newest vertex or none, is in the tree.
    """
    above, children = parents[gone], 0
    for vertex in range(len(parents)):
        children += parents[vertex] == gone
    is_leaf = children + (above != NONE) <= 1
    if not is_leaf:
        if heir == NONE:
            return False, False
        for vertex in range(heir):
            if (vertex == above or parents[vertex] == gone) and not is_linked(
                wide(overlaps[vertex]), sizes[vertex], sizes[heir], level
            ):
                return False, False
        parents[heir] = above
    for vertex in range(len(parents) if children else 0):
        if parents[vertex] == gone:
            parents[vertex] = NONE if is_leaf else heir
    parents[gone] = NONE
    return True, not is_leaf


@kernel
def attach(
    parents: Ints, sizes: Longs, labels: Longs, overlaps: Ints, level: int, skipped: int
) -> Longs:
    """Join the newest vertex to its nearest in each cluster it reaches, and list those clusters."""
    newest = len(overlaps) - 1
    own = sizes[newest]
    linked, count = np.empty(newest, np.int32), 0
    for vertex in range(newest):
        linked[count] = vertex
        count += is_linked(wide(overlaps[vertex]), sizes[vertex], own, level)
    size = table_size(count)
    table, nearest = np.zeros(size, np.int64), np.empty(size, np.int64)
    slots, reached, slot = np.empty(count, np.int64), 0, 0
    for vertex in linked[:count]:
        if sizes[vertex] == 0 or labels[vertex] == skipped:
            continue
        if table[slot] != labels[vertex]:
            slot = slot_of(table, size, labels[vertex], wide(0))
        if table[slot] == 0:
            table[slot], nearest[slot], slots[reached] = labels[vertex], vertex, slot
            reached += 1
        best = nearest[slot]
        if overlaps[vertex] * (sizes[best] + own) >= overlaps[best] * (sizes[vertex] + own):
            nearest[slot] = vertex
    for place in range(reached):
        if parents[newest] == NONE:
            hang(parents, newest, nearest[slots[place]])
        else:
            hang(parents, nearest[slots[place]], newest)
        slots[place] = table[slots[place]]
    return slots[:reached]

"""A spanning tree for each cluster, as parent pointers. The edges themselves are never stored."""

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine.postings import Postings, mark, marked_overlap
from siftstream.xml.engine.primitives import NONE, Ints, Longs, helper, slot_of, table_size, wide

# Levels are in millionths, so that whether two bags are linked is decided in integers.
SCALE = 1_000_000
_ANCESTORS_TRIED = _EARLIER_TRIED = 8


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
def sketch(postings: Postings, parents: Ints, level: int) -> None:
    """Hang each vertex on a recent one that it is linked to. A cluster may get several trees."""
    _, _, _, bounds, bags, sizes, marks = postings
    latest, tried_by = np.full(len(marks), NONE, np.int32), np.full(len(parents), NONE, np.int32)
    for vertex in range(len(parents)):
        bag, own = bags[bounds[vertex] : bounds[vertex + 1]], sizes[vertex]
        tries, best = 0, 0.0
        mark(marks, bag, True)
        for row in range(len(bag)):
            other, latest[bag[row, 0]] = latest[bag[row, 0]], vertex
            if other == NONE or tried_by[other] == vertex or tries == _EARLIER_TRIED:
                continue
            tried_by[other], tries = vertex, tries + 1
            overlap = marked_overlap(marks, bags[bounds[other] : bounds[other + 1]])
            likeness = overlap / (own + sizes[other])
            if likeness > best and is_linked(overlap, own, sizes[other], level):
                parents[vertex], best = other, likeness
        mark(marks, bag, False)


@kernel
def bypass(postings: Postings, parents: Ints, gone: int, level: int) -> bool:
    """Hang a vertex's children on its ancestors or on each other. False if some are left."""
    _, _, _, bounds, bags, sizes, marks = postings
    hosts, count, above = np.empty(2 * _ANCESTORS_TRIED, np.int64), 0, parents[gone]
    while above != NONE and count < _ANCESTORS_TRIED:
        hosts[count], above = above, parents[above]
        count += 1
    whole = True
    for child in range(len(parents)):
        if parents[child] != gone:
            continue
        bag, size = bags[bounds[child] : bounds[child + 1]], sizes[child]
        mark(marks, bag, True)
        for host in hosts[:count]:
            overlap = marked_overlap(marks, bags[bounds[host] : bounds[host + 1]])
            if is_linked(overlap, size, sizes[host], level):
                parents[child] = host
                break
        mark(marks, bag, False)
        if count == 0:
            parents[child] = NONE
        if parents[child] == gone:
            whole = False
        elif count < len(hosts):
            hosts[count] = child
            count += 1
    parents[gone] = NONE
    return whole


@kernel
def attach(
    parents: Ints, sizes: Longs, labels: Longs, overlaps: Ints, level: int, skipped: int
) -> Longs:
    """Join the newest vertex to its nearest in each cluster it reaches, and list those clusters."""
    newest = len(overlaps) - 1
    own = sizes[newest]
    too_little = (SCALE - level) * own // SCALE
    close, count = np.empty(newest, np.int32), 0
    for vertex in range(newest):
        close[np.uint64(count)] = vertex
        count += overlaps[vertex] > too_little
    size = table_size(count)
    table, nearest = np.zeros(size, np.int64), np.empty(size, np.int64)
    slots, reached, slot = np.empty(count, np.int64), 0, 0
    for vertex in close[:count]:
        if sizes[vertex] == 0 or labels[vertex] == skipped:
            continue
        if not is_linked(wide(overlaps[vertex]), sizes[vertex], own, level):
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

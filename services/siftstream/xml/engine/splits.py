"""Mends a tree that lost an inner vertex, or proves that its cluster has split.

Every edge between fragments has an end outside the largest one, so only the others are searched,
and each only until it reaches the largest. Proving a split would still compare two halves pair by
pair. Three things avoid that: a fragment sees only the postings of other fragments; its vertices
that agree on the features found there are searched once; and the longest lists are left out, as
long as they alone could not make a link.
"""

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine.forest import NONE, SCALE, hang, is_linked
from siftstream.xml.engine.postings import FILLED, FIRST, ROOM, Postings, mark, marked_overlap
from siftstream.xml.engine.primitives import Ints, Longs, helper, mix, slot_of, table_size, wide

# Below this many vertices, filtering the postings costs more than it saves.
_LARGE_FRAGMENT = 8


@kernel
def mend(
    postings: Postings, parents: Ints, members: Longs, gone: int, overlaps: Ints, level: int
) -> Longs:
    """For each of a cluster's members but `gone`, a vertex that stands for its part.

    If there are `overlaps`, they are those of the last member, which is in no tree yet.
    """
    sizes = postings.sizes
    leaders = np.empty(len(parents), np.int64)
    leaders[:] = NONE
    for vertex in members:
        if parents[vertex] == gone:
            parents[vertex] = NONE
        leaders[vertex] = vertex if parents[vertex] == NONE else parents[vertex]
    newest = members[-1]
    for vertex in members[: len(members) if len(overlaps) else 0]:
        if is_linked(wide(overlaps[vertex]), sizes[vertex], sizes[newest], level):
            _join(parents, leaders, vertex, newest)

    # List the members fragment by fragment.
    fragments, ends = leaders.copy(), np.zeros(len(parents), np.int64)
    largest, smallest_bag = _leader(leaders, newest), sizes[newest]
    for vertex in members:
        fragment = fragments[vertex] = _leader(leaders, vertex)
        ends[fragment] += 1
        largest = fragment if ends[fragment] > ends[largest] else largest
        smallest_bag = min(smallest_bag, sizes[vertex])
    if ends[largest] < len(members):
        listed, at = np.empty(len(members), np.int64), 0
        for vertex in members:
            at, ends[vertex] = at + ends[vertex], at
        for vertex in members:
            listed[ends[fragments[vertex]]] = vertex
            ends[fragments[vertex]] += 1
        tallies, touched = np.zeros(len(parents), np.int64), np.empty(len(parents) + 1, np.int64)
        at, cut_lists = 0, np.zeros_like(postings.lists[:0])
        while at < len(listed):
            own = fragments[listed[at]]
            stop = ends[own]
            if stop - at > _LARGE_FRAGMENT and own != largest and not len(cut_lists):
                cut_lists = np.zeros(postings.lists.shape, np.int32)
            forest = parents, leaders, fragments, tallies, touched
            _search(postings, forest, cut_lists, listed[at:stop], largest, smallest_bag, level)
            at = stop
    parts = np.empty(len(members), np.int64)
    for place in range(len(members)):
        parts[place] = _leader(leaders, members[place])
    return parts


@kernel
def _search(
    postings: Postings,
    forest: tuple[Ints, Longs, Longs, Longs, Longs],
    cut_lists: Ints,
    fragment: Longs,
    largest: int,
    smallest_bag: int,
    level: int,
) -> None:
    """Join a fragment to all that it is linked to, or stop once it is one with the largest."""
    _, lists, entries, bounds, bags, sizes, marks = postings
    parents, leaders, fragments, tallies, touched = forest
    size = table_size(len(fragment))
    outlines, searched_size = np.zeros(size, np.int64), np.empty(size, np.int64)
    for place in range(len(fragment)):
        vertex = fragment[place]
        if _leader(leaders, vertex) == _leader(leaders, largest):
            return
        if place == _LARGE_FRAGMENT:
            lists = cut_lists
            entries = _entries_outside(postings, fragments, fragment[place:], lists)
        bag, outline = bags[bounds[vertex] : bounds[vertex + 1]], 0
        for row in range(len(bag)):
            if lists[bag[row, 0], FILLED]:
                outline ^= mix(wide(bag[row, 0]), wide(bag[row, 1]))
        slot = slot_of(outlines, size, outline | 1, wide(0))
        if outlines[slot] and searched_size[slot] <= sizes[vertex]:
            continue
        outlines[slot], searched_size[slot] = outline | 1, sizes[vertex]

        # The most overlap that cannot link this bag to any other.
        alike = SCALE - level
        harmless = max(
            alike * sizes[vertex] // SCALE,
            alike * (sizes[vertex] + smallest_bag) // (SCALE + alike),
        )
        count, left_out = _tally(lists, entries, bag, harmless, tallies, touched)
        mark(marks, bag, True)
        for other in touched[:count]:
            overlap = min(tallies[other] + left_out, sizes[other])
            tallies[other] = 0
            if (
                not is_linked(overlap, sizes[vertex], sizes[other], level)
                or fragments[other] == NONE
                or _leader(leaders, other) == _leader(leaders, vertex)
            ):
                continue
            if left_out:
                overlap = marked_overlap(marks, bags[bounds[other] : bounds[other + 1]])
            if is_linked(overlap, sizes[vertex], sizes[other], level):
                _join(parents, leaders, vertex, other)
        mark(marks, bag, False)


@helper
def _tally(
    lists: Ints, entries: Ints, bag: Ints, harmless: int, tallies: Longs, touched: Longs
) -> tuple[int, int]:
    """Add up overlaps. Returns how many vertices were touched, and the weight left out."""
    total = 0
    for row in range(len(bag)):
        total += lists[bag[row, 0], FILLED]
    # Whatever is left to tally must then be checked bag against bag, so it has to be little.
    longest, left_out = total // (2 * len(bag) * len(bag)), 0
    for row in range(len(bag)):
        left_out += bag[row, 1] if lists[bag[row, 0], FILLED] > longest else 0
    if left_out > harmless:
        longest, left_out = total, 0
    count = 0
    for row in range(len(bag)):
        start, filled = lists[bag[row, 0], FIRST], lists[bag[row, 0], FILLED]
        for at in range(start, start + filled if filled <= longest else start):
            other = np.uint32(entries[np.uint32(at), 0])
            touched[count] = other
            count += tallies[other] == 0
            tallies[other] += min(bag[row, 1], entries[np.uint32(at), 1])
    return count, left_out


@kernel
def _entries_outside(
    postings: Postings, fragments: Longs, vertices: Longs, kept_lists: Ints
) -> Ints:
    """Cut the lists of these vertices' features down to the cluster's other fragments."""
    _, lists, entries, bounds, bags, _, _ = postings
    kept = np.empty(entries.shape, np.int32)
    own, used = fragments[vertices[0]], 0
    for vertex in vertices:
        for row in range(bounds[vertex], bounds[vertex + 1]):
            slot = bags[row, 0]
            # All fragments share `kept_lists`, so each signs the rows that it has filled.
            if kept_lists[slot, ROOM] == own + 1:
                continue
            kept_lists[slot, FIRST], kept_lists[slot, ROOM] = used, own + 1
            for at in range(lists[slot, FIRST], lists[slot, FIRST] + lists[slot, FILLED]):
                if fragments[entries[at, 0]] != NONE and fragments[entries[at, 0]] != own:
                    kept[used, 0], kept[used, 1] = entries[at, 0], entries[at, 1]
                    used += 1
            kept_lists[slot, FILLED] = used - kept_lists[slot, FIRST]
    return kept


@helper
def _leader(leaders: Longs, vertex: int) -> int:
    while leaders[vertex] != vertex:
        leaders[vertex] = leaders[leaders[vertex]]
        vertex = leaders[vertex]
    return vertex


@helper
def _join(parents: Ints, leaders: Longs, vertex: int, other: int) -> None:
    mine, theirs = _leader(leaders, vertex), _leader(leaders, other)
    if mine != theirs:
        leaders[mine] = theirs
        hang(parents, vertex, other)

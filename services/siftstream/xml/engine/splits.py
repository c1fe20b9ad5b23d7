"""Mends a tree that lost an inner vertex, or proves that its cluster has split.

The tree has fallen into fragments. Every link between two of them has an end outside the largest,
so only the others are searched, and each only until it reaches the largest. Proving a split would
still compare two halves pair by pair. Three things avoid that: a fragment sees only the postings of
other fragments; its vertices that agree on the features found there are searched once; and the
longest lists are left out, as long as they alone could not make a link.
"""

from typing import NamedTuple

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine.forest import SCALE, hang, is_linked
from siftstream.xml.engine.postings import FILLED, FIRST, ROOM, Postings, mark, marked_overlap
from siftstream.xml.engine.primitives import (
    NONE,
    Ints,
    Longs,
    grouped,
    helper,
    mix,
    nones,
    slot_of,
    table_size,
    wide,
    zeros,
)

# A fragment's first vertices see all postings: a link is mostly found before filtering would pay.
_UNFILTERED = 8
# Columns of a bag's rows, and of a posting list's entries.
_SLOT = _VERTEX = 0
_COUNT = 1
# Filtered lists never grow, so this column is free to say which fragment a list was filtered for.
_FILTERED_FOR = ROOM


class _Cluster(NamedTuple):
    """The cluster that is being mended. Each array has a place for every vertex."""

    # The spanning trees, which every link that is found extends.
    parents: Ints
    # A union-find structure of the parts that are known to hang together.
    leaders: Longs
    # Each vertex's leader before the search; NONE for those of other clusters.
    fragments: Longs
    # 1 for the leader of a part that needs no search: the largest, or one that is known.
    is_home: Longs
    smallest_bag: int
    level: int


class _Scratch(NamedTuple):
    """Allocated once for all fragments, since there may be as many of those as vertices."""

    # The searched vertex's overlap with each other; zero between searches.
    overlaps: Longs
    # The vertices whose overlap is not zero.
    touched: Longs
    # As `Postings.lists`, but without a fragment's own vertices.
    filtered_lists: Ints


@kernel
def mend(
    postings: Postings,
    parents: Ints,
    members: Longs,
    gone: int,
    overlaps: Ints,
    known: Longs,
    level: int,
) -> Longs:
    """For each of a cluster's members but `gone`, a vertex that stands for its part.

    If there are `overlaps`, they are those of the last member, which is in no tree yet. `known`
    is empty, or has one vertex of each part; then no split has to be proved.
    """
    sizes, leaders, newest = postings.sizes, nones(len(parents)), members[-1]
    for vertex in members:
        if parents[vertex] == gone:
            parents[vertex] = NONE
        leaders[vertex] = vertex if parents[vertex] == NONE else parents[vertex]
    if len(overlaps):
        # A changed document is often the very link that its old version was.
        for vertex in members:
            if is_linked(wide(overlaps[vertex]), sizes[vertex], sizes[newest], level):
                _join(parents, leaders, vertex, newest)
    _search_fragments(postings, parents, leaders, members, known, level)
    return _leaders_of(leaders, members)


@kernel
def _search_fragments(
    postings: Postings, parents: Ints, leaders: Longs, members: Longs, known: Longs, level: int
) -> None:
    vertices, fragment_of = len(parents), _leaders_of(leaders, members)
    places, starts = grouped(fragment_of, vertices)
    fragments, largest, smallest_bag = nones(vertices), fragment_of[0], postings.sizes[members[0]]
    for place in range(len(members)):
        fragment = fragments[members[place]] = fragment_of[place]
        smallest_bag = min(smallest_bag, postings.sizes[members[place]])
        if starts[fragment + 1] - starts[fragment] > starts[largest + 1] - starts[largest]:
            largest = fragment
    is_home = zeros(vertices)
    is_home[largest] = not len(known)
    for vertex in known:
        is_home[fragments[vertex]] = 1
    cluster = _Cluster(parents, leaders, fragments, is_home, smallest_bag, level)
    scratch = _Scratch(zeros(vertices), zeros(vertices + 1), postings.lists[:0])
    for fragment in members:
        own = places[starts[fragment] : starts[fragment + 1]]
        if len(own) and not is_home[_leader(leaders, fragment)]:
            # This table is as large as all features, and most searches need none.
            if len(own) > _UNFILTERED and not len(scratch.filtered_lists):
                filtered = np.zeros(postings.lists.shape, np.int32)
                scratch = _Scratch(scratch.overlaps, scratch.touched, filtered)
            _search(postings, cluster, scratch, members[own])


@kernel
def _search(postings: Postings, cluster: _Cluster, scratch: _Scratch, fragment: Longs) -> None:
    """Join a fragment to all that it is linked to, or stop once it has found its home."""
    _, lists, entries, bounds, bags, sizes, _ = postings
    size = table_size(len(fragment))
    signatures, smallest_searched = zeros(size), zeros(size)
    for place in range(len(fragment)):
        vertex = fragment[place]
        if cluster.is_home[_leader(cluster.leaders, vertex)]:
            return
        if place == _UNFILTERED:
            lists = scratch.filtered_lists
            entries = _filter_postings(postings, cluster.fragments, fragment[place:], lists)
        bag = bags[bounds[vertex] : bounds[vertex + 1]]
        # Of two bags with the same overlaps, the smaller has all the links that the larger has.
        signature = _signature(lists, bag)
        slot = slot_of(signatures, size, signature, wide(0))
        if signatures[slot] and smallest_searched[slot] <= sizes[vertex]:
            continue
        signatures[slot], smallest_searched[slot] = signature, sizes[vertex]
        harmless = _harmless_overlap(sizes[vertex], cluster.smallest_bag, cluster.level)
        touched, left_out = _add_overlaps(lists, entries, bag, harmless, scratch)
        _join_linked(postings, cluster, scratch, vertex, touched, left_out)


@helper
def _signature(lists: Ints, bag: Ints) -> int:
    """A hash of the part of a bag that can overlap with any in `lists`; never 0."""
    signature = 0
    for row in range(len(bag)):
        if lists[bag[row, _SLOT], FILLED]:
            signature ^= mix(wide(bag[row, _SLOT]), wide(bag[row, _COUNT]))
    return signature | 1


@helper
def _harmless_overlap(size: int, smallest_bag: int, level: int) -> int:
    """The most overlap that cannot link a bag of this size to any other.

    A link needs overlap / union above 1 - level. The union is at least this bag, and at least
    this bag and the smallest less their overlap.
    """
    likeness = SCALE - level
    return max(likeness * size // SCALE, likeness * (size + smallest_bag) // (SCALE + likeness))


@helper
def _add_overlaps(
    lists: Ints, entries: Ints, bag: Ints, harmless: int, scratch: _Scratch
) -> tuple[int, int]:
    """Returns how many vertices were touched, and the weight of the features left out."""
    total = 0
    for row in range(len(bag)):
        total += lists[bag[row, _SLOT], FILLED]
    # Whatever is touched must then be checked bag against bag, so it has to be little.
    longest_read, left_out = total // (2 * len(bag) * len(bag)), 0
    for row in range(len(bag)):
        if lists[bag[row, _SLOT], FILLED] > longest_read:
            left_out += bag[row, _COUNT]
    if left_out > harmless:
        longest_read, left_out = total, 0
    overlaps, touched, count = scratch.overlaps, scratch.touched, 0
    for row in range(len(bag)):
        first, length = lists[bag[row, _SLOT], FIRST], lists[bag[row, _SLOT], FILLED]
        if length > longest_read:
            continue
        for at in range(first, first + length):
            # Unsigned places spare a test for negative ones, and counting this way a branch.
            other = np.uint32(entries[np.uint32(at), _VERTEX])
            touched[count] = other
            count += overlaps[other] == 0
            overlaps[other] += min(bag[row, _COUNT], entries[np.uint32(at), _COUNT])
    return count, left_out


@helper
def _join_linked(
    postings: Postings, cluster: _Cluster, scratch: _Scratch, vertex: int, count: int, left_out: int
) -> None:
    """Join a vertex to those that it touched and is linked to, and clear their overlaps."""
    _, _, _, bounds, bags, sizes, marks = postings
    parents, leaders, fragments, is_home, _, level = cluster
    bag = bags[bounds[vertex] : bounds[vertex + 1]]
    mark(marks, bag, True)
    for other in scratch.touched[:count]:
        # An upper bound, and exact if nothing was left out.
        overlap = min(scratch.overlaps[other] + left_out, sizes[other])
        scratch.overlaps[other] = 0
        if (
            not is_linked(overlap, sizes[vertex], sizes[other], level)
            or fragments[other] == NONE
            or _leader(leaders, other) == _leader(leaders, vertex)
        ):
            continue
        if left_out:
            overlap = marked_overlap(marks, bags[bounds[other] : bounds[other + 1]])
        if is_linked(overlap, sizes[vertex], sizes[other], level):
            is_home[_leader(leaders, other)] |= is_home[_leader(leaders, vertex)]
            _join(parents, leaders, vertex, other)
    mark(marks, bag, False)


@kernel
def _filter_postings(postings: Postings, fragments: Longs, vertices: Longs, filtered: Ints) -> Ints:
    """Cut these vertices' lists down to the cluster's other fragments. Returns their entries."""
    _, lists, entries, bounds, bags, _, _ = postings
    kept, used = np.empty(entries.shape, np.int32), 0
    own = fragments[vertices[0]]
    # From 1, since 0 is a list that was never filtered.
    stamp = own + 1
    for vertex in vertices:
        for slot in bags[bounds[vertex] : bounds[vertex + 1], _SLOT]:
            if filtered[slot, _FILTERED_FOR] == stamp:
                continue
            filtered[slot, FIRST], filtered[slot, _FILTERED_FOR] = used, stamp
            for at in range(lists[slot, FIRST], lists[slot, FIRST] + lists[slot, FILLED]):
                other, count = entries[at, _VERTEX], entries[at, _COUNT]
                if fragments[other] != NONE and fragments[other] != own:
                    kept[used, _VERTEX], kept[used, _COUNT] = other, count
                    used += 1
            filtered[slot, FILLED] = used - filtered[slot, FIRST]
    return kept


@kernel
def _leaders_of(leaders: Longs, vertices: Longs) -> Longs:
    found = zeros(len(vertices))
    for place in range(len(vertices)):
        found[place] = _leader(leaders, vertices[place])
    return found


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

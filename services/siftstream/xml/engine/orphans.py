"""Finds the deleted elements that were inserted under another parent."""

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine.fields import read_fields
from siftstream.xml.engine.keys import FIRM
from siftstream.xml.engine.likeness import pair_alike
from siftstream.xml.engine.primitives import (
    NONE,
    Ints,
    Longs,
    grouped,
    helper,
    nones,
    numbered,
    wide,
    zeros,
)
from siftstream.xml.engine.scanner import OPEN, TEXT
from siftstream.xml.engine.siblings import (
    Lists,
    local_names,
)
from siftstream.xml.engine.tree import AFTER, ENTRY, KIND, Tree


@kernel
def pair_orphans(
    old: Tree, new: Tree, partners: Ints, origins: Ints, lists: Lists, salt: int
) -> Longs:
    """Rows of an old and a new element that are nearly the same, and like no other."""
    orphans = np.empty(len(old.digests) + len(new.digests), np.int64)
    old_orphans = _list_orphans(old, partners, orphans, wide(0))
    orphans = orphans[: _list_orphans(new, origins, orphans, old_orphans) if old_orphans else 0]
    pairs, paired = np.empty((old_orphans, 2), np.int64), 0
    if old_orphans == len(orphans):
        return pairs[:paired]
    old_uses, new_uses = _uses(old), _uses(new)
    numbers, count = numbered(local_names(old, new, orphans, old_orphans), salt)
    places, starts = grouped(numbers, count)
    for number in range(count):
        members = places[starts[number] : starts[number + 1]]
        # Each gets a key of its own, so only those are paired that are the same despite it.
        nodes, keys, items, olds = zeros(len(members)), zeros(len(members)), wide(0), wide(0)
        for member in members:
            tree, uses = (old, old_uses) if member < old_orphans else (new, new_uses)
            if _is_distinctive(tree, orphans[member], uses):
                nodes[items], keys[items] = orphans[member], items + 1
                items, olds = items + 1, olds + (member < old_orphans)
        if 0 < olds < items:
            mates = nones(items)
            pair_alike(
                read_fields(old, new, nodes[:items], olds, items, salt), keys, wide(FIRM), mates
            )
            for item in range(olds):
                if mates[item] != NONE and _may_be_one(
                    lists, nodes[item], nodes[mates[item]], old, new
                ):
                    pairs[paired, 0], pairs[paired, 1] = nodes[item], nodes[mates[item]]
                    paired += 1
    return pairs[:paired]


@helper
def _may_be_one(lists: Lists, node: int, other: int, old: Tree, new: Tree) -> bool:
    """Not if they have different keys, as has what was kept apart within one list."""
    if not (lists.old_keys[node, 0] and lists.new_keys[other, 0]):
        return True
    for mine in lists.old_keys[node]:
        if mine and not _holds(new, other, old.digests[mine]):
            return False
    return True


@helper
def _holds(tree: Tree, node: int, digest: int) -> bool:
    piece = node
    while piece < tree.pieces[node, AFTER] and tree.digests[piece] != digest:
        piece += 1
    return bool(piece < tree.pieces[node, AFTER])


@helper
def _list_orphans(tree: Tree, partners: Ints, orphans: Longs, count: int) -> int:
    piece = wide(0)
    while piece < len(partners):
        if partners[piece] == NONE and tree.pieces[piece, KIND] == OPEN:
            orphans[count], count, piece = piece, count + 1, wide(tree.pieces[piece, AFTER])
        else:
            piece += 1
    return count


@kernel
def _uses(tree: Tree) -> Longs:
    uses = zeros(len(tree.entries))
    for piece in range(len(tree.digests)):
        uses[tree.pieces[piece, ENTRY]] += 1
    return uses


@helper
def _is_distinctive(tree: Tree, node: int, uses: Longs) -> bool:
    """Whether it has several values, and one that is nowhere else in the document."""
    values = unique = 0
    for piece in range(node, tree.pieces[node, AFTER]):
        if tree.pieces[piece, KIND] >= TEXT:
            values, unique = values + 1, unique + (uses[tree.pieces[piece, ENTRY]] == 1)
    return values > 1 and unique > 0

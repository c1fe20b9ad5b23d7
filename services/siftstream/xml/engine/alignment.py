"""Pairs the nodes of two trees from the root down, and then those that changed their parent."""

from typing import NamedTuple

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine.orphans import pair_orphans
from siftstream.xml.engine.primitives import (
    NONE,
    Bytes,
    Ints,
    Longs,
    helper,
    wide,
)
from siftstream.xml.engine.scanner import CLOSE, EMPTY, FILLER, OPEN, TEXT
from siftstream.xml.engine.sequences import in_order
from siftstream.xml.engine.siblings import (
    Lists,
    pair_attributes,
    pair_children,
    pair_roots,
    survey,
)
from siftstream.xml.engine.tree import AFTER, KIND, Tree, is_attribute

STAYED, REORDERED, REPARENTED = range(3)


class Alignment(NamedTuple):
    # For each old piece, its partner in the new tree or NONE, and whether it has moved.
    partners: Ints
    moves: Bytes
    # For each new piece, its partner in the old tree or NONE.
    origins: Ints
    lists: Lists


@kernel
def align(old: Tree, new: Tree, given_keys: Longs, salt: int) -> Alignment:
    old_end, new_end, zero = len(old.digests), len(new.digests), wide(0)
    found = Alignment(
        np.full(old_end, NONE, np.int32),
        np.zeros(old_end, np.uint8),
        np.full(new_end, NONE, np.int32),
        survey(old, new, given_keys, salt),
    )
    # Old nodes that have a partner, but whose children have none yet.
    waiting = np.empty(old_end, np.int64)
    nodes, olds = _nodes(old, zero, old_end, new, zero, new_end)
    top = _adopt(found, nodes, olds, pair_roots(old, new, nodes, olds, salt), waiting, zero)
    _descend(old, new, found, waiting, top, salt)
    top = zero
    for node, partner in pair_orphans(old, new, found.partners, found.origins, found.lists, salt):
        _link(found, node, partner)
        found.moves[node], waiting[top], top = REPARENTED, node, top + 1
    _descend(old, new, found, waiting, top, salt)
    return found


@kernel
def _descend(old: Tree, new: Tree, found: Alignment, waiting: Longs, top: int, salt: int) -> None:
    while top:
        top -= 1
        node = waiting[top]
        partner = wide(found.partners[node])
        end, partner_end = wide(old.pieces[node, AFTER]), wide(new.pieces[partner, AFTER])
        if _is_same_shape(old, node, new, partner):
            for step in range(end - node):
                _link(found, node + step, partner + step)
            continue
        start, partner_start = _after_attributes(old, node), _after_attributes(new, partner)
        if start > node + 1 and partner_start > partner + 1:
            nodes, olds = _nodes(old, node + 1, start, new, partner + 1, partner_start)
            mates = pair_attributes(old, new, nodes, olds, salt)
            for item in range(olds):
                if mates[item] != NONE:
                    _link(found, nodes[item], nodes[mates[item]])
                    _link(found, nodes[item] + 1, nodes[mates[item]] + 1)
        if old.pieces[node, KIND] == OPEN and new.pieces[partner, KIND] == OPEN:
            _link(found, end - 1, partner_end - 1)
            if old.pieces[start, KIND] == FILLER and new.pieces[partner_start, KIND] == FILLER:
                _link(found, start, partner_start)
        nodes, olds = _nodes(old, start, end, new, partner_start, partner_end)
        if len(nodes) == 2 and olds == 1 and _are_texts(old, nodes[0], new, nodes[1]):
            _link(found, nodes[0], nodes[1])
        elif len(nodes):
            mates = pair_children(old, new, nodes, olds, found.lists, salt)
            top = _adopt(found, nodes, olds, mates, waiting, top)


@kernel
def _adopt(
    found: Alignment, nodes: Longs, olds: int, mates: Longs, waiting: Longs, top: int
) -> int:
    """Take over the pairs of siblings. All but a longest run in order have moved."""
    kept = in_order(mates, olds)
    for item in range(olds):
        if mates[item] != NONE:
            _link(found, nodes[item], nodes[mates[item]])
            found.moves[nodes[item]] = STAYED if kept[item] else REORDERED
            waiting[top], top = nodes[item], top + 1
    return top


@kernel
def _nodes(
    old: Tree, start: int, end: int, new: Tree, new_start: int, new_end: int
) -> tuple[Longs, int]:
    """The siblings in a range of each tree, and how many of them are old."""
    nodes = np.empty(end - start + new_end - new_start, np.int64)
    olds = _list_nodes(old.pieces, start, end, nodes, wide(0))
    return nodes[: _list_nodes(new.pieces, new_start, new_end, nodes, olds)], olds


@helper
def _list_nodes(pieces: Ints, piece: int, stop: int, nodes: Longs, count: int) -> int:
    while piece < stop:
        if pieces[piece, KIND] != CLOSE and pieces[piece, KIND] != FILLER:
            nodes[count], count = piece, count + 1
        piece = pieces[piece, AFTER]
    return count


@helper
def _after_attributes(tree: Tree, element: int) -> int:
    piece = element + 1
    while is_attribute(tree.pieces[piece, KIND]):
        piece += 2
    return piece


@helper
def _is_same_shape(old: Tree, node: int, new: Tree, partner: int) -> bool:
    """Whether the two can be paired piece by piece."""
    length = old.pieces[node, AFTER] - node
    if length != new.pieces[partner, AFTER] - partner:
        return False
    same = old.pieces[node, KIND] > EMPTY or old.digests[node] == new.digests[partner]
    for step in range(length if same else 0):
        same &= old.pieces[node + step, KIND] == new.pieces[partner + step, KIND]
    return bool(same)


@helper
def _are_texts(old: Tree, node: int, new: Tree, other: int) -> bool:
    return bool(old.pieces[node, KIND] == TEXT and new.pieces[other, KIND] == TEXT)


@helper
def _link(found: Alignment, piece: int, partner: int) -> None:
    found.partners[piece], found.origins[partner] = partner, piece

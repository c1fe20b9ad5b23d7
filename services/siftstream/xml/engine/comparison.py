"""Compares two coded trees: the inserts, deletes and updates, and the edits that make them."""

from typing import NamedTuple

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine.alignment import align
from siftstream.xml.engine.coding import CLOSE, FILLER, VALUE, same_bytes
from siftstream.xml.engine.edits import Edits, find_edits
from siftstream.xml.engine.primitives import SALT, Bytes, Ints, Longs, helper
from siftstream.xml.engine.tree import AFTER, ENTRY, KIND, LENGTH, START, Tree, said

INSERT, DELETE, UPDATE = range(3)
_CARRIAGE_RETURN = 13


class Tally(NamedTuple):
    """The operations of a delta; an insert or delete takes a whole subtree."""

    inserts: int
    deletes: int
    updates: int
    # The nodes that they touch.
    size: int


class Comparison(NamedTuple):
    old: Tree
    new: Tree
    # Rows of: the operation, its old piece and its new one. For a delete the new piece is the one
    # before the gap; for an insert the old piece means nothing.
    operations: Ints
    tally: Tally
    edits: Edits
    # For each old piece, the new piece that has the same bytes, or -1.
    unchanged: Ints


def compare(old: Tree, new: Tree) -> Comparison:
    operations, tally, edits, unchanged = _compare(old, new, SALT)
    return Comparison(old, new, operations, Tally(*tally), Edits(*edits), unchanged)


@kernel
def _compare(
    old: Tree, new: Tree, salt: int
) -> tuple[Ints, tuple[int, int, int, int], tuple[Longs, Bytes, Bytes], Ints]:
    old_coded, old_pieces, old_entries, _ = old
    new_coded, new_pieces, new_entries, _ = new
    partners = align(old, new, salt)
    operations = np.empty((len(old_pieces) + len(new_pieces), 3), np.int32)
    has_partner = np.zeros(len(new_pieces), np.int32)
    # Hashes only guide the alignment. Bytes decide what is unchanged, once for each entry.
    twins = np.full(len(old_entries), -1, np.int32)
    count = deletes = size = last = deleted_until = 0
    for piece in range(len(partners)):
        partner, kind = partners[piece], old_pieces[piece, KIND]
        if partner < 0:
            size += _is_node(kind)
            if piece >= deleted_until and _is_node(kind):
                operations[count, 0], operations[count, 1] = DELETE, piece
                operations[count, 2] = last
                count, deletes, deleted_until = count + 1, deletes + 1, old_pieces[piece, AFTER]
            continue
        has_partner[partner], last = 1, partner
        mine, other = old_pieces[piece, ENTRY], new_pieces[partner, ENTRY]
        if twins[mine] == other:
            continue
        at, length = old_entries[mine, START], old_entries[mine, LENGTH]
        to, other_length = new_entries[other, START], new_entries[other, LENGTH]
        if length == other_length and same_bytes(old_coded, at, new_coded, to, length):
            twins[mine] = other
            continue
        partners[piece] = -1
        if kind != CLOSE and kind != FILLER:
            at, end = said(old_coded, at, at + length, kind)
            to, stop = said(new_coded, to, to + other_length, kind)
            if _differ(old_coded[at:end], new_coded[to:stop]):
                operations[count, 0], operations[count, 1] = UPDATE, piece
                operations[count, 2] = partner
                count, size = count + 1, size + 1
    updates, inserted_until = count - deletes, 0
    for piece in range(len(new_pieces) - 1):
        if not has_partner[piece] and _is_node(new_pieces[piece, KIND]):
            size += 1
            if piece >= inserted_until:
                operations[count, 0], operations[count, 1] = INSERT, len(partners)
                operations[count, 2] = piece
                count, inserted_until = count + 1, new_pieces[piece, AFTER]
    tally = count - deletes - updates, deletes, updates, size
    return operations[:count], tally, find_edits(old, new, partners), partners


@helper
def _is_node(kind: int) -> bool:
    return kind != CLOSE and kind != FILLER and kind != VALUE


@helper
def _differ(first: Bytes, second: Bytes) -> bool:
    """Whether two values differ in more than their line ends."""
    at = to = 0
    while True:
        while at < len(first) and first[at] == _CARRIAGE_RETURN:
            at += 1
        while to < len(second) and second[to] == _CARRIAGE_RETURN:
            to += 1
        if at == len(first) or to == len(second):
            return at < len(first) or to < len(second)
        if first[at] != second[to]:
            return True
        at, to = at + 1, to + 1

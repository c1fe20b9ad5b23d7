"""Compares two coded trees: the inserts, deletes, updates and moves, and the bytes that stay."""

from typing import NamedTuple

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine.alignment import STAYED, Alignment, align
from siftstream.xml.engine.edits import write_script
from siftstream.xml.engine.given_keys import NO_KEYS
from siftstream.xml.engine.namespaces import declared, is_declared, namespaces
from siftstream.xml.engine.primitives import NONE, SALT, Bytes, Ints, Longs, helper, wide, zeros
from siftstream.xml.engine.scanner import ATTRIBUTE, CLOSE, FILLER, NAMESPACE, VALUE
from siftstream.xml.engine.spans import same_bytes
from siftstream.xml.engine.tree import AFTER, ENTRY, KIND, LENGTH, START, Tree, span_of

INSERT, DELETE, UPDATE, MOVE = range(4)
# Columns of `Comparison.operations`. For a delete the new piece is the one before the gap; for an
# insert the old piece means nothing.
OPERATION, OLD_PIECE, NEW_PIECE = range(3)
_CARRIAGE_RETURN = 13


class Tally(NamedTuple):
    """The operations of a delta; an insert, delete or move takes a whole subtree."""

    inserts: int
    deletes: int
    updates: int
    # The nodes that those three touch.
    size: int
    moves: int = 0

    @property
    def changes(self) -> int:
        return self.inserts + self.deletes + self.updates + self.moves


class Comparison(NamedTuple):
    old: Tree
    new: Tree
    tally: Tally
    operations: Ints
    # For each old piece, the new piece that has the same bytes, or NONE; and the other way round.
    unchanged: Ints
    origins: Ints
    # For each piece, the pieces of its key's values.
    old_keys: Ints
    new_keys: Ints

    def forward(self) -> bytes:
        """A script that makes the new text of the old one."""
        return write_script(self.old, self.new, self.origins)

    def backward(self) -> bytes:
        return write_script(self.new, self.old, self.unchanged)


def compare(old: Tree, new: Tree, keys: Longs = NO_KEYS) -> Comparison:
    found = _compare(old, new, keys, SALT)
    return Comparison(old, new, Tally(*found[0]), *found[1:])


@kernel
def count_nodes(pieces: Ints) -> tuple[int, int]:
    """Those at the top, and all."""
    top = every = until = 0
    for piece in range(len(pieces) - 1):
        every += _is_node(pieces[piece, KIND])
        if piece >= until:
            top, until = top + _is_node(pieces[piece, KIND]), pieces[piece, AFTER]
    return top, every


_Found = tuple[tuple[int, int, int, int, int], Ints, Ints, Ints, Ints, Ints]


@kernel
def _compare(old: Tree, new: Tree, keys: Longs, salt: int) -> _Found:
    found = align(old, new, keys, salt)
    unchanged, origins = _unchanged(old, new, found.partners)
    operations, size = _operations(old, new, found, unchanged)
    if _touches_names(old, new, operations):
        operations, dropped = _without_prefix_changes(old, new, found.partners, operations, salt)
        size -= dropped
    counts = zeros(wide(MOVE + 1))
    for row in range(len(operations)):
        counts[operations[row, OPERATION]] += 1
    tally = counts[INSERT], counts[DELETE], counts[UPDATE], size, counts[MOVE]
    old_keys, new_keys = found.lists.old_keys, found.lists.new_keys
    return tally, operations, unchanged, origins, old_keys, new_keys


@kernel
def _unchanged(old: Tree, new: Tree, partners: Ints) -> tuple[Ints, Ints]:
    """Hashes only guide the alignment. Bytes decide what is unchanged, once for each entry."""
    old_text, old_pieces, old_entries, _ = old
    new_text, new_pieces, new_entries, new_digests = new
    unchanged = np.full(len(partners), NONE, np.int32)
    origins = np.full(len(new_digests), NONE, np.int32)
    twins = np.full(len(old_entries), NONE, np.int32)
    for piece in range(len(partners)):
        partner = wide(partners[piece])
        if partner == NONE:
            continue
        mine, other = old_pieces[piece, ENTRY], new_pieces[partner, ENTRY]
        at, length = old_entries[mine, START], old_entries[mine, LENGTH]
        to, other_length = new_entries[other, START], new_entries[other, LENGTH]
        if twins[mine] != other:
            if length != other_length or not same_bytes(old_text, at, new_text, to, length):
                continue
            twins[mine] = other
        unchanged[piece], origins[partner] = partner, piece
    return unchanged, origins


@kernel
def _operations(old: Tree, new: Tree, found: Alignment, unchanged: Ints) -> tuple[Ints, int]:
    """Also gives the number of nodes that they touch."""
    partners, moves, origins, _ = found
    operations = np.empty((2 * len(partners) + len(origins), 3), np.int32)
    count = size = last = until = wide(0)
    for piece in range(len(partners)):
        partner, kind = wide(partners[piece]), old.pieces[piece, KIND]
        if partner == NONE:
            size += _is_node(kind)
            if piece >= until and _is_node(kind):
                count = _add(operations, count, wide(DELETE), piece, last)
                until = wide(old.pieces[piece, AFTER])
            continue
        last = partner
        if moves[piece] != STAYED:
            count = _add(operations, count, wide(MOVE), piece, partner)
        if unchanged[piece] == NONE and kind != CLOSE and kind != FILLER:
            (at, end), (to, stop) = span_of(old, piece), span_of(new, partner)
            if _differ(old.text[at:end], new.text[to:stop]):
                count, size = _add(operations, count, wide(UPDATE), piece, partner), size + 1
    until = wide(0)
    for piece in range(len(origins)):
        if origins[piece] == NONE and _is_node(new.pieces[piece, KIND]):
            size += 1
            if piece >= until:
                count = _add(operations, count, wide(INSERT), len(partners), piece)
                until = wide(new.pieces[piece, AFTER])
    return operations[:count], size


@helper
def _add(operations: Ints, row: int, operation: int, old_piece: int, new_piece: int) -> int:
    operations[row, OPERATION], operations[row, OLD_PIECE] = operation, old_piece
    operations[row, NEW_PIECE] = new_piece
    return row + 1


@helper
def _touches_names(old: Tree, new: Tree, operations: Ints) -> bool:
    for row in range(len(operations)):
        kind = _kind(old, new, operations[row])
        if kind == NAMESPACE or (kind <= ATTRIBUTE and operations[row, OPERATION] == UPDATE):
            return True
    return False


@helper
def _kind(old: Tree, new: Tree, row: Ints) -> int:
    """Of the node that an operation is on; a declaration's value counts as the declaration."""
    pieces, piece = (
        (new.pieces, row[NEW_PIECE]) if row[OPERATION] == INSERT else (old.pieces, row[OLD_PIECE])
    )
    is_uri = pieces[piece, KIND] == VALUE and pieces[piece - 1, KIND] == NAMESPACE
    return wide(NAMESPACE if is_uri else pieces[piece, KIND])


@kernel
def _without_prefix_changes(
    old: Tree, new: Tree, partners: Ints, operations: Ints, salt: int
) -> tuple[Ints, int]:
    """Drop new prefixes of the same namespace, and their declarations. Also gives how many."""
    old_spaces, new_spaces = namespaces(old, salt), namespaces(new, salt)
    in_old, in_new = declared(old, old_spaces, salt), declared(new, new_spaces, salt)
    # If a name has changed its namespace, the declarations are what shows it.
    is_rebound = False
    for piece in range(len(partners)):
        if old.pieces[piece, KIND] <= ATTRIBUTE and partners[piece] != NONE:
            is_rebound |= old_spaces[piece] != new_spaces[partners[piece]]
    count = wide(0)
    for row in operations:
        operation, piece, partner = wide(row[OPERATION]), wide(row[OLD_PIECE]), wide(row[NEW_PIECE])
        kind, is_formatting = _kind(old, new, row), False
        if kind <= ATTRIBUTE and operation == UPDATE:
            is_formatting = old_spaces[piece] == new_spaces[partner]
        elif kind == NAMESPACE and not is_rebound:
            # An update is on the value, which follows the declaration.
            back = operation == UPDATE and old.pieces[piece, KIND] == VALUE
            is_formatting = (
                operation == INSERT or is_declared(in_new, old_spaces[piece - back], salt)
            ) and (operation == DELETE or is_declared(in_old, new_spaces[partner - back], salt))
        if not is_formatting:
            count = _add(operations, count, operation, piece, partner)
    return operations[:count], len(operations) - count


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

"""The coded form read as a tree: where each node ends, and a hash of what it says."""

import struct
from typing import NamedTuple

import numpy as np

from siftstream.errors import UserError
from siftstream.kernels import kernel
from siftstream.xml.engine.coding import (
    ATTRIBUTE,
    CLOSE,
    COLON,
    EMPTY,
    EQUALS,
    FILLER,
    FIRST_CODE,
    GREATER,
    HEADER_BYTES,
    LESS,
    MAX_DEPTH,
    NAMESPACE,
    OPEN,
    REPEAT,
    SLASH,
    SPACE,
    TEXT,
    VALUE,
    copy_bytes,
    hash_bytes,
)
from siftstream.xml.engine.primitives import (
    Bytes,
    Ints,
    Longs,
    helper,
    mix,
    read_number,
    view,
    wide,
)

# Columns of `Tree.pieces`: the piece's entry and kind, the piece after the node that it starts,
# and its place in the text.
ENTRY, KIND, AFTER, OFFSET = range(4)
# Columns of `Tree.entries`: where the entry's bytes are in the coded form, its kind, and a hash of
# its local name or of its value.
START, LENGTH, ENTRY_KIND, MEANING = range(4)


class Tree(NamedTuple):
    coded: Bytes
    # One more row than there are pieces, for the end of the text.
    pieces: Ints
    entries: Longs
    # For each piece, a hash of the whole node that it starts, formatting aside.
    digests: Longs

    def text(self, first: int = 0, stop: int | None = None) -> bytes:
        """The text of a range of pieces; by default, the whole document."""
        stop = len(self.digests) if stop is None else stop
        out = np.empty(self.pieces[stop, OFFSET] - self.pieces[first, OFFSET], np.uint8)
        spell(self.coded, self.pieces, self.entries, first, stop, out, 0)
        return out.tobytes()


def read_tree(coded: bytes) -> Tree:
    pieces, entries = struct.unpack_from("<II", coded.ljust(HEADER_BYTES))
    if entries <= pieces <= len(coded):
        tree = Tree(
            view(coded),
            np.empty((pieces + 1, 4), np.int32),
            np.empty((entries, 4), np.int64),
            np.empty(pieces, np.int64),
        )
        if _read_codes(tree.coded, tree.pieces, tree.entries) and _read_nodes(*tree[1:]):
            return tree
    raise UserError("this is not a coded XML document")


@helper
def spell(
    coded: Bytes, pieces: Ints, entries: Longs, first: int, stop: int, out: Bytes, at: int
) -> int:
    for piece in range(first, stop):
        entry = pieces[piece, ENTRY]
        at = copy_bytes(coded, entries[entry, START], out, at, entries[entry, LENGTH])
    return at


@kernel
def _read_codes(coded: Bytes, pieces: Ints, entries: Longs) -> bool:
    # Markup is listed from the front and values from the back, each in the order of its codes.
    markups = values = offset = 0
    at = HEADER_BYTES
    for piece in range(len(pieces) - 1):
        code, at = read_number(coded, at)
        if code >= FIRST_CODE:
            entry = code - FIRST_CODE
            if entry >= markups:
                return False
        else:
            number, at = read_number(coded, at)
            if code < 0 or number < 0:
                return False
            if code == REPEAT:
                if number >= values:
                    return False
                entry = len(entries) - 1 - number
            else:
                if markups + values == len(entries) or not 0 < number <= len(coded) - at:
                    return False
                entry = len(entries) - 1 - values if code >= TEXT else markups
                values += code >= TEXT
                markups += code < TEXT
                entries[entry, START], entries[entry, LENGTH] = at, number
                entries[entry, ENTRY_KIND] = code
                entries[entry, MEANING] = _meaning(coded, at, at + number, code)
                at += number
        pieces[piece, ENTRY], pieces[piece, OFFSET] = entry, offset
        pieces[piece, KIND] = entries[entry, ENTRY_KIND]
        offset += entries[entry, LENGTH]
    pieces[-1, KIND], pieces[-1, OFFSET] = FILLER, offset
    return at == len(coded) and markups + values == len(entries) and offset < 2**27


@kernel
def _read_nodes(pieces: Ints, entries: Longs, digests: Longs) -> bool:
    opened = np.empty(MAX_DEPTH, np.int64)
    depth = 0
    for piece in range(len(digests)):
        kind = pieces[piece, KIND]
        pieces[piece, AFTER] = piece + 1
        meaning = entries[pieces[piece, ENTRY], MEANING]
        digests[piece] = mix(wide(max(kind, EMPTY)), meaning)
        node = piece
        if kind == OPEN:
            if depth == MAX_DEPTH:
                return False
            opened[depth] = piece
            depth += 1
            continue
        if is_attribute(kind) != (pieces[piece + 1, KIND] == VALUE):
            return False
        if kind == CLOSE:
            if depth == 0:
                return False
            depth -= 1
            node = opened[depth]
        elif kind == VALUE:
            if piece == 0 or not is_attribute(pieces[piece - 1, KIND]):
                return False
            node = piece - 1
            digests[node] = mix(digests[node], digests[piece])
        pieces[node, AFTER] = piece + 1
        if depth and kind != FILLER and not is_attribute(kind):
            digests[opened[depth - 1]] = mix(digests[opened[depth - 1]], digests[node])
    return depth == 0


@helper
def is_attribute(kind: int) -> bool:
    return ATTRIBUTE <= kind <= NAMESPACE


@helper
def _name_span(coded: Bytes, at: int, end: int) -> tuple[int, int]:
    """Where the name is in the piece of an element or attribute, with its prefix."""
    while at < end and (coded[at] <= SPACE or coded[at] == LESS):
        at += 1
    stop = at
    while stop < end and coded[stop] > SPACE:
        if coded[stop] == SLASH or coded[stop] == GREATER or coded[stop] == EQUALS:
            break
        stop += 1
    return at, stop


@helper
def said(coded: Bytes, at: int, end: int, kind: int) -> tuple[int, int]:
    """The part of a piece that is no formatting."""
    if kind <= NAMESPACE:
        return _name_span(coded, at, end)
    if kind == VALUE:
        return at + 1, max(at + 1, end - 1)
    while kind != TEXT and at < end and coded[at] <= SPACE:
        at += 1
    return at, end


@helper
def _meaning(coded: Bytes, at: int, end: int, kind: int) -> int:
    if kind in (CLOSE, FILLER):
        return 0
    at, end = said(coded, at, end, kind)
    for inside in range(at, end if kind <= NAMESPACE else at):
        if coded[inside] == COLON:
            at = inside + 1
    return hash_bytes(coded, at, end, end - at)


@helper
def span_of(tree: Tree, piece: int) -> tuple[int, int]:
    """Where a piece's name or value is in the coded form."""
    entry = tree.pieces[piece, ENTRY]
    at = tree.entries[entry, START]
    return said(tree.coded, at, at + tree.entries[entry, LENGTH], tree.pieces[piece, KIND])


@helper
def name_key(tree: Tree, piece: int) -> int:
    """A hash of a node's kind and, if it has one, of its name with the prefix."""
    kind = wide(max(tree.pieces[piece, KIND], EMPTY))
    if kind > NAMESPACE:
        return mix(kind, wide(0))
    at, end = span_of(tree, piece)
    return hash_bytes(tree.coded, at, end, mix(kind, end - at))


@helper
def local_name(tree: Tree, piece: int) -> int:
    """As `name_key`, but without the prefix."""
    kind = wide(max(tree.pieces[piece, KIND], EMPTY))
    return mix(kind, tree.entries[tree.pieces[piece, ENTRY], MEANING] if kind <= NAMESPACE else 0)

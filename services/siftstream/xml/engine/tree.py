"""A document as a tree of codes: each distinct piece of its text is one entry of a dictionary."""

from typing import NamedTuple

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine.primitives import (
    NONE,
    SALT,
    Bytes,
    Ints,
    Longs,
    helper,
    mix,
    table_size,
    view,
    wide,
)
from siftstream.xml.engine.scanner import (
    ATTRIBUTE,
    CLOSE,
    COLON,
    EMPTY,
    EQUALS,
    FILLER,
    GREATER,
    LESS,
    MAX_DEPTH,
    NAMESPACE,
    OPEN,
    SLASH,
    SPACE,
    TEXT,
    VALUE,
    most_pieces,
    piece_of_content,
    piece_of_tag,
)
from siftstream.xml.engine.source import BadXml, place
from siftstream.xml.engine.spans import hash_bytes, same_bytes

# Columns of `Tree.pieces`: the piece's entry and kind, the piece after the node that it starts,
# and its place in the text.
ENTRY, KIND, AFTER, OFFSET = range(4)
# Columns of `Tree.entries`: where the entry first stands in the text, its kind, and a hash of its
# local name or of its value.
START, LENGTH, ENTRY_KIND, MEANING = range(4)
_MOST_LEARNT = 2**19


class Tree(NamedTuple):
    text: Bytes
    # One more row than there are pieces, for the end of the text.
    pieces: Ints
    entries: Longs
    # For each piece, a hash of the whole node that it starts, formatting aside.
    digests: Longs

    @property
    def nbytes(self) -> int:
        return len(self.text) + self.pieces.nbytes + self.entries.nbytes + self.digests.nbytes


def read_tree(text: bytes) -> Tree:
    """Raises `BadXml` if its tags do not nest. Nothing else is checked."""
    tree, fault = scan(view(text), SALT)
    if fault == NONE:
        return tree
    where = place(text[: tree.pieces[fault, OFFSET]])
    if tree.pieces[fault, KIND] <= EMPTY:
        raise BadXml("too_deep", f"{where}: elements are nested more than {MAX_DEPTH} deep")
    raise BadXml("ill_formed", f"{where}: not XML")


@kernel
def scan(text: Bytes, salt: int) -> tuple[Tree, int]:
    """Also gives the first piece that is out of place, or `NONE`."""
    most = most_pieces(text)
    pieces, entries = np.empty((most + 1, 4), np.int32), np.empty((most, 4), np.int64)
    table = np.zeros(table_size(min(most // 2 + 1, _MOST_LEARNT)), np.int32)
    count, distinct = _code(text, table, pieces, entries, salt)
    pieces, entries = pieces[: count + 1].copy(), entries[:distinct].copy()
    digests = np.empty(count, np.int64)
    fault = _nest(pieces, entries, digests, np.empty(MAX_DEPTH, np.int64))
    return Tree(text, pieces, entries, digests), fault


@helper
def _code(text: Bytes, table: Ints, pieces: Ints, entries: Longs, salt: int) -> tuple[int, int]:
    """Returns the numbers of pieces and of entries. `table` has each entry's number plus 1."""
    count = distinct = depth = at = wide(0)
    kind, in_tag = wide(FILLER), False
    while at < len(text):
        start = at
        if in_tag:
            kind, at = piece_of_tag(text, at, kind)
            in_tag = kind != CLOSE and kind != FILLER
        else:
            kind, at = piece_of_content(text, at, depth)
            in_tag = kind == OPEN and text[at - 1] != GREATER
        depth += (kind == OPEN) - (kind == CLOSE)
        slot = hash_bytes(text, start, at, salt) & (len(table) - 1)
        entry = table[slot] - 1
        while entry >= 0 and not (
            entries[entry, LENGTH] == at - start
            and entries[entry, ENTRY_KIND] == kind
            and same_bytes(text, start, text, entries[entry, START], at - start)
        ):
            slot = (slot + 1) & (len(table) - 1)
            entry = table[slot] - 1
        if entry < 0:
            entry, distinct = distinct, distinct + 1
            entries[entry, START], entries[entry, LENGTH] = start, at - start
            entries[entry, ENTRY_KIND] = kind
            entries[entry, MEANING] = _meaning(text, start, at, kind)
            # A full table stops learning, which costs only space.
            if 4 * distinct <= 3 * len(table):
                table[slot] = distinct
        pieces[count, ENTRY], pieces[count, KIND], pieces[count, OFFSET] = entry, kind, start
        count += 1
    pieces[count, KIND], pieces[count, OFFSET] = FILLER, at
    return count, distinct


@helper
def _nest(pieces: Ints, entries: Longs, digests: Longs, opened: Longs) -> int:
    """Finds where each node ends, and what it says. Returns the fault."""
    depth = 0
    for piece in range(len(digests)):
        kind = pieces[piece, KIND]
        pieces[piece, AFTER] = piece + 1
        meaning = entries[pieces[piece, ENTRY], MEANING]
        digests[piece] = mix(wide(max(kind, EMPTY)), meaning)
        node = piece
        if (kind <= EMPTY and depth == MAX_DEPTH) or (kind == CLOSE and depth == 0):
            return piece
        if kind == OPEN:
            opened[depth] = piece
            depth += 1
            continue
        if kind == CLOSE:
            depth -= 1
            node = opened[depth]
        elif kind == VALUE:
            node = piece - 1
            digests[node] = mix(digests[node], digests[piece])
        pieces[node, AFTER] = piece + 1
        if depth and kind != FILLER and not is_attribute(kind):
            digests[opened[depth - 1]] = mix(digests[opened[depth - 1]], digests[node])
    return len(digests) if depth else NONE


@helper
def root_of(tree: Tree) -> int:
    piece = 0
    while piece < len(tree.digests) and tree.pieces[piece, KIND] > EMPTY:
        piece += 1
    return piece


@helper
def root_span(tree: Tree) -> tuple[int, int]:
    root = root_of(tree)
    return span_of(tree, root) if root < len(tree.digests) else (wide(0), wide(0))


@helper
def is_attribute(kind: int) -> bool:
    return ATTRIBUTE <= kind <= NAMESPACE


@helper
def name_span(text: Bytes, at: int, end: int) -> tuple[int, int]:
    """Where the name is in the piece of an element or attribute, with its prefix."""
    while at < end and (text[at] <= SPACE or text[at] == LESS):
        at += 1
    stop = at
    while stop < end and text[stop] > SPACE:
        if text[stop] == SLASH or text[stop] == GREATER or text[stop] == EQUALS:
            break
        stop += 1
    return at, stop


@helper
def said(text: Bytes, at: int, end: int, kind: int) -> tuple[int, int]:
    """The part of a piece that is no formatting."""
    if kind <= NAMESPACE:
        return name_span(text, at, end)
    if kind == VALUE:
        return at + 1, max(at + 1, end - 1)
    while kind != TEXT and at < end and text[at] <= SPACE:
        at += 1
    return at, end


@helper
def _meaning(text: Bytes, at: int, end: int, kind: int) -> int:
    if kind in (CLOSE, FILLER):
        return 0
    at, end = said(text, at, end, kind)
    for inside in range(at, end if kind <= NAMESPACE else at):
        if text[inside] == COLON:
            at = inside + 1
    return hash_bytes(text, at, end, end - at)


@helper
def span_of(tree: Tree, piece: int) -> tuple[int, int]:
    """Where a piece's name or value first stands in the text."""
    entry = tree.pieces[piece, ENTRY]
    at = tree.entries[entry, START]
    return said(tree.text, at, at + tree.entries[entry, LENGTH], tree.pieces[piece, KIND])


@helper
def name_key(tree: Tree, piece: int) -> int:
    """A hash of a node's kind and, if it has one, of its name with the prefix."""
    kind = wide(max(tree.pieces[piece, KIND], EMPTY))
    if kind > NAMESPACE:
        return mix(kind, wide(0))
    at, end = span_of(tree, piece)
    return hash_bytes(tree.text, at, end, mix(kind, end - at))


@helper
def local_name(tree: Tree, piece: int) -> int:
    """As `name_key`, but without the prefix."""
    kind = wide(max(tree.pieces[piece, KIND], EMPTY))
    return mix(kind, tree.entries[tree.pieces[piece, ENTRY], MEANING] if kind <= NAMESPACE else 0)

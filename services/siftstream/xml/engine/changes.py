"""A comparison as people read it: path, old value, new value."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from siftstream.errors import UserError
from siftstream.kernels import kernel
from siftstream.xml.engine.coding import (
    CLOSE,
    CLOSE_BRACKET,
    COMMENT,
    EMPTY,
    FILLER,
    MAX_DEPTH,
    NAMESPACE,
    OPEN,
    OPEN_BRACKET,
    SLASH,
    VALUE,
    copy_bytes,
)
from siftstream.xml.engine.comparison import DELETE, INSERT, UPDATE, Comparison
from siftstream.xml.engine.primitives import (
    SALT,
    Bytes,
    Ints,
    Longs,
    helper,
    mix,
    slot_of,
    table_size,
    view,
    wide,
)
from siftstream.xml.engine.tree import (
    AFTER,
    ENTRY,
    KIND,
    LENGTH,
    OFFSET,
    START,
    Tree,
    is_attribute,
    name_key,
    span_of,
    spell,
)

MAX_LISTING_BYTES = 2**29

# The steps to nodes without a name, in the order of their kinds.
_STEPS = b"comment()", b"processing-instruction()", b"doctype()", b"text()"
_STEP_BYTES, _STEP_BOUNDS = view(b"".join(_STEPS)), np.cumsum([0, *map(len, _STEPS)])
_LONGEST_STEP = max(map(len, _STEPS))
_AT_SIGN, _ZERO = b"@0"
# For the slash, the at sign and the position in brackets.
_PUNCTUATION_BYTES = 12
_CHARACTERS_AT_ONCE = 2**20


class Change(NamedTuple):
    """A delete's path is in the old version, any other in the new. Values are as written."""

    op: str
    path: str
    old: str | None
    new: str | None


def changes(comparison: Comparison, limit: int | None = None) -> Iterator[Change]:
    """In the order of the new version."""
    operations = comparison.operations
    operations = operations[operations[:, 2].argsort(kind="stable")[:limit]]
    if not len(operations):
        return
    listing = _list(comparison.old, comparison.new, operations, SALT)
    if not len(listing):
        raise UserError(f"listing these changes would take over {MAX_LISTING_BYTES:,} bytes")
    fields = chain.from_iterable(_fields(str(listing.data, "utf-8")))
    for operation, path, old, new in zip(
        operations[:, 0].tolist(), fields, fields, fields, strict=True
    ):
        if operation == UPDATE:
            yield Change("update", path, old, new)
        elif operation == INSERT:
            yield Change("insert", path, None, new)
        else:
            yield Change("delete", path, old, None)


def _fields(listing: str) -> Iterator[list[str]]:
    """In parts, since millions of strings at once would take gigabytes."""
    start = 0
    while start < len(listing):
        end = listing.index("\0", min(start + _CHARACTERS_AT_ONCE, len(listing) - 1))
        yield listing[start:end].split("\0")
        start = end + 1


@kernel
def _list(old: Tree, new: Tree, operations: Ints, salt: int) -> Bytes:
    """Each path and its two values, ended by zeros, which XML cannot hold. Empty if too long."""
    new_places = _places(new, salt)
    old_places = new_places
    length = old.pieces[-1, OFFSET] + new.pieces[-1, OFFSET] + 3 * len(operations)
    for row in range(len(operations)):
        if operations[row, 0] != DELETE:
            length += new_places[operations[row, 2], 2]
            continue
        if old_places is new_places:
            old_places = _places(old, salt)
        length += old_places[operations[row, 1], 2]
    if length > MAX_LISTING_BYTES:
        return np.empty(wide(0), np.uint8)
    out, trail, at = np.empty(length, np.uint8), np.empty(MAX_DEPTH + 2, np.int64), wide(0)
    for row in range(len(operations)):
        operation = operations[row, 0]
        tree, places = (old, old_places) if operation == DELETE else (new, new_places)
        at = _write_path(
            tree, places, wide(operations[row, 1 if operation == DELETE else 2]), trail, out, at
        )
        for side in range(2):
            out[at] = 0
            at += 1
            if operation != (DELETE if side else INSERT):
                piece = wide(operations[row, 1 + side])
                at = _write_value(new if side else old, piece, operation != UPDATE, out, at)
        out[at] = 0
        at += 1
    return out[:at]


@helper
def _write_path(tree: Tree, places: Longs, piece: int, trail: Longs, out: Bytes, at: int) -> int:
    depth = 0
    piece -= tree.pieces[piece, KIND] == VALUE
    while piece >= 0:
        trail[depth], piece = piece, places[piece, 0]
        depth += 1
    for step in range(depth - 1, -1, -1):
        piece, out[at] = trail[step], SLASH
        kind, position = wide(tree.pieces[piece, KIND]), places[piece, 1]
        if kind <= NAMESPACE:
            out[at + 1] = _AT_SIGN
            start, end = span_of(tree, piece)
            at = copy_bytes(tree.coded, start, out, at + 1 + is_attribute(kind), end - start)
        else:
            start, end = _STEP_BOUNDS[kind - COMMENT], _STEP_BOUNDS[kind - COMMENT + 1]
            at = copy_bytes(_STEP_BYTES, start, out, at + 1, end - start)
        if position:
            out[at], digits = OPEN_BRACKET, 1
            while 10**digits <= position:
                digits += 1
            for digit in range(digits, 0, -1):
                out[at + digit], position = _ZERO + position % 10, position // 10
            out[at + digits + 1] = CLOSE_BRACKET
            at += digits + 2
    return at


@helper
def _write_value(tree: Tree, piece: int, whole: bool, out: Bytes, at: int) -> int:
    """A whole node's XML or value; or, for an update, just the name or value that changed."""
    coded, pieces, entries, _ = tree
    piece += whole and is_attribute(pieces[piece, KIND])
    start, end = span_of(tree, piece)
    if not whole or pieces[piece, KIND] > EMPTY:
        return copy_bytes(coded, start, out, at, end - start)
    # From the `<` before the name.
    entry = pieces[piece, ENTRY]
    at = copy_bytes(
        coded, start - 1, out, at, entries[entry, START] + entries[entry, LENGTH] - start + 1
    )
    return spell(coded, pieces, entries, piece + 1, wide(pieces[piece, AFTER]), out, at)


@kernel
def _places(tree: Tree, salt: int) -> Longs:
    """For each node: its parent; its place among those of its name, or 0; room for its path."""
    _, pieces, entries, digests = tree
    places = np.zeros((len(digests), 3), np.int64)
    size = table_size(len(digests))
    table, latest = np.zeros(size, np.int64), np.empty(size, np.int64)
    names, parent = np.zeros(len(entries), np.int64), wide(-1)
    for piece in range(len(digests)):
        kind, entry = pieces[piece, KIND], pieces[piece, ENTRY]
        if kind == CLOSE:
            parent = places[parent, 0]
        elif kind == VALUE:
            places[piece, 2] = places[piece - 1, 2]
        elif kind != FILLER:
            step = _PUNCTUATION_BYTES + (
                entries[entry, LENGTH] if kind <= NAMESPACE else _LONGEST_STEP
            )
            places[piece, 0], places[piece, 2] = (
                parent,
                step + (places[parent, 2] if parent >= 0 else 0),
            )
            if names[entry] == 0:
                names[entry] = name_key(tree, piece)
            key = mix(parent, names[entry]) | 1
            slot = slot_of(table, size, key, salt)
            if table[slot]:
                places[latest[slot], 1] = max(places[latest[slot], 1], 1)
                places[piece, 1] = places[latest[slot], 1] + 1
            table[slot], latest[slot] = key, piece
            if kind == OPEN:
                parent = piece
    return places

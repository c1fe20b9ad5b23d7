"""Writes out the paths and values of a comparison's operations."""

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine.comparison import (
    DELETE,
    INSERT,
    MOVE,
    NEW_PIECE,
    OLD_PIECE,
    OPERATION,
    UPDATE,
)
from siftstream.xml.engine.fields import LONGEST_KEY_BYTES
from siftstream.xml.engine.primitives import (
    NONE,
    Bytes,
    Ints,
    Longs,
    helper,
    numbered,
    view,
    wide,
    zeros,
)
from siftstream.xml.engine.scanner import (
    APOSTROPHE,
    CLOSE,
    CLOSE_BRACKET,
    COMMENT,
    EMPTY,
    EQUALS,
    LESS,
    MAX_DEPTH,
    NAMESPACE,
    OPEN,
    OPEN_BRACKET,
    SLASH,
    SPACE,
    TEXT,
    VALUE,
)
from siftstream.xml.engine.spans import copy_bytes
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
)

MAX_LISTING_BYTES = 2**29
# These stand around a key that is not yet an XPath literal. XML cannot hold them.
RAW_ATTRIBUTE, RAW_TEXT, RAW_END = 1, 2, 3

# The steps to nodes without a name, in the order of their kinds.
_STEPS = b"comment()", b"processing-instruction()", b"doctype()", b"text()"
_STEP_BYTES, _STEP_BOUNDS = view(b"".join(_STEPS)), np.cumsum([0, *map(len, _STEPS)])
_LONGEST_STEP = max(map(len, _STEPS))
_AT_SIGN, _ZERO, _AMPERSAND, _DOT = b"@0&."
# For the slash, the at sign and the position in brackets.
_PUNCTUATION_BYTES = 12
# Columns of `_places`: a node's parent, and its place among the siblings of its name, or 0.
_PARENT, _POSITION = range(2)


@kernel
def write_listing(
    old: Tree, new: Tree, old_keys: Ints, new_keys: Ints, operations: Ints, salt: int
) -> Bytes:
    """Each path and its two values, ended by zeros, which XML cannot hold. Empty if too long."""
    old_places, new_places = (
        _places(old, operations, wide(OLD_PIECE), salt),
        _places(new, operations, wide(NEW_PIECE), salt),
    )
    length = old.pieces[-1, OFFSET] + new.pieces[-1, OFFSET] + 3 * len(operations)
    for row in operations:
        if _has_path(row, wide(NEW_PIECE)):
            length += 2 * _room(new, new_places, new_keys, wide(row[NEW_PIECE]))
        if _has_path(row, wide(OLD_PIECE)):
            length += _room(old, old_places, old_keys, wide(row[OLD_PIECE]))
    if length > 2 * MAX_LISTING_BYTES:
        return np.empty(wide(0), np.uint8)
    out, trail, at = np.empty(length, np.uint8), np.empty(2 * MAX_DEPTH, np.int64), wide(0)
    sides = (old, old_places, old_keys), (new, new_places, new_keys)
    for row in operations:
        operation = row[OPERATION]
        for field in range(3):
            side = wide(operation != DELETE) if field == 0 else field - 1
            (tree, places, keys), piece = sides[side], wide(row[OLD_PIECE + side])
            if field == 0 or operation == MOVE:
                # A move within one list would have the same keys on both sides.
                at = _write_path(tree, places, keys, piece, field == 0, trail, out, at)
            elif operation != (DELETE if side else INSERT):
                at = _write_value(tree, piece, operation != UPDATE, out, at)
            out[at] = 0
            at += 1
    return out[: at if at <= MAX_LISTING_BYTES else 0]


@helper
def _room(tree: Tree, places: Longs, keys: Ints, piece: int) -> int:
    """At least the length of a node's path."""
    room = 0
    while piece != NONE:
        room += _step_room(tree, piece)
        for key in keys[piece]:
            while key > piece:
                room, key = room + _step_room(tree, wide(key)), places[key, _PARENT]
        piece = places[piece, _PARENT]
    return room


@helper
def _step_room(tree: Tree, piece: int) -> int:
    length = tree.entries[tree.pieces[piece, ENTRY], LENGTH]
    is_short = tree.pieces[piece, KIND] <= NAMESPACE or length <= 2 * LONGEST_KEY_BYTES
    return _PUNCTUATION_BYTES + _LONGEST_STEP + wide(length if is_short else 0)


@helper
def _write_path(
    tree: Tree,
    places: Longs,
    keys: Ints,
    piece: int,
    keyed: bool,
    trail: Longs,
    out: Bytes,
    at: int,
) -> int:
    """Unless it is `keyed`, the last step has a position."""
    depth = _ancestors(tree, places, piece, wide(NONE), trail)
    for step in range(depth - 1, -1, -1):
        piece, out[at] = trail[step], SLASH
        at = _write_name(tree, piece, out, at + 1)
        if keys[piece, 0] and (keyed or step):
            for key in keys[piece]:
                if key:
                    at = _write_key(tree, places, piece, wide(key), trail[depth:], out, at)
        elif places[piece, _POSITION]:
            out[at], position, digits = OPEN_BRACKET, places[piece, _POSITION], 1
            while 10**digits <= position:
                digits += 1
            for digit in range(digits, 0, -1):
                out[at + digit], position = _ZERO + position % 10, position // 10
            out[at + digits + 1] = CLOSE_BRACKET
            at += digits + 2
    return at


@helper
def _ancestors(tree: Tree, places: Longs, piece: int, stop: int, trail: Longs) -> int:
    """List a node and those above it, as far as `stop`. Returns how many they are."""
    depth = 0
    piece -= tree.pieces[piece, KIND] == VALUE
    while piece != stop:
        trail[depth], piece, depth = piece, places[piece, _PARENT], depth + 1
    return depth


@helper
def _write_name(tree: Tree, piece: int, out: Bytes, at: int) -> int:
    kind = wide(tree.pieces[piece, KIND])
    if kind > NAMESPACE:
        start, end = _STEP_BOUNDS[kind - COMMENT], _STEP_BOUNDS[kind - COMMENT + 1]
        return copy_bytes(_STEP_BYTES, start, out, at, end - start)
    out[at] = _AT_SIGN
    start, end = span_of(tree, piece)
    return copy_bytes(tree.text, start, out, at + is_attribute(kind), end - start)


@helper
def _write_key(
    tree: Tree, places: Longs, item: int, key: int, trail: Longs, out: Bytes, at: int
) -> int:
    is_text = tree.pieces[key, KIND] == TEXT
    depth = _ancestors(tree, places, places[key, _PARENT] if is_text else key, item, trail)
    out[at], out[at + 1] = OPEN_BRACKET, _DOT
    at += 1 if depth else 2
    for step in range(depth - 1, -1, -1):
        at = _write_name(tree, trail[step], out, at)
        out[at] = SLASH
        at += step > 0
    start, end = span_of(tree, key)
    opening = closing = APOSTROPHE
    for byte in tree.text[start:end]:
        if byte < SPACE or byte in (APOSTROPHE, _AMPERSAND, LESS):
            opening, closing = RAW_TEXT if is_text else RAW_ATTRIBUTE, RAW_END
    out[at], out[at + 1] = EQUALS, opening
    at = copy_bytes(tree.text, start, out, at + 2, end - start)
    out[at], out[at + 1] = closing, CLOSE_BRACKET
    return at + 2


@helper
def _write_value(tree: Tree, piece: int, whole: bool, out: Bytes, at: int) -> int:
    """A whole node's XML or value; or, for an update, just the name or value that changed."""
    text, pieces, entries, _ = tree
    piece += whole and is_attribute(pieces[piece, KIND])
    start, end = span_of(tree, piece)
    if not whole or pieces[piece, KIND] > EMPTY:
        return copy_bytes(text, start, out, at, end - start)
    # From the `<` before the name.
    start += pieces[piece, OFFSET] - entries[pieces[piece, ENTRY], START] - 1
    return copy_bytes(text, start, out, at, pieces[pieces[piece, AFTER], OFFSET] - start)


@helper
def _has_path(row: Ints, column: int) -> bool:
    """Whether an operation is listed with a path in the old tree, or in the new."""
    return bool(row[OPERATION] == MOVE or (row[OPERATION] == DELETE) == (column == OLD_PIECE))


@kernel
def _places(tree: Tree, operations: Ints, column: int, salt: int) -> Longs:
    """Only the children of elements that hold an operation get a position."""
    pieces, count = tree.pieces, len(tree.digests)
    places, parent = np.empty((count, 2), np.int64), wide(NONE)
    is_needed = False
    for row in operations:
        is_needed |= _has_path(row, column)
    for piece in range(count if is_needed else 0):
        kind = pieces[piece, KIND]
        places[piece, _PARENT] = piece - 1 if kind == VALUE else parent
        if kind == OPEN:
            parent = piece
        elif kind == CLOSE:
            parent = places[parent, _PARENT]
    # The last place stands for the document.
    is_done = np.zeros(count + 1, np.bool_)
    for row in operations:
        piece = wide(row[column] if _has_path(row, column) else NONE)
        while piece != NONE and not is_done[places[piece, _PARENT]]:
            piece = places[piece, _PARENT]
            is_done[piece] = True
            _number_children(tree, piece, places, salt)
    return places


@kernel
def _number_children(tree: Tree, parent: int, places: Longs, salt: int) -> None:
    pieces, count = tree.pieces, 0
    piece, stop = parent + 1, wide(len(tree.digests) if parent == NONE else pieces[parent, AFTER])
    children, names = np.empty(stop - piece, np.int64), np.empty(stop - piece, np.int64)
    while piece < stop:
        children[count], names[count] = piece, name_key(tree, piece)
        piece, count = wide(pieces[piece, AFTER]), count + 1
    numbers, distinct = numbered(names[:count], salt)
    seen = zeros(distinct)
    for child in range(count):
        seen[numbers[child]] += 1
        places[children[child], _POSITION] = seen[numbers[child]]
    for child in range(count):
        if seen[numbers[child]] == 1:
            places[children[child], _POSITION] = 0

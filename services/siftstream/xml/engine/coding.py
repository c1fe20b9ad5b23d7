"""Homomorphic compression: XML cut into pieces, each spelled out once and then given as a code.

The pieces follow the markup, so the coded form is the same tree. Joined, they are the text again,
with its spacing, quotes and attribute order. Blanks before a tag belong to that tag's piece.

    coded  = the numbers of pieces and of entries, 4 bytes each; then for each piece one of:
    entry  = kind, length, bytes       a piece that was not seen before
    value  = REPEAT, k                 the k-th text or attribute value that was spelled out
    markup = FIRST_CODE + k            the k-th entry of any other kind
"""

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine.primitives import (
    SALT,
    Bytes,
    helper,
    mix,
    table_size,
    view,
    wide,
    write_number,
)
from siftstream.xml.engine.source import BadXml, place

MAX_DEPTH = 256
HEADER_BYTES = 8

# `<a` or `<a>`; `<a/>`; ` b=`; ` xmlns:c=`; `</a>` or `/>`; `>`, blanks or a byte-order mark.
OPEN, EMPTY, ATTRIBUTE, NAMESPACE, CLOSE, FILLER = range(6)
# An attribute's value includes its quotes, a text its CDATA sections and references.
COMMENT, INSTRUCTION, DOCTYPE, TEXT, VALUE = range(6, 11)
REPEAT, FIRST_CODE = 11, 12

LESS, GREATER, SLASH, BANG, QUESTION, DASH, QUOTE, APOSTROPHE, SPACE = b"<>/!?-\"' "
OPEN_BRACKET, CLOSE_BRACKET, COLON, EQUALS = b"[]:="
_XMLNS = view(b"xmlns")


def encode(text: bytes) -> bytes:
    """The coded form of well-formed UTF-8. Other bytes are coded too, but as no useful tree."""
    out = np.empty(3 * len(text) + HEADER_BYTES, np.uint8)
    length = _encode(view(text), out, SALT)
    if length < 0:
        detail = f"{place(text[:-length])}: elements are nested more than {MAX_DEPTH} deep"
        raise BadXml("too_deep", detail)
    return out[:length].tobytes()


@kernel
def _encode(text: Bytes, out: Bytes, salt: int) -> int:
    """Returns the length written, or minus the place where the nesting is too deep."""
    size = table_size(min(len(text) // 12, 2**19) + 32)
    table = np.zeros(size, np.int32)
    # For each entry in the table: where it starts, its length and kind, and its code.
    known = np.empty((size // 2 + 1, 3), np.int32)
    pieces = markups = values = learnt = depth = at = 0
    written, kind, in_tag = HEADER_BYTES, FILLER, False
    while at < len(text):
        start = at
        if in_tag:
            kind, at = _piece_of_tag(text, at, kind)
            in_tag = kind not in (CLOSE, FILLER)
        else:
            kind, at = _piece_of_content(text, at, depth)
            in_tag = kind == OPEN and text[at - 1] != GREATER
        if kind <= EMPTY and depth >= MAX_DEPTH:
            return -start
        depth += (kind == OPEN) - (kind == CLOSE)
        pieces += 1

        shape = (at - start) * 16 + kind
        slot = hash_bytes(text, start, at, salt) & (size - 1)
        while table[slot] and not (
            known[table[slot], 1] == shape
            and same_bytes(text, start, text, known[table[slot], 0], at - start)
        ):
            slot = (slot + 1) & (size - 1)
        if table[slot]:
            if kind >= TEXT:
                out[written] = REPEAT
                written += 1
            written = write_number(out, written, wide(known[table[slot], 2]))
            continue
        # A full table stops learning, which costs only space.
        if learnt < size // 2:
            learnt += 1
            table[slot] = learnt
            known[learnt, 0], known[learnt, 1] = start, shape
            known[learnt, 2] = values if kind >= TEXT else FIRST_CODE + markups
        values += kind >= TEXT
        markups += kind < TEXT
        out[written] = kind
        written = write_number(out, written + 1, at - start)
        written = copy_bytes(text, start, out, written, at - start)
    for byte in range(4):
        out[byte] = (pieces >> 8 * byte) & 255
        out[4 + byte] = ((values + markups) >> 8 * byte) & 255
    return written


@helper
def _piece_of_content(text: Bytes, at: int, depth: int) -> tuple[int, int]:
    """The kind and the end of the piece that starts outside a tag."""
    end = len(text)
    while at < end and text[at] <= SPACE:
        at += 1
    if at + 2 >= end:
        return FILLER, end
    if text[at] != LESS or opens_cdata(text, at):
        while True:
            at = _find(text, at, LESS)
            if not opens_cdata(text, at):
                return (TEXT if depth else FILLER), at
            at = _after(text, at + 9, CLOSE_BRACKET, 2)
    second = text[at + 1]
    if second == SLASH:
        return CLOSE, min(_find(text, at, GREATER) + 1, end)
    if second == QUESTION:
        return INSTRUCTION, _after(text, at + 2, QUESTION, 1)
    if second == BANG:
        if text[at + 2] == DASH:
            return COMMENT, _after(text, at + 4, DASH, 2)
        return DOCTYPE, _after_doctype(text, at + 2)
    while at < end and text[at] > SPACE and text[at] != SLASH and text[at] != GREATER:
        at += 1
    name_end = at
    while at < end and text[at] <= SPACE:
        at += 1
    if at < end and text[at] == GREATER:
        return OPEN, at + 1
    if at < end and text[at] == SLASH:
        return EMPTY, min(at + 2, end)
    return OPEN, name_end


@helper
def _piece_of_tag(text: Bytes, at: int, previous: int) -> tuple[int, int]:
    end = len(text)
    if previous in (ATTRIBUTE, NAMESPACE):
        return VALUE, min(_find(text, at + 1, wide(text[at])) + 1, end)
    while at < end and text[at] <= SPACE:
        at += 1
    if at == end or text[at] == GREATER:
        return FILLER, min(at + 1, end)
    if text[at] == SLASH:
        return CLOSE, min(at + 2, end)
    kind = ATTRIBUTE
    if at + 5 < end and same_bytes(text, at, _XMLNS, wide(0), wide(5)):
        following = text[at + 5]
        if following <= SPACE or following in (COLON, EQUALS):
            kind = NAMESPACE
    at += 1
    while at < end and text[at] != QUOTE and text[at] != APOSTROPHE:
        at += 1
    return kind, at


@helper
def _after_doctype(text: Bytes, at: int) -> int:
    in_subset = False
    while at < len(text):
        byte = text[at]
        at += 1
        if byte in (QUOTE, APOSTROPHE):
            at = _find(text, at, wide(byte)) + 1
        elif byte in (OPEN_BRACKET, CLOSE_BRACKET):
            in_subset = byte == OPEN_BRACKET
        elif byte == GREATER and not in_subset:
            return at
        elif byte == LESS and at + 1 < len(text):
            if text[at] == QUESTION:
                at = _after(text, at + 1, QUESTION, 1)
            elif text[at] == BANG and text[at + 1] == DASH:
                at = _after(text, at + 3, DASH, 2)
    return len(text)


@helper
def opens_cdata(text: Bytes, at: int) -> bool:
    if at + 2 >= len(text) or text[at] != LESS:
        return False
    return bool(text[at + 1] == BANG and text[at + 2] == OPEN_BRACKET)


@helper
def _find(text: Bytes, at: int, byte: int) -> int:
    while at < len(text) and text[np.uint64(at)] != byte:
        at += 1
    return at


@helper
def _after(text: Bytes, at: int, mark: int, times: int) -> int:
    """The place after the next `>` that follows `mark`, once or twice."""
    at += times
    while at < len(text):
        at += 1
        if text[at - 1] == GREATER and text[at - 2] == mark and text[at - 1 - times] == mark:
            return at
    return len(text)


@helper
def _word(text: Bytes, at: int) -> int:
    # With unsigned places, which cannot count from the end, LLVM makes this a single load.
    word = 0
    for byte in range(8):
        word |= wide(text[np.uint64(at + byte)]) << 8 * byte
    return word


@helper
def hash_bytes(text: Bytes, start: int, end: int, salt: int) -> int:
    if end - start < 8:
        word = 0
        for at in range(start, end):
            word = word * 256 + text[np.uint64(at)]
        return mix(salt, word)
    while start + 8 < end:
        salt = mix(salt, _word(text, start))
        start += 8
    return mix(salt, _word(text, end - 8))


@helper
def same_bytes(first: Bytes, start: int, second: Bytes, other: int, length: int) -> bool:
    at = 0
    while at + 8 <= length and _word(first, start + at) == _word(second, other + at):
        at += 8
    while at < length and first[np.uint64(start + at)] == second[np.uint64(other + at)]:
        at += 1
    return at == length


@helper
def copy_bytes(source: Bytes, start: int, target: Bytes, to: int, length: int) -> int:
    """Returns the place in `target` after the copy."""
    for at in range(length):
        target[np.uint64(to + at)] = source[np.uint64(start + at)]
    return to + length

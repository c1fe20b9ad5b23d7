"""Homomorphic compression: each piece of a document is spelled out once, and then given as a code.

The pieces follow the markup, so the coded form is the same tree as the text.

    coded  = the numbers of pieces and of entries, 4 bytes each; then for each piece one of:
    entry  = kind, length, bytes       a piece that was not seen before
    value  = REPEAT, k                 the k-th text or attribute value that was spelled out
    markup = FIRST_CODE + k            the k-th entry of any other kind
"""

import struct

import numpy as np

from siftstream.errors import UserError
from siftstream.formats import Format
from siftstream.kernels import kernel
from siftstream.xml.engine.document import checked
from siftstream.xml.engine.primitives import (
    NONE,
    Bytes,
    nones,
    read_number,
    view,
    wide,
    write_number,
    zeros,
)
from siftstream.xml.engine.scanner import TEXT
from siftstream.xml.engine.source import MAX_TEXT_BYTES
from siftstream.xml.engine.spans import copy_bytes
from siftstream.xml.engine.tree import ENTRY, ENTRY_KIND, LENGTH, START, Tree

CODED = Format("xml-coded", 1)
_HEADER = struct.Struct("<BII")
_REPEAT, _FIRST_CODE = 11, 12
# For a kind and a number.
_MOST_CODE_BYTES = 6


def compress(xml: bytes | str) -> bytes:
    """A document's homomorphic form. It holds the text, in UTF-8 whatever the encoding was."""
    tree = checked(xml).tree
    header = _HEADER.pack(CODED.version, len(tree.digests), len(tree.entries))
    return header + _write(tree).tobytes()


def decompress(compressed: bytes) -> bytes:
    if len(compressed) >= _HEADER.size:
        version, pieces, entries = _HEADER.unpack_from(compressed)
        CODED.check_version(version)
        codes = view(compressed)[_HEADER.size :]
        if entries <= pieces <= len(codes) and len(text := _spell(codes, pieces, entries)):
            return text.tobytes()
    raise UserError("this is not a coded XML document")


@kernel
def _write(tree: Tree) -> Bytes:
    text, pieces, entries, digests = tree
    out, at = np.empty(len(text) + _MOST_CODE_BYTES * len(digests), np.uint8), wide(0)
    # Each entry's place among the markup or the values, and how many there are of those two.
    numbers, counts = nones(len(entries)), zeros(wide(2))
    for entry in pieces[:-1, ENTRY]:
        kind, length = entries[entry, ENTRY_KIND], entries[entry, LENGTH]
        is_value = wide(kind >= TEXT)
        if numbers[entry] == NONE:
            numbers[entry] = counts[is_value]
            counts[is_value] += 1
            at = write_number(out, write_number(out, at, kind), length)
            at = copy_bytes(text, entries[entry, START], out, at, length)
        elif is_value:
            at = write_number(out, write_number(out, at, wide(_REPEAT)), numbers[entry])
        else:
            at = write_number(out, at, _FIRST_CODE + numbers[entry])
    return out[:at]


@kernel
def _spell(codes: Bytes, pieces: int, entries: int) -> Bytes:
    """Empty if the codes are damaged."""
    # The start and length of each entry of the markup, and of each value.
    known, counts = np.empty((2, entries, 2), np.int32), zeros(wide(2))
    spans, damaged = np.empty((pieces, 2), np.int32), np.empty(wide(0), np.uint8)
    at = length = wide(0)
    for piece in range(pieces):
        code, at = read_number(codes, at)
        is_value, number = wide(TEXT <= code <= _REPEAT), code - _FIRST_CODE
        if code < _FIRST_CODE:
            number, at = read_number(codes, at)
        if 0 <= code < _REPEAT:
            if counts[0] + counts[1] == entries or not 0 < number <= len(codes) - at:
                return damaged
            entry = known[is_value, counts[is_value]]
            entry[0], entry[1] = at, number
            at, number = at + number, counts[is_value]
            counts[is_value] += 1
        if code < 0 or not 0 <= number < counts[is_value]:
            return damaged
        spans[piece, 0], spans[piece, 1] = known[is_value, number, 0], known[is_value, number, 1]
        length += spans[piece, 1]
    if at != len(codes) or counts[0] + counts[1] != entries or length > MAX_TEXT_BYTES:
        return damaged
    text, at = np.empty(length, np.uint8), wide(0)
    for span in spans:
        at = copy_bytes(codes, wide(span[0]), text, at, wide(span[1]))
    return text

"""The byte-exact side of a delta: a script that makes one text of another.

A script is the length of all the bytes that it adds, those bytes, and three numbers for each step:
bytes to keep, to skip, and to add. What is left of the text is then kept. A skip past the end goes
on from the start, and so a part that has moved is kept and not added again.
"""

import numpy as np

from siftstream.errors import UserError
from siftstream.kernels import kernel
from siftstream.xml.engine.primitives import (
    NONE,
    Bytes,
    Ints,
    read_number,
    view,
    wide,
    write_number,
)
from siftstream.xml.engine.source import MAX_TEXT_BYTES
from siftstream.xml.engine.spans import copy_bytes
from siftstream.xml.engine.tree import OFFSET, Tree

_NUMBER_BYTES = 5


def write_script(source: Tree, target: Tree, origins: Ints) -> bytes:
    """`origins` has, for each piece of the target, a source piece with the same bytes, or NONE."""
    return _script(source.pieces, source.text, target.pieces, target.text, origins).tobytes()


def run_script(script: bytes, text: bytes) -> bytes:
    length = _run(view(script), view(text), np.empty(0, np.uint8))
    if not 0 <= length <= MAX_TEXT_BYTES:
        raise UserError("the delta is damaged: it does not fit the document")
    out = np.empty(length, np.uint8)
    _run(view(script), view(text), out)
    return out.tobytes()


@kernel
def _script(source: Ints, text: Bytes, target: Ints, result: Bytes, origins: Ints) -> Bytes:
    added = np.empty(len(result), np.uint8)
    steps = np.empty(3 * _NUMBER_BYTES * len(target), np.uint8)
    # Bytes are being kept from `kept` to `read` in the text, and up to `written` in the result.
    kept = read = written = added_end = steps_end = wide(0)
    for piece in range(len(target)):
        origin = origins[piece] if piece < len(origins) else len(source) - 1
        if origin == NONE:
            continue
        start, to = wide(source[origin, OFFSET]), wide(target[piece, OFFSET])
        if start != read or to != written:
            # Keep what the gap has in common at both ends, but make no skip forward a longer one.
            low, high = (read, start) if start >= read else (wide(0), len(text))
            resume, stop = start, to
            while resume > low and stop > written and text[resume - 1] == result[stop - 1]:
                resume, stop = resume - 1, stop - 1
            high = resume if start >= read else high
            while read < high and written < stop and text[read] == result[written]:
                read, written = read + 1, written + 1
            if resume != read or stop > written:
                steps_end = write_number(steps, steps_end, read - kept)
                steps_end = write_number(steps, steps_end, (resume - read) % (len(text) + 1))
                steps_end = write_number(steps, steps_end, stop - written)
                added_end = copy_bytes(result, written, added, added_end, stop - written)
                kept = resume
        length = target[piece + 1, OFFSET] - to if piece < len(origins) else 0
        read, written = start + length, to + length
    out = np.empty(_NUMBER_BYTES + added_end + steps_end, np.uint8)
    at = copy_bytes(added, wide(0), out, write_number(out, wide(0), added_end), added_end)
    return out[: copy_bytes(steps, wide(0), out, at, steps_end)]


@kernel
def _run(script: Bytes, text: Bytes, out: Bytes) -> int:
    """Returns the result's length, or -1 for a bad script. An empty `out` only measures."""
    read = written = wide(0)
    length, added = read_number(script, read)
    at = added_end = added + length
    if length < 0 or at > len(script):
        return -1
    while at < len(script):
        keep, at = read_number(script, at)
        skip, at = read_number(script, at)
        put, at = read_number(script, at)
        if min(keep, skip, put) < 0 or read + keep > len(text) or added + put > added_end:
            return -1
        if len(out):
            copy_bytes(script, added, out, copy_bytes(text, read, out, written, keep), put)
        read = (read + keep + skip) % (len(text) + 1)
        added, written = added + put, written + keep + put
    if len(out):
        copy_bytes(text, read, out, written, len(text) - read)
    return written + len(text) - read

"""The byte-exact side of a delta: what to keep, cut and put in, and the inverse of that."""

from typing import NamedTuple

import numpy as np

from siftstream.errors import UserError
from siftstream.kernels import kernel
from siftstream.xml.engine.coding import copy_bytes
from siftstream.xml.engine.primitives import (
    Bytes,
    Ints,
    Longs,
    read_number,
    view,
    wide,
    write_number,
)
from siftstream.xml.engine.source import MAX_TEXT_BYTES
from siftstream.xml.engine.tree import OFFSET, Tree, spell


class Edits(NamedTuple):
    # Rows of: bytes to keep, then bytes to cut, then bytes to put in.
    steps: Longs
    cut: Bytes
    put: Bytes

    def forward(self) -> bytes:
        """A script that makes the new text of the old one."""
        return _script(self.steps, self.put, 1).tobytes()

    def backward(self) -> bytes:
        """The inverse, in which cutting and putting in change places."""
        return _script(self.steps, self.cut, 2).tobytes()


def run_script(script: bytes, text: bytes) -> bytes:
    length = _run(view(script), view(text), np.empty(0, np.uint8))
    if not 0 <= length <= MAX_TEXT_BYTES:
        raise UserError("the delta is damaged: it does not fit the document")
    out = np.empty(length, np.uint8)
    _run(view(script), view(text), out)
    return out.tobytes()


@kernel
def find_edits(old: Tree, new: Tree, unchanged: Ints) -> tuple[Longs, Bytes, Bytes]:
    """`unchanged` has, for each old piece, the new piece with the same bytes, or -1."""
    old_coded, old_pieces, old_entries, _ = old
    new_coded, new_pieces, new_entries, _ = new
    steps = np.empty((len(old_pieces), 3), np.int64)
    cut, put = (
        np.empty(old_pieces[-1, OFFSET], np.uint8),
        np.empty(new_pieces[-1, OFFSET], np.uint8),
    )
    count = cut_end = put_end = done = old_from = new_from = wide(0)
    for piece in range(len(old_pieces)):
        partner = wide(unchanged[piece] if piece < len(unchanged) else len(new_pieces) - 1)
        # An attribute that moved may have its partner behind us.
        if partner < new_from:
            continue
        if piece > old_from or partner > new_from:
            cut_stop = spell(old_coded, old_pieces, old_entries, old_from, piece, cut, cut_end)
            put_stop = spell(new_coded, new_pieces, new_entries, new_from, partner, put, put_end)
            while (
                cut_stop > cut_end and put_stop > put_end and cut[cut_stop - 1] == put[put_stop - 1]
            ):
                cut_stop, put_stop = cut_stop - 1, put_stop - 1
            shared, most = 0, min(cut_stop - cut_end, put_stop - put_end)
            while shared < most and cut[cut_end + shared] == put[put_end + shared]:
                shared += 1
            cuts, puts = cut_stop - cut_end - shared, put_stop - put_end - shared
            cut_end = copy_bytes(cut, cut_end + shared, cut, cut_end, cuts)
            put_end = copy_bytes(put, put_end + shared, put, put_end, puts)
            start = old_pieces[old_from, OFFSET] + shared
            steps[count, 0], steps[count, 1], steps[count, 2] = start - done, cuts, puts
            count, done = count + 1, start + cuts
        old_from, new_from = piece + 1, partner + 1
    return steps[:count], cut[:cut_end], put[:put_end]


@kernel
def _script(steps: Longs, added: Bytes, cut_column: int) -> Bytes:
    """The length of the added bytes, those bytes, and then three numbers for each step."""
    out = np.empty(len(added) + 15 * len(steps) + 5, np.uint8)
    at = copy_bytes(added, wide(0), out, write_number(out, wide(0), len(added)), len(added))
    for row in range(len(steps)):
        at = write_number(out, at, steps[row, 0])
        at = write_number(out, at, steps[row, cut_column])
        at = write_number(out, at, steps[row, 3 - cut_column])
    return out[:at]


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
        cut, at = read_number(script, at)
        put, at = read_number(script, at)
        if min(keep, cut, put) < 0 or read + keep + cut > len(text) or added + put > added_end:
            return -1
        if len(out):
            copy_bytes(script, added, out, copy_bytes(text, read, out, written, keep), put)
        read, added, written = read + keep + cut, added + put, written + keep + put
    if len(out):
        copy_bytes(text, read, out, written, len(text) - read)
    return written + len(text) - read

"""What lxml has to see of a new version: all but the elements that an accepted one had too.

An element that was well-formed still is, as long as the XML declaration and the namespaces are the
same and there is no DOCTYPE. So one empty element can stand in for each run of them in the root.
"""

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine.coding import (
    CLOSE,
    DOCTYPE,
    EMPTY,
    INSTRUCTION,
    NAMESPACE,
    OPEN,
    copy_bytes,
)
from siftstream.xml.engine.primitives import Bytes, Ints, helper, view, wide
from siftstream.xml.engine.tree import AFTER, KIND, OFFSET, Tree, spell

# No element is shorter.
_STAND_IN = view(b"<a/>")


@kernel
def outline(old: Tree, new: Tree, unchanged: Ints, origins: Ints) -> Bytes:
    """For each old piece and each new one, the arrays have the other with the same bytes, or -1."""
    old_pieces, pieces = old.pieces, new.pieces
    comparable = _context_holds(old_pieces, unchanged) and _context_holds(pieces, origins)
    out = np.empty(pieces[-1, OFFSET], np.uint8)
    at = piece = depth = wide(0)
    stood_in_until = repeated_until = -1
    while piece < len(origins):
        kind, after = pieces[piece, KIND], wide(pieces[piece, AFTER])
        # How far the old pieces follow one another from here. They then nest as the new ones do.
        if repeated_until <= piece and origins[piece] >= 0:
            repeated_until = piece + 1
            while (
                repeated_until < len(origins)
                and origins[repeated_until] == origins[repeated_until - 1] + 1
            ):
                repeated_until += 1
        if comparable and depth and kind <= EMPTY and after <= repeated_until:
            if piece != stood_in_until:
                at = copy_bytes(_STAND_IN, wide(0), out, at, len(_STAND_IN))
            piece = stood_in_until = after
            continue
        depth += (kind == OPEN) - (kind == CLOSE)
        at = spell(new.coded, pieces, new.entries, piece, piece + 1, out, at)
        piece += 1
    return out[:at]


@helper
def _context_holds(pieces: Ints, partners: Ints) -> bool:
    for piece in range(len(partners)):
        kind = pieces[piece, KIND]
        if kind == DOCTYPE or (kind == INSTRUCTION and partners[piece] < 0):
            return False
        if kind == NAMESPACE and min(partners[piece], partners[piece + 1]) < 0:
            return False
    return True

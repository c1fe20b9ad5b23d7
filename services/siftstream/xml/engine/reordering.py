"""A way back for a list that was sorted anew: the order of its items, without their lengths.

Both texts are cut wherever an item starts. A reversal or a rotation costs next to nothing, and any
other order little more than log2(n!) bits.
"""

import re
from collections import Counter

import msgspec
import numpy as np

from siftstream.errors import UserError
from siftstream.xml.engine.comparison import MOVE, OLD_PIECE, OPERATION, Comparison
from siftstream.xml.engine.source import MAX_TEXT_BYTES
from siftstream.xml.engine.squeeze import squeeze, unsqueeze
from siftstream.xml.engine.tree import OFFSET

_MOVES_SAMPLED = 15
_START_OF_TAG = re.compile(rb"<[^\s<>/]{1,200}[\s>/]")
_STEP = np.dtype("<u4")
# What the texts are cut at; the steps from each part's number to the next; the parts that are new.
_decode = msgspec.msgpack.Decoder(tuple[bytes, bytes, bytes]).decode


def write_order(comparison: Comparison, previous: bytes, text: bytes) -> bytes:
    """What makes `previous` of `text`. The comparison must have moves."""
    cut = _commonest_start(comparison, previous)
    parts, wanted = text.split(cut), previous.split(cut)
    numbers = {part: number for number, part in enumerate(parts)}
    missing = [part for part in dict.fromkeys(wanted) if part not in numbers]
    numbers |= {part: number for number, part in enumerate(missing, len(parts))}
    steps = np.diff([numbers[part] for part in wanted], prepend=0) % (len(parts) + len(missing))
    # The lowest bytes of all steps come first, and so on: the high ones are much alike.
    planes = steps.astype(_STEP).view(np.uint8).reshape(-1, _STEP.itemsize).T.tobytes()
    added = squeeze(b"".join(cut + part for part in missing), text)
    return msgspec.msgpack.encode((cut, squeeze(planes), added))


def run_order(order: bytes, text: bytes) -> bytes:
    try:
        cut, planes, added = _decode(order)
        parts = text.split(cut) + unsqueeze(added, text).split(cut)[1:]
        steps = np.frombuffer(unsqueeze(planes), np.uint8).reshape(_STEP.itemsize, -1)
    except (msgspec.DecodeError, ValueError):
        raise UserError("a history record is damaged: its order cannot be read") from None
    numbers = steps.T.copy().view(_STEP).cumsum() % len(parts)
    if np.array([len(part) + len(cut) for part in parts])[numbers].sum() > 2 * MAX_TEXT_BYTES:
        raise UserError("a history record is damaged: its version is too long")
    return cut.join([parts[number] for number in numbers.tolist()])


def _commonest_start(comparison: Comparison, previous: bytes) -> bytes:
    operations = comparison.operations
    moved = operations[operations[:, OPERATION] == MOVE, OLD_PIECE]
    places = comparison.old.pieces[moved[:: len(moved) // _MOVES_SAMPLED + 1], OFFSET].tolist()
    starts = (_START_OF_TAG.search(previous, place) for place in places)
    return Counter(start[0] if start else b"<" for start in starts).most_common(1)[0][0]

"""Numbers the distinct pieces of a long text, without a Python object for each piece."""

import secrets
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels import kernel
from siftstream.kernels.text import Cells, Ints, mix, subroutine, top_bits

Bytes: TypeAlias = NDArray[np.uint8]

_FIRST_BITS = 10


def number_spans(text: Bytes, starts: Ints, ends: Ints, separator: bytes) -> tuple[Cells, bytes]:
    """Each span's number by first appearance, and the distinct ones joined by a byte.

    >>> text = np.frombuffer(b"to be to", np.uint8)
    >>> number_spans(text, np.array([0, 3, 6]), np.array([2, 5, 8]), b",")
    (array([0, 1, 0], dtype=int32), b'to,be')
    """
    numbers, joined = _number(text, starts, ends, ord(separator), secrets.randbits(62))
    return numbers, joined[:-1].tobytes()


@kernel
def _number(
    text: Bytes, starts: Ints, ends: Ints, separator: int, salt: int
) -> tuple[Cells, Bytes]:
    numbers, joined = np.empty(len(starts), np.int32), np.empty(len(text) + len(starts), np.uint8)
    # By number: its hash, and where it starts in `joined`.
    hashes, bounds = np.empty(len(starts), np.int64), np.zeros(len(starts) + 1, np.int64)
    bits, count = _FIRST_BITS, 0
    slots = np.full(1 << bits, -1, np.int32)
    for span in range(len(starts)):
        start, size, hashed = starts[span], ends[span] - starts[span], salt
        for place in range(start, start + size):
            hashed = mix(hashed ^ hashed >> 32, text[np.uint64(place)])
        slot = top_bits(hashed, bits)
        number = slots[slot]
        while number >= 0 and not (
            hashes[number] == hashed
            and bounds[number + 1] - bounds[number] == size + 1
            and _are_equal(text, start, joined, bounds[number], size)
        ):
            slot = (slot + 1) & (len(slots) - 1)
            number = slots[slot]
        if number < 0:
            number = slots[slot] = count
            for place in range(size):
                joined[bounds[count] + place] = text[start + place]
            joined[bounds[count] + size] = separator
            hashes[count], bounds[count + 1] = hashed, bounds[count] + size + 1
            count += 1
            if 4 * count > len(slots):
                bits += 2
                slots = _slots(hashes[:count], bits)
        numbers[span] = number
    return numbers, joined[: bounds[count]]


@kernel
def _slots(hashes: Ints, bits: int) -> Cells:
    slots = np.full(1 << bits, -1, np.int32)
    for number, hashed in enumerate(hashes):
        slot = top_bits(hashed, bits)
        while slots[slot] >= 0:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = number
    return slots


@subroutine
def _are_equal(one: Bytes, start: int, other: Bytes, other_start: int, size: int) -> bool:
    differences = 0
    for place in range(size):
        differences |= one[np.uint64(start + place)] ^ other[np.uint64(other_start + place)]
    return differences == 0

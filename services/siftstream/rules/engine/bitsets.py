"""Sets of small numbers as Python integers."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray


def bitsets(flags: NDArray[np.bool_]) -> list[int]:
    """One set for each row: the places at which it is true."""
    return [
        int.from_bytes(row.tobytes(), "little")
        for row in np.packbits(flags, axis=1, bitorder="little")
    ]


def members(bitset: int) -> Iterator[int]:
    while bitset:
        lowest = bitset & -bitset
        yield lowest.bit_length() - 1
        bitset ^= lowest

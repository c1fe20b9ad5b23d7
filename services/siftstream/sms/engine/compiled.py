"""The engine's array types, beside what it shares with other kernels that read text."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels.text import (
    Cells,
    Ints,
    bounds_of,
    code_points,
    hash_of,
    lean_kernel,
    mix,
    subroutine,
    top_bits,
)

__all__ = [
    "Cells",
    "Flags",
    "Floats",
    "Ints",
    "Rows",
    "bounds_of",
    "code_points",
    "hash_of",
    "lean_kernel",
    "mix",
    "subroutine",
    "top_bits",
]

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]


class Rows(NamedTuple):
    """The features of text `n` are `slots[bounds[n] : bounds[n + 1]]`."""

    bounds: Ints
    slots: Cells

"""The engine's array types, beside what it shares with other kernels that read text."""

from typing import NamedTuple, TypeAlias, cast

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from siftstream.kernels.text import (
    Cells,
    Function,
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
    "inlined",
    "lean_kernel",
    "mix",
    "subroutine",
    "top_bits",
]

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]


def inlined(function: Function) -> Function:
    """A subroutine that takes many arrays: passing each one to a call costs seven words."""
    options = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
    return cast(Function, register_jitable(**options, forceinline=True)(function))


class Rows(NamedTuple):
    """The features of text `n` are `slots[bounds[n] : bounds[n + 1]]`."""

    bounds: Ints
    slots: Cells

"""What kernels that read text share: array types, one hash, and texts as code points."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from siftstream.kernels import kernel

Cells: TypeAlias = NDArray[np.int32]
Ints: TypeAlias = NDArray[np.int64]

Function = TypeVar("Function", bound=Callable[..., Any])

# For code that allocates nothing: counting references to its arrays would double its time.
_LEAN = {"_nrt": False, "error_model": "numpy"}

_MULTIPLIER = 0x2545F4914F6CDD1D


def lean_kernel(function: Function) -> Function:
    return kernel(**_LEAN)(function)


def subroutine(function: Function) -> Function:
    """A part of kernels, compiled into each one that calls it. Python never calls it."""
    return cast(Function, register_jitable(**_LEAN, no_cfunc_wrapper=True)(function))


@subroutine
def mix(state: int, value: int) -> int:
    """One step of the hash. Its high bits are the good ones."""
    # Unsigned, because the compiler assumes that signed arithmetic never overflows.
    return int(np.int64((np.uint64(state) + np.uint64(value)) * np.uint64(_MULTIPLIER)))


@subroutine
def top_bits(hashed: int, bits: int) -> int:
    return (hashed >> (64 - bits)) & ((1 << bits) - 1)


def hash_of(text: str) -> int:
    """What `mix` makes of a text's characters, for constants."""
    state = 0
    for character in text:
        state = (state + ord(character)) * _MULTIPLIER % 2**64
    return state - 2**64 * (state >= 2**63)


def bounds_of(lengths: Sequence[int] | NDArray[np.integer]) -> Ints:
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


class Texts(list[str]):
    """Texts that several kernels read. They keep their `code_points`, so they must not change."""

    points: tuple[Cells, Ints] | None = None


def code_points(texts: Sequence[str]) -> tuple[Cells, Ints]:
    """All the texts' characters in one array, and where each text starts and ends."""
    if not isinstance(texts, Texts):
        return _code_points(texts)
    texts.points = texts.points or _code_points(texts)
    return texts.points


def _code_points(texts: Sequence[str]) -> tuple[Cells, Ints]:
    joined = "".join(texts)
    # NumPy widens characters faster than a codec does, and accepts lone surrogates.
    codes = np.array([joined]).view(np.int32)
    return codes, bounds_of(np.fromiter(map(len, texts), np.int64, len(texts)))

"""What each Unicode character stands for, as one table of cells that the kernels read.

A cell holds the plain lower-case character, the Latin letter that it can pass for, and flags.
"""

import lzma
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

# Beyond these two planes are only rare ideographs, invisible tags and private characters.
SIZE = 0x20000
CODE = SIZE - 1
LOOKALIKE_SHIFT = 17
LETTER, DIGIT, MARK, SYMBOL, UPPER, FOREIGN, LEET = (1 << bit for bit in range(24, 31))
INVISIBLE = 0
ALNUM = LETTER | DIGIT
# A space has no kind. A symbol (an emoji, an ideograph, a currency sign) is a word by itself.
KIND = ALNUM | MARK | SYMBOL
SPACE = ord(" ")

LEET_LETTERS = dict(zip("013457@$!|", "oieastasil", strict=True))
TABLE = Path(__file__).parent / "data" / "alphabet.xz"


@cache
def shipped_alphabet() -> NDArray[np.int32]:
    """Stored, so that training is quick and does not depend on Python's version of Unicode."""
    return difference(np.frombuffer(lzma.decompress(TABLE.read_bytes()), "<i4"))


def difference(cells: NDArray[np.int32]) -> NDArray[np.int32]:
    """Its own inverse. Most characters stand for themselves, so this compresses well."""
    return cells ^ np.arange(SIZE, dtype=np.int32)


def spell(cells: NDArray[np.int32]) -> str:
    return (cells & CODE).astype("<u4").tobytes().decode("utf-32-le", "replace")

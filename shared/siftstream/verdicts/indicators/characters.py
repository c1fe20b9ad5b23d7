"""Text as the finder reads it: in lower case, with styled letters and digits made plain."""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np

from siftstream.kernels.text import Cells, Ints, code_points, lean_kernel, subroutine

# A cell is a character and these flags. LETTER is for the scripts of host names: Latin, Greek
# and Cyrillic. Others touch a link with no space between.
CODE = 0x1FFFFF
LETTER, DIGIT, UPPER, CURRENCY, UNSPACED, OTHER_LETTER = (1 << bit for bit in range(21, 27))
ALNUM = LETTER | DIGIT
INVISIBLE = 0
SPACE, DOT, HYPHEN = map(ord, " .-")
# Spaces around a folded text, so that looking at a neighbour needs no test.
MARGIN = 4

_SIZE = 0x20000
_STYLED = (range(0x3040), range(0xFE00, 0xFFF0), range(0x1D400, 0x1D800), range(0x1F130, 0x1F14A))
_UNSPACED_SCRIPTS = (slice(0xE01, 0xE3B), slice(0xE40, 0xE4F), slice(0x3040, 0xD7A4))
_END_OF_CYRILLIC = 0x530
_MULTIPLIER = 0x9E3779B97F4A7C15


@cache
def cells() -> Cells:
    table = np.arange(_SIZE, dtype=np.int32)
    for block in _STYLED:
        table[block.start : block.stop] = [_cell(chr(code)) for code in block]
    for script in _UNSPACED_SCRIPTS:
        table[script] |= UNSPACED
    return table


def _cell(character: str) -> int:
    category = unicodedata.category(character)
    if category == "Cf":
        return INVISIBLE
    if category in ("Cc", "Zs", "Zl", "Zp"):
        return SPACE
    if category == "Pd":
        return HYPHEN
    plain = unicodedata.normalize("NFKC", character)
    plain = plain if len(plain) == 1 else character
    if plain.isdecimal():
        return ord(str(int(plain))) | DIGIT
    code = ord(plain.lower()[0])
    if plain.isalpha() and code < _END_OF_CYRILLIC:
        return code | LETTER | UPPER * plain.isupper()
    return code | CURRENCY * (category == "Sc") | OTHER_LETTER * (category[0] in "LM")


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    table = cells()
    found = (table[code] & CODE if code < _SIZE else code for code in map(ord, text))
    return "".join(chr(code) for code in found if code != INVISIBLE)


@subroutine
def fold(codes: Cells, table: Cells, text: Cells, origins: Cells) -> int:
    """Write the cells, and where each one came from. Gives their count, margins included."""
    length = MARGIN
    for place in range(len(codes)):
        cell = table[np.uint32(min(codes[place], _SIZE - 1))]
        text[np.uint64(length)], origins[np.uint64(length)] = cell, place
        length += cell != INVISIBLE
    for place in range(MARGIN):
        text[place] = text[length + place] = SPACE
    return length + MARGIN


@subroutine
def extend(key: int, cell: int) -> int:
    """One step of the hash behind every key. Keys are stored, so it must never change."""
    state = (np.uint64(key) ^ np.uint64(cell & CODE)) * np.uint64(_MULTIPLIER)
    return int(np.int64(state ^ state >> np.uint64(32)))


def keys_of(names: Sequence[str]) -> Ints:
    """The key of each name, folded as texts are."""
    keys = np.zeros(len(names), np.int64)
    _fill_keys(*code_points(names), cells(), keys)
    return keys


@lean_kernel
def _fill_keys(codes: Cells, bounds: Ints, table: Cells, keys: Ints) -> None:
    for name in range(len(keys)):
        for code in codes[bounds[name] : bounds[name + 1]]:
            keys[name] = extend(keys[name], table[min(code, _SIZE - 1)])

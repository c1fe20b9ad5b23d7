"""A text's set of words in 128 bits, by which variants of one text are known."""

from collections.abc import Sequence

import numpy as np

from siftstream.kernels.text import Cells, Ints, code_points, lean_kernel, mix, subroutine, top_bits
from siftstream.sms.engine.compiled import Flags

# More words would fill the sketch, and make any two long texts alike.
_MOST_WORDS = 32
_LOWER_A, _CASE_BIT = ord("a"), 32
# Where the letters beyond ASCII begin, and the scripts in which each character counts as a word.
_ACCENTED, _UNSPACED = 0xC0, 0xE00


def sketches_of(texts: Sequence[str], wanted: Flags) -> Ints:
    """Two integers for each wanted text. Digits, punctuation and ASCII case are of no account."""
    sketches = np.zeros((len(texts), 2), np.int64)
    _sketch(*code_points(texts), wanted, sketches)
    return sketches


@subroutine
def likeness(one: Ints, other: Ints) -> float:
    """The Dice coefficient of their words, less what two sketches share by chance."""
    shared = _popcount(one[0] & other[0]) + _popcount(one[1] & other[1])
    ours, theirs = _popcount(one[0]) + _popcount(one[1]), _popcount(other[0]) + _popcount(other[1])
    chance = ours * theirs / 128
    return 2 * (shared - chance) / max(1.0, ours + theirs - 2 * chance)


@subroutine
def _popcount(bits: int) -> int:
    rest, count = np.uint64(bits), 0
    while rest:
        rest, count = rest & (rest - np.uint64(1)), count + 1
    return count


@lean_kernel
def _sketch(codes: Cells, bounds: Ints, wanted: Flags, sketches: Ints) -> None:
    for text in range(len(sketches)):
        if not wanted[text]:
            continue
        word = words = 0
        end = bounds[text + 1]
        for place in range(bounds[text], end):
            code = codes[np.uint64(place)]
            is_letter = (np.uint32((code | _CASE_BIT) - _LOWER_A) < 26) | (code >= _ACCENTED)
            if is_letter:
                word = mix(word, code | _CASE_BIT if code < _ACCENTED else code)
                if code < _UNSPACED and place + 1 < end:
                    continue
            if word:
                bit = top_bits(word, 7)
                sketches[text, bit >> 6] |= 1 << (bit & 63)
                word, words = 0, words + 1
                if words == _MOST_WORDS:
                    break

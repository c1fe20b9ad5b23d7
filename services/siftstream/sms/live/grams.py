"""One compiled pass over a text gives what corrections need: grams to match, and slots to weigh.

Neither is ever stored, so both may change in any release.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from siftstream.sms.engine import alphabet
from siftstream.sms.engine.compiled import (
    Cells,
    Ints,
    code_points,
    lean_kernel,
    mix,
    subroutine,
    top_bits,
)

Shorts: TypeAlias = NDArray[np.uint16]

_READ_CHARACTERS = 8000
SLOT_BITS = 17
SKETCH = 32

_GRAM = 5
_PERMUTATIONS = np.array([pow(40503, n + 1, 65521) | 1 for n in range(SKETCH)], np.uint16)
# A folded character: how it is written, the letter that it spells, and whether it spells it
# always or (as 3 does in "fr33") only after a letter.
_SPELLS_SHIFT, _AFTER_LETTER_SHIFT, _ALWAYS_SHIFT = 16, 28, 29
_SPACE = ord(" ")


class Grams(NamedTuple):
    """A batch of texts. Column 0 of `bounds` cuts `letters` into texts, and column 1 `slots`."""

    bounds: Ints
    letters: Shorts  # hashed runs of five letters, whatever stands between them
    slots: Cells  # hashed runs of four characters, with every digit as 0
    sketches: Shorts  # by text: the MinHash of its letters


def folding(cells: Cells) -> Cells:
    """By code point, the folded character; from a model's alphabet."""
    codes = cells & alphabet.CODE
    own = cells >> alphabet.LOOKALIKE_SHIFT & 127
    # Both cases of a letter must fold alike, though only one may pass for a Latin letter.
    by_small_letter = np.arange(alphabet.SIZE, dtype=np.int32)
    by_small_letter[codes[own > 0]] = own[own > 0]
    plain = np.where(own > 0, own, by_small_letter[codes])
    written = np.where(cells & alphabet.DIGIT, ord("0"), plain) & 0xFFFF
    is_letter = cells & (alphabet.LETTER | alphabet.SYMBOL) != 0
    folded = written | (plain & 0xFFF) << _SPELLS_SHIFT | is_letter << _ALWAYS_SHIFT
    for sign in "013457@$":
        letter = ord(alphabet.LEET_LETTERS[sign])
        folded[ord(sign)] = written[ord(sign)] | letter << _SPELLS_SHIFT | 1 << _AFTER_LETTER_SHIFT
    return np.asarray(folded, np.int32)


def grams_of(texts: Sequence[str], folds: Cells) -> Grams:
    codes, bounds = code_points(texts)
    size = len(codes) + len(bounds)
    grams = Grams(
        np.zeros((len(bounds), 2), np.int64),
        np.empty(size, np.uint16),
        np.empty(size, np.int32),
        np.empty((len(texts), SKETCH), np.uint16),
    )
    _read_all(codes, bounds, folds, grams)
    return grams


def scratch_buffers() -> tuple[Shorts, Cells, Shorts]:
    """For what `read` writes of any one text."""
    most = _READ_CHARACTERS
    return np.empty(most, np.uint16), np.empty(most, np.int32), np.empty(SKETCH, np.uint16)


@lean_kernel
def _read_all(codes: Cells, bounds: Ints, folds: Cells, grams: Grams) -> None:
    for text in range(len(bounds) - 1):
        letters = grams.letters[grams.bounds[text, 0] :]
        slots = grams.slots[grams.bounds[text, 1] :]
        own = codes[bounds[text] : bounds[text + 1]]
        spelt, written = read(own, folds, letters, slots, grams.sketches[text])
        grams.bounds[text + 1, 0] = grams.bounds[text, 0] + spelt
        grams.bounds[text + 1, 1] = grams.bounds[text, 1] + written


@subroutine
def read(
    codes: Cells, folds: Cells, letters: Shorts, slots: Cells, sketch: Shorts
) -> tuple[int, int]:
    """Gives how many letters' grams and slots it wrote.

    Each character overwrites the next free place, so that the loop has no branch to miss.
    """
    spelling, writing, spelt, written, in_word = 0, _SPACE, 0, 0, 0
    for place in range(min(len(codes), _READ_CHARACTERS)):
        folded = folds[np.uint32(min(codes[place], alphabet.CODE))]
        if folded == alphabet.INVISIBLE:
            continue
        writing = writing << 16 | folded & 0xFFFF
        slots[np.uint32(written)] = top_bits(mix(writing, 0), SLOT_BITS)
        written += 1
        in_word = folded >> _ALWAYS_SHIFT | folded >> _AFTER_LETTER_SHIFT & in_word
        spelling = spelling << (12 & -in_word) | folded >> _SPELLS_SHIFT & 0xFFF & -in_word
        spelt += in_word
        letters[np.uint32(max(spelt - _GRAM, 0))] = _hash(spelling << 64 - 12 * _GRAM)
    if spelt == 0:
        # Without this, all texts that have no letter would be near duplicates of each other.
        for code in codes:
            spelling = mix(spelling, code)
        letters[0] = _hash(spelling)
    count = max(spelt - _GRAM + 1, 1)
    _sketch(letters[:count], sketch)
    return count, written


@subroutine
def _hash(value: int) -> int:
    return top_bits(mix(value, 0), 16)


@subroutine
def _sketch(letters: Shorts, sketch: Shorts) -> None:
    """Shaped for vector instructions: a loop of unknown length, and four grams to a turn."""
    sketch[:] = 0xFFFF
    last = len(letters) - 1
    for place in range(0, len(letters), 4):
        a, b = letters[place], letters[min(place + 1, last)]
        c, d = letters[min(place + 2, last)], letters[min(place + 3, last)]
        for n in range(len(sketch)):
            by = _PERMUTATIONS[n]
            least = min(np.uint16(a * by), np.uint16(b * by), np.uint16(c * by), np.uint16(d * by))
            sketch[n] = min(sketch[n], least)

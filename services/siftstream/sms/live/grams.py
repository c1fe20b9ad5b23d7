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

_READ_CHARACTERS = 4000
SLOT_BITS = 18
SKETCH = 32

_GRAM = 5
_PERMUTATIONS = np.array([pow(40503, n + 1, 65521) | 1 for n in range(SKETCH)], np.uint16)
# A window is an integer that holds the latest characters, at this many bits each.
_LETTER_BITS, _CHARACTER_BITS = 12, 16
# The columns of a folding: how a character is written (0 if invisible), the letter that it
# spells, when it spells it, and how many bits of a window it takes.
_WRITTEN, _LETTER, _SPELLS, _WIDTH = range(4)
# 3 spells a letter in "fr33", and none in "33". Bit 1 holds after a letter, bit 0 elsewhere.
_NEVER, _AFTER_LETTER, _ALWAYS = 0b00, 0b10, 0b11
# An ideograph or a Hangul syllable says as much as two letters.
_WIDE = range(0x3400, 0xD7A4)
_SPACE, _ASCII = ord(" "), 128
# The columns of `Grams.bounds`.
LETTERS, SLOTS, TELLING = range(3)


class Grams(NamedTuple):
    """A batch of texts. Each column of `bounds` cuts one of the next three arrays into texts."""

    bounds: Ints
    letters: Shorts  # hashed runs of five letters, whatever stands between them
    slots: Cells  # hashed runs of two and of four characters, with every digit as 0
    telling: Cells  # those of the slots that tell languages apart: long runs that end in letters
    sketches: Shorts  # by text: the MinHash of its letters


Scratch: TypeAlias = tuple[Shorts, Cells, Cells, Shorts]


def folding(cells: Cells) -> Ints:
    """A row for each code point, from a model's alphabet, packed into one integer."""
    codes = cells & alphabet.CODE
    lookalikes = cells // 2**alphabet.LOOKALIKE_SHIFT % _ASCII
    # Both cases of a letter must fold alike, though only one may pass for a Latin letter.
    by_small_letter = np.arange(alphabet.SIZE, dtype=np.int32)
    by_small_letter[codes[lookalikes > 0]] = lookalikes[lookalikes > 0]
    plain = np.where(lookalikes > 0, lookalikes, by_small_letter[codes])
    folds = np.empty((alphabet.SIZE, 4), "<u2")
    folds[:, _WRITTEN] = np.where(cells & alphabet.DIGIT, ord("0"), plain)
    folds[:, _LETTER] = plain % 2**_LETTER_BITS
    folds[:, _SPELLS] = np.where(cells & (alphabet.LETTER | alphabet.SYMBOL), _ALWAYS, _NEVER)
    is_wide = (plain >= _WIDE.start) & (plain < _WIDE.stop)
    folds[:, _WIDTH] = np.where(is_wide, 2 * _CHARACTER_BITS, _CHARACTER_BITS)
    for sign in "013457@$":
        folds[ord(sign), [_LETTER, _SPELLS]] = ord(alphabet.LEET_LETTERS[sign]), _AFTER_LETTER
    return folds.view("<i8").ravel()


def grams_of(texts: Sequence[str], folds: Ints) -> Grams:
    codes, bounds = code_points(texts)
    size = len(codes) + len(bounds)
    grams = Grams(
        np.zeros((len(bounds), 3), np.int64),
        np.empty(size, np.uint16),
        np.empty(2 * size, np.int32),
        np.empty(size, np.int32),
        np.empty((len(texts), SKETCH), np.uint16),
    )
    _read_all(codes, bounds, folds, grams)
    return grams


def scratch_buffers() -> Scratch:
    """For what `read` writes of any one text."""
    most = _READ_CHARACTERS
    slots = np.empty(2 * most, np.int32), np.empty(most, np.int32)
    return np.empty(most, np.uint16), *slots, np.empty(SKETCH, np.uint16)


@subroutine
def own(grams: Grams, text: int) -> tuple[Shorts, Cells, Cells]:
    """One text's letters, slots and telling slots."""
    starts, ends = grams.bounds[text], grams.bounds[text + 1]
    return (
        grams.letters[starts[LETTERS] : ends[LETTERS]],
        grams.slots[starts[SLOTS] : ends[SLOTS]],
        grams.telling[starts[TELLING] : ends[TELLING]],
    )


@lean_kernel
def _read_all(codes: Cells, bounds: Ints, folds: Ints, grams: Grams) -> None:
    for text in range(len(bounds) - 1):
        starts = grams.bounds[text]
        rest = (
            grams.letters[starts[LETTERS] :],
            grams.slots[starts[SLOTS] :],
            grams.telling[starts[TELLING] :],
            grams.sketches[text],
        )
        counts = read(codes[bounds[text] : bounds[text + 1]], folds, rest)
        for column in range(3):
            grams.bounds[text + 1, column] = starts[column] + counts[column]


@subroutine
def read(codes: Cells, folds: Ints, into: Scratch) -> tuple[int, int, int]:
    """Gives how many letters' grams, slots and telling slots it wrote.

    Each character overwrites the next free place, so that the loop has no branch to miss.
    """
    letters, slots, telling, sketch = into
    spelling = spelt = written = told = after_letter = 0
    writing = _SPACE
    for place in range(min(len(codes), _READ_CHARACTERS)):
        row = folds[np.uint32(min(codes[place], alphabet.CODE))]
        character, letter, spells, width = (
            _column(row, _WRITTEN),
            _column(row, _LETTER),
            _column(row, _SPELLS),
            _column(row, _WIDTH),
        )
        if character == alphabet.INVISIBLE:
            continue
        is_wide, in_word = width // (2 * _CHARACTER_BITS), spells >> after_letter & 1
        writing = _append(writing, character, width)
        short = _hash(_latest(writing, 2 * _CHARACTER_BITS), SLOT_BITS)
        long = _hash(writing, SLOT_BITS)
        slots[np.uint64(written)], slots[np.uint64(written + 1)] = short, long
        written += 2
        telling[np.uint64(told)] = short if is_wide else long
        told += is_wide | in_word & after_letter
        after_letter = in_word & ~is_wide
        spelling = _append(spelling, letter & -in_word, _LETTER_BITS & -in_word)
        spelt += in_word
        gram = _latest(spelling, _GRAM * _LETTER_BITS)
        letters[np.uint64(max(spelt - _GRAM, 0))] = _hash(gram, 16)
    if spelt == 0:
        # Without this, all texts that have no letter would be near duplicates of each other.
        for character in codes:
            spelling = mix(spelling, character)
        letters[0] = _hash(spelling, 16)
    count = max(spelt - _GRAM + 1, 1)
    _sketch(letters[:count], sketch)
    return count, written, told


@subroutine
def _column(row: int, column: int) -> int:
    return row >> 16 * column & 0xFFFF


@subroutine
def _append(window: int, character: int, bits: int) -> int:
    """The oldest characters fall off the top."""
    return window << bits | character


@subroutine
def _latest(window: int, bits: int) -> int:
    return window & (1 << bits) - 1


@subroutine
def _hash(window: int, bits: int) -> int:
    return top_bits(mix(window, 0), bits)


@subroutine
def _sketch(letters: Shorts, sketch: Shorts) -> None:
    """Shaped for vector instructions: a loop of unknown length, and four grams to a turn."""
    sketch[:] = 0xFFFF
    last = len(letters) - 1
    for place in range(0, len(letters), 4):
        a, b = letters[np.uint64(place)], letters[np.uint64(min(place + 1, last))]
        c, d = letters[np.uint64(min(place + 2, last))], letters[np.uint64(min(place + 3, last))]
        for n in range(len(sketch)):
            by = _PERMUTATIONS[n]
            least = min(np.uint16(a * by), np.uint16(b * by), np.uint16(c * by), np.uint16(d * by))
            sketch[n] = min(sketch[n], least)

"""Undoes obfuscation: invisible characters, lookalikes, d.o.t.t.e.d letters and l33tspeak."""

import numpy as np

from siftstream.sms.engine.alphabet import (
    ALNUM,
    CODE,
    DIGIT,
    FOREIGN,
    INVISIBLE,
    KIND,
    LEET,
    LEET_LETTERS,
    LETTER,
    LOOKALIKE_SHIFT,
    SIZE,
    SPACE,
    SYMBOL,
    UPPER,
)
from siftstream.sms.engine.compiled import Cells, Ints, mix, subroutine
from siftstream.sms.engine.lexicon import meaning_of

_FIRST_TAG = 0xE0000
_WIDE_SPACE = SPACE | UPPER
_UNLEET = np.array([ord(LEET_LETTERS.get(chr(code), chr(code))) for code in range(128)], np.uint8)
_LETTER_SEPARATORS = np.array([chr(code) in " .-_*,/|+~^=" for code in range(128)])
_ONE, _AT, _BANG, _DOT = map(ord, "1@!.")
_LONGEST_WORD = 24


@subroutine
def clean(codes: Cells, alphabet: Cells, buckets: Ints, text: Cells) -> tuple[int, bool]:
    """Write the cleaned text, with a space at each end. Gives its length, and if it was disguised.

    The first pass notes which repairs could apply, so that plain text is read only once.
    """
    text[0] = previous = SPACE
    length, flags, recent, patterns, leet = 1, 0, 0, 0, 0
    for code in codes:
        if code < SIZE:
            cell = alphabet[np.uint32(code)]
        else:
            cell = INVISIBLE if code >= _FIRST_TAG else SYMBOL | (code & CODE)
        if cell == INVISIBLE:
            continue
        if (cell | previous) & KIND == 0:
            text[length - 1] = _WIDE_SPACE
            continue
        text[np.uint64(length)] = cell
        length += 1
        flags |= cell
        recent = recent << 1 | (cell & ALNUM != 0)
        patterns |= 1 << (recent & 0b11111)
        # Shifts line the flags up at LEET: a leet sign before a letter, or a leet digit after one.
        leet |= previous & cell * (LEET // LETTER)
        leet |= previous * (LEET // LETTER) & cell * (LEET // DIGIT) & cell
        previous = cell
    if previous != SPACE:
        text[length] = SPACE
        length += 1
    disguised = flags & FOREIGN != 0 and _fold_lookalikes(text[:length])
    if patterns >> 0b01010 & 1 or recent & 0b1111 == 0b0101:
        length = _join_spelt_words(text[:length])
    if leet & LEET:
        disguised |= _undo_leetspeak(text[:length], buckets)
    return length, disguised


@subroutine
def _fold_lookalikes(text: Cells) -> bool:
    """A word with a letter that passes for no Latin one is really foreign, and is left alone."""
    start, has_latin, has_lookalike, is_foreign, disguised = 0, False, False, False, False
    for end, cell in enumerate(text):
        if cell & ALNUM:
            lookalike = cell >> LOOKALIKE_SHIFT & 127 != 0
            has_latin |= cell & (LETTER | FOREIGN) == LETTER
            has_lookalike |= lookalike
            is_foreign |= cell & FOREIGN != 0 and not lookalike
            continue
        if has_lookalike and (has_latin or not is_foreign):
            disguised |= has_latin
            for place in range(start, end):
                latin = text[place] >> LOOKALIKE_SHIFT & 127
                if latin:
                    text[place] = latin | LETTER | (text[place] & UPPER)
        start, has_latin, has_lookalike, is_foreign = end + 1, False, False, False
    return disguised


@subroutine
def _join_spelt_words(text: Cells) -> int:
    kept, place, previous = 1, 1, SPACE
    while place < len(text):
        last = place if previous & ALNUM else _end_of_spelt_word(text, place)
        for source in range(place, last + 1, 2):
            text[kept] = previous = text[source]
            kept += 1
        place = last + 1
    return kept


@subroutine
def _end_of_spelt_word(text: Cells, first: int) -> int:
    """The last of a row of single characters with the same separator, if they spell a word."""
    if not text[first] & ALNUM:
        return first
    separator, last, kinds = text[first + 1], first, text[first]
    if separator == _WIDE_SPACE or not _LETTER_SEPARATORS[min(separator & CODE, 127)]:
        return first
    while (
        last + 3 < len(text)
        and text[last + 1] == separator
        and text[last + 2] & ALNUM
        and not text[last + 3] & ALNUM
    ):
        last += 2
        kinds |= text[last]
    # "u r a", "1.5" and "a/c" are not spelt words.
    least = 4 if separator == SPACE or kinds & DIGIT else 2 if separator & CODE == _DOT else 3
    return last if (last - first) // 2 + 1 >= least else first


@subroutine
def _undo_leetspeak(text: Cells, buckets: Ints) -> bool:
    start, flags, repaired = 0, 0, False
    for end, cell in enumerate(text):
        if cell & (ALNUM | LEET):
            flags |= cell
            continue
        if flags & LEET and flags & LETTER and end - start <= _LONGEST_WORD:
            last = end
            while text[last - 1] & CODE == _BANG and last > start:
                last -= 1
            repaired |= _repair_word(text[start:last], buckets)
        start, flags = end + 1, 0
    return repaired


@subroutine
def _repair_word(word: Cells, buckets: Ints) -> bool:
    """Repair a word that then is a known one, or that has digits amid its letters."""
    written = with_i = with_l = letters = leading = hidden = capitals = 0
    inside = marked = False
    for place, cell in enumerate(word):
        if cell & (DIGIT | LEET) == DIGIT:
            return False
        code = cell & CODE
        plain = _UNLEET[code & 127] if cell & LEET else code
        written, with_i = mix(written, code), mix(with_i, plain)
        with_l = mix(with_l, ord("l") if code == _ONE else plain)
        marked |= (code == _AT) | (code == _BANG)
        if cell & LETTER:
            inside |= letters > 0 and word[place - 1] & LEET != 0
            letters += 1
            capitals += cell & UPPER != 0
        else:
            hidden += 1
            leading += letters == 0
    is_quantity = leading == hidden and leading >= 2 and letters <= 2
    if hidden == 0 or is_quantity or meaning_of(buckets, written)[1]:
        return False
    known_with_i = meaning_of(buckets, with_i)[1] > 0
    known_with_l = not known_with_i and meaning_of(buckets, with_l)[1] > 0
    if not (known_with_i or known_with_l or (inside and not marked and letters >= hidden)):
        return False
    case = UPPER if capitals == letters > 1 else 0
    for place, cell in enumerate(word):
        if cell & LEET:
            is_l = known_with_l and cell & CODE == _ONE
            word[place] = (ord("l") if is_l else _UNLEET[cell & 127]) | LETTER | case
    return True

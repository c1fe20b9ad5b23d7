"""Finds listed words and phrases of many languages, each of which stands for a sign.

A phrase's first few characters are its opening. Looking that up gives the lengths of all phrases
that open so, and for most words that is none.
"""

from collections.abc import Mapping

import numpy as np

from siftstream.kernels.keys import FLAG_BITS, flags_of, key_table
from siftstream.sms.engine.alphabet import CODE, SPACE
from siftstream.sms.engine.compiled import Cells, Ints, hash_of, mix, subroutine
from siftstream.sms.engine.signs import Sign

# From Hebrew on, scripts join words or their prefixes, so a phrase may begin at any character.
JOINED_SCRIPTS = 0x590
_IDEOGRAPHS = 0x2E80
_END = "\1"
_END_CODE = ord(_END)


def phrase_table(phrases: Mapping[str, Sign]) -> Ints:
    """Phrases are in cleaned form, and match the start of a word unless they end in a space."""
    keys, flags = [], []
    for phrase, sign in phrases.items():
        opening = opening_length(ord(phrase[0]))
        if not 0 <= len(phrase) - opening < FLAG_BITS:
            raise ValueError(f"the phrase {phrase!r} is too short or too long")
        keys += [hash_of(phrase[:opening]), hash_of(phrase + _END)]
        flags += [1 << len(phrase) - opening, sign + 1]
    return key_table(np.array(keys, np.int64), np.array(flags, np.int64))


@subroutine
def opening_length(code: int) -> int:
    return 4 - (code >= JOINED_SCRIPTS) - (code >= _IDEOGRAPHS)


@subroutine
def signs_at(text: Cells, start: int, in_word: int, phrases: Ints) -> tuple[int, int]:
    """A bit for the sign of each phrase that begins here, and the hash of the opening.

    Cells without one of the flags `in_word` count as spaces.
    """
    place = start + opening_length(text[start] & CODE)
    if place > len(text):
        return 0, 0
    opening = 0
    for cell in text[start:place]:
        opening = mix(opening, cell & CODE if cell & in_word else SPACE)
    signs, hashed, lengths = 0, opening, flags_of(phrases, opening)
    while lengths:
        if lengths & 1:
            signs |= 1 << (flags_of(phrases, mix(hashed, _END_CODE)) & 31)
        if place == len(text):
            break
        hashed = mix(hashed, text[place] & CODE if text[place] & in_word else SPACE)
        lengths, place = lengths >> 1, place + 1
    return signs >> 1, opening

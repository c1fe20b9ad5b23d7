"""Finds listed words and phrases of many languages, each of which stands for a sign.

A phrase's first few characters are its opening. Looking that up gives the lengths of all phrases
that open so, and for most words that is none. A sieve, which fits the cache, says so sooner.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels.keys import FLAG_BITS, flags_of, key_table
from siftstream.sms.engine.alphabet import CODE, SPACE
from siftstream.sms.engine.compiled import Cells, Ints, hash_of, mix, subroutine, top_bits
from siftstream.sms.engine.signs import Sign

# From Hebrew on, scripts join words or their prefixes, so a phrase may begin at any character.
JOINED_SCRIPTS = 0x590
_IDEOGRAPHS = 0x2E80
_LONGEST_OPENING = 4
_SIEVE_BITS = 17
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


def sieve_of(phrases: Ints) -> NDArray[np.uint8]:
    """A bit for each key in the table."""
    bits = np.zeros(2**_SIEVE_BITS, np.bool_)
    bits[phrases[phrases != 0].view(np.uint64) >> 64 - _SIEVE_BITS] = True
    return np.packbits(bits, bitorder="little")


@subroutine
def passes(sieve: NDArray[np.uint8], key: int) -> int:
    """1 if the table may have this key, or else 0."""
    bit = top_bits(key, _SIEVE_BITS)
    return int(sieve[bit >> 3] >> (bit & 7) & 1)


@subroutine
def opening_length(code: int) -> int:
    return _LONGEST_OPENING - (code >= JOINED_SCRIPTS) - (code >= _IDEOGRAPHS)


@subroutine
def opening_at(text: Cells, start: int, in_word: int) -> int:
    """Its hash, or 0 if the text ends first. Cells with no flag of `in_word` count as spaces."""
    length, opening = opening_length(text[np.uint64(start)] & CODE), 0
    if start + length > len(text):
        return 0
    for step in range(_LONGEST_OPENING):
        if step < length:
            opening = _extend(opening, text[np.uint64(start + step)], in_word)
    return opening


@subroutine
def signs_at(text: Cells, start: int, in_word: int, phrases: Ints, sieve: NDArray[np.uint8]) -> int:
    """A bit for the sign of each phrase that begins here."""
    place, hashed = start + opening_length(text[start] & CODE), opening_at(text, start, in_word)
    signs, lengths = 0, flags_of(phrases, hashed) if passes(sieve, hashed) else 0
    while lengths:
        whole = mix(hashed, _END_CODE)
        if lengths & passes(sieve, whole):
            signs |= 1 << (flags_of(phrases, whole) & 31)
        if place == len(text):
            break
        hashed = _extend(hashed, text[np.uint64(place)], in_word)
        lengths, place = lengths >> 1, place + 1
    return signs >> 1


@subroutine
def _extend(hashed: int, cell: int, in_word: int) -> int:
    """By arithmetic, because a branch would be missed at the end of every word."""
    return mix(hashed, SPACE + ((cell & CODE) - SPACE) * (cell & in_word != 0))

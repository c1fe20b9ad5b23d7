"""Digests of senders, customers and texts, a batch at a time. They are stored, so never change."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels.text import Cells, Ints, code_points, lean_kernel, mix, subroutine, top_bits
from siftstream.sms.engine.compiled import Flags

_ZERO, _NINE, _UPPER_A, _UPPER_Z, _LOWER_A, _LOWER_Z = map(ord, "09AZaz")
_LAST_ASCII = 127
_GOLDEN_RATIO = np.uint32(0x9E3779B1)
_NUMBER_PUNCTUATION = tuple(map(ord, "+ -()."))
_LEAST_DIGITS, _MOST_DIGITS = 7, 18


class Names(NamedTuple):
    """All are 0 for an empty name."""

    digests: Ints
    # A phone number's digits, without leading zeros; 0 for any other name.
    numbers: Ints
    # Whether it is written like a subscriber's number, even a masked one, and no short code.
    dialled: Flags


def read_names(names: Sequence[str]) -> Names:
    """The letter case of a name and the punctuation of a number are of no account."""
    digests, numbers = np.zeros((2, len(names)), np.int64)
    dialled = np.zeros(len(names), np.bool_)
    if any(names):
        _read_names(*code_points(names), digests, numbers, dialled)
    return Names(digests, numbers, dialled)


def exact_digests(names: Sequence[str]) -> Ints:
    digests = np.zeros(len(names), np.int64)
    if any(names):
        _digest_names(*code_points(names), digests)
    return digests


def template_digests(texts: Sequence[str]) -> NDArray[np.uint32]:
    """Texts with the same letters have one template, whatever their ASCII digits and marks."""
    digests = np.empty(len(texts), np.uint32)
    _sum_letters(*code_points(texts), digests)
    return digests


@subroutine
def combined(one: int, other: int) -> int:
    """A digest of two, in which every bit depends on both; never 0."""
    mixed = mix(mix(one, 1), other)
    return mix(mixed, top_bits(mixed, 32)) or 1


@lean_kernel
def _read_names(codes: Cells, bounds: Ints, digests: Ints, numbers: Ints, dialled: Flags) -> None:
    for name in range(len(digests)):
        digest = number = digits = others = letters = 0
        for code in codes[bounds[name] : bounds[name + 1]]:
            digest = mix(digest, _lower(code))
            if _ZERO <= code <= _NINE:
                number, digits = 10 * number + code - _ZERO, digits + 1
            elif code not in _NUMBER_PUNCTUATION:
                others, letters = others + 1, letters + _is_letter(code)
        dialled[name] = letters == 0 and digits >= _LEAST_DIGITS
        is_number = others == 0 and 0 < digits <= _MOST_DIGITS
        digests[name], numbers[name] = (number, number) if is_number else (digest, 0)


@lean_kernel
def _digest_names(codes: Cells, bounds: Ints, digests: Ints) -> None:
    for name in range(len(digests)):
        for code in codes[bounds[name] : bounds[name + 1]]:
            digests[name] = mix(digests[name], code)


@lean_kernel
def _sum_letters(codes: Cells, bounds: Ints, digests: NDArray[np.uint32]) -> None:
    """A sum of 32-bit hashes, unlike a chain of them, can use vector instructions."""
    for text in range(len(digests)):
        own, total = codes[bounds[text] : bounds[text + 1]], np.uint32(0)
        for place in range(len(own)):
            hashed = np.uint32(np.uint32(own[place]) * _GOLDEN_RATIO)
            hashed = np.uint32(np.uint32(hashed ^ hashed // np.uint32(2**15)) * _GOLDEN_RATIO)
            total = np.uint32(total + hashed * np.uint32(_is_letter(own[place])))
        digests[text] = total


@subroutine
def _is_letter(code: int) -> bool:
    return (_lower(code) >= _LOWER_A) & (_lower(code) <= _LOWER_Z) | (code > _LAST_ASCII)


@subroutine
def _lower(code: int) -> int:
    return code + (_LOWER_A - _UPPER_A) * ((code >= _UPPER_A) & (code <= _UPPER_Z))

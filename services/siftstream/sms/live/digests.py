"""Digests of senders, customers and texts, a batch at a time. They are stored, so never change."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from siftstream.kernels.text import Cells, Ints, code_points, lean_kernel, mix, subroutine, top_bits

_ZERO, _NINE, _UPPER_A, _UPPER_Z, _LOWER_A = map(ord, "09AZa")
_LAST_ASCII = 127
_NUMBER_PUNCTUATION = tuple(map(ord, "+ -()."))
_MOST_DIGITS = 18


class Names(NamedTuple):
    """Both are 0 for an empty name."""

    digests: Ints
    # A phone number's digits, without leading zeros; 0 for any other name.
    numbers: Ints


def read_names(names: Sequence[str]) -> Names:
    """The letter case of a name and the punctuation of a number are of no account."""
    read = Names(np.zeros(len(names), np.int64), np.zeros(len(names), np.int64))
    if any(names):
        _read_names(*code_points(names), *read)
    return read


def exact_digests(names: Sequence[str]) -> Ints:
    digests = np.zeros(len(names), np.int64)
    if any(names):
        _digest_texts(*code_points(names), False, digests)
    return digests


def template_digests(texts: Sequence[str]) -> Ints:
    """Texts that differ only in ASCII digits, punctuation and spacing have one template."""
    digests = np.empty(len(texts), np.int64)
    _digest_texts(*code_points(texts), True, digests)
    return digests


@subroutine
def combined(one: int, other: int) -> int:
    """A digest of two, in which every bit depends on both; never 0."""
    mixed = mix(mix(one, 1), other)
    return mix(mixed, top_bits(mixed, 32)) or 1


@lean_kernel
def _read_names(codes: Cells, bounds: Ints, digests: Ints, numbers: Ints) -> None:
    for name in range(len(digests)):
        digest = number = digits = others = 0
        for code in codes[bounds[name] : bounds[name + 1]]:
            digest = mix(digest, _lower(code))
            if _ZERO <= code <= _NINE:
                number, digits = 10 * number + code - _ZERO, digits + 1
            elif code not in _NUMBER_PUNCTUATION:
                others += 1
        is_number = others == 0 and 0 < digits <= _MOST_DIGITS
        digests[name], numbers[name] = (number, number) if is_number else (digest, 0)


@lean_kernel
def _digest_texts(codes: Cells, bounds: Ints, letters_only: bool, digests: Ints) -> None:
    for text in range(len(digests)):
        digest = 0
        for code in codes[bounds[text] : bounds[text + 1]]:
            is_letter = (np.uint32(_lower(code) - _LOWER_A) < 26) | (code > _LAST_ASCII)
            digest = mix(digest, code) if is_letter | (not letters_only) else digest
        digests[text] = digest


@subroutine
def _lower(code: int) -> int:
    return code + (_LOWER_A - _UPPER_A) * ((code >= _UPPER_A) & (code <= _UPPER_Z))

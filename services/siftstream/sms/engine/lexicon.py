"""Steps 1 to 3 as tables: written forms to roots, roots to senses, senses to concepts."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from siftstream.sms.engine.compiled import (
    Cells,
    Ints,
    code_points,
    lean_kernel,
    mix,
    prefetch,
    subroutine,
)

SENSES = 4
# With its concept, a sense then takes 16 bytes, and a root one cache line.
CLUES = 7
MAX_MEANING_WORDS = 7
MAX_ROOTS = 2**16
MAX_CONCEPTS = 2**13
MAX_FORMS = 2**18
_MAX_PROBES = 64


class Lookup(NamedTuple):
    """The lexicon as kernels read it. A bucket is a form's check bits, then its meaning."""

    buckets: Ints
    meanings: NDArray[np.uint16]
    senses: NDArray[np.uint16]  # by root and sense: its concept, then its clues


@dataclass(frozen=True)
class Lexicon:
    """Root 0 and concept 0 stand for none."""

    forms: list[str]
    roots: list[str]
    concept_names: list[str]
    meaning_lengths: NDArray[np.uint8]
    meanings: NDArray[np.uint16]  # the roots of each form in turn
    concepts: NDArray[np.uint16]  # by root and sense
    clues: NDArray[np.uint16]  # by root and sense: the roots that hint at that sense

    @cached_property
    def lookup(self) -> Lookup:
        buckets = np.zeros(2 ** (2 * len(self.forms) + 1).bit_length(), np.int64)
        _fill(buckets, *code_points(self.forms), self.meaning_lengths)
        room = np.empty(self.concepts.size * (1 + CLUES) + 32, np.uint16)
        aligned = room[-room.ctypes.data % 64 // 2 :][: len(room) - 32]
        senses = aligned.reshape(-1, SENSES, 1 + CLUES)
        senses[:, :, 0], senses[:, :, 1:] = self.concepts, self.clues
        return Lookup(buckets, self.meanings, senses)


@subroutine
def _place(buckets: Ints, hashed: int) -> int:
    """The bucket that has this form, or else the free one where it belongs; -1 if crowded."""
    for probe in range(_MAX_PROBES):
        place = ((hashed >> 40) + probe) & (len(buckets) - 1)
        if buckets[place] == 0 or buckets[place] >> 24 == hashed >> 24:
            return place
    return -1


@lean_kernel
def _fill(buckets: Ints, codes: Cells, bounds: Ints, lengths: NDArray[np.uint8]) -> None:
    start = 0
    for form in range(len(lengths)):
        hashed, length = 0, lengths[form]
        for code in codes[bounds[form] : bounds[form + 1]]:
            hashed = mix(hashed, code)
        place = _place(buckets, hashed)
        if place >= 0:
            buckets[place] = hashed >> 24 << 24 | start << 3 | length
        start += length


@subroutine
def expect(buckets: Ints, hashed: int) -> None:
    prefetch(buckets, (hashed >> 40) & (len(buckets) - 1))


@subroutine
def meaning_of(buckets: Ints, hashed: int) -> tuple[int, int]:
    """Where a form's roots start in `meanings`, and how many they are: 0 if it is unknown."""
    place = _place(buckets, hashed)
    entry = buckets[place] & 0xFFFFFF if place >= 0 else 0
    return entry >> 3, entry & 7

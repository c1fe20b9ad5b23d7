"""Steps 1 to 3 as tables: written forms to roots, roots to senses, senses to concepts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels.intrinsics import prefetch
from siftstream.sms.engine.compiled import (
    Cells,
    Ints,
    code_points,
    inlined,
    lean_kernel,
    mix,
    subroutine,
)

SENSES = 4
# With its concept, a sense then takes 16 bytes, and a root one cache line.
CLUES = 7
MAX_MEANING_WORDS = 7
MAX_ROOTS = 2**16
MAX_CONCEPTS = 2**13
MAX_FORMS = 2**18
_LINE_BYTES = 64
_BUCKET = _LINE_BYTES // 8
_MAX_PROBES = 8
_MEANING = 2**24 - 1


class Lookup(NamedTuple):
    """The lexicon as kernels read it. A bucket is a cache line of entries: hash, then meaning."""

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
        buckets = _aligned(2 ** (2 * len(self.forms) + _BUCKET).bit_length(), np.int64)
        _fill(buckets, *code_points(self.forms), self.meaning_lengths, self.meanings)
        senses = _aligned(self.concepts.size * (1 + CLUES), np.uint16).reshape(
            -1, SENSES, 1 + CLUES
        )
        senses[:, :, 0], senses[:, :, 1:] = self.concepts, self.clues
        return Lookup(buckets, self.meanings, senses)


def _aligned(size: int, kind: type[np.integer]) -> NDArray[Any]:
    buffer = np.zeros(size + _LINE_BYTES, kind)
    return buffer[-buffer.ctypes.data % _LINE_BYTES // buffer.itemsize :][:size]


@subroutine
def _bucket(buckets: Ints, hashed: int, probe: int) -> int:
    return (((hashed >> 44) + probe) * _BUCKET) & (len(buckets) - 1)


@lean_kernel
def _fill(
    buckets: Ints,
    codes: Cells,
    bounds: Ints,
    lengths: NDArray[np.uint8],
    meanings: NDArray[np.uint16],
) -> None:
    start = 0
    for form in range(len(lengths)):
        hashed = 0
        for code in codes[bounds[form] : bounds[form + 1]]:
            hashed = mix(hashed, code)
        first = meanings[start] if lengths[form] == 1 else start
        for step in range(_MAX_PROBES * _BUCKET):
            place = _bucket(buckets, hashed, step // _BUCKET) + step % _BUCKET
            if buckets[place] == 0:
                buckets[place] = hashed >> 24 << 24 | first << 3 | lengths[form]
                break
        start += lengths[form]


@subroutine
def prefetch_bucket(buckets: Ints, hashed: int) -> None:
    prefetch(buckets, _bucket(buckets, hashed, 0))


@inlined
def meaning_of(buckets: Ints, hashed: int) -> tuple[int, int]:
    """Where a form's roots start in `meanings`, and how many they are: 0 if it is unknown.

    A lone root is given itself, in place of its start, which spares a miss of the cache.
    """
    # The entry with this hash differs least from `wanted`, and only by its meaning.
    wanted, least = np.uint64(hashed | _MEANING), np.uint64(_MEANING)
    for probe in range(_MAX_PROBES):
        first = _bucket(buckets, hashed, probe)
        for place in range(_BUCKET):
            least = min(least, np.uint64(buckets[np.uint64(first + place)]) ^ wanted)
        if buckets[np.uint64(first + _BUCKET - 1)] == 0:
            break
    found = int(np.int64(least)) ^ _MEANING
    return found >> 3, found & 7

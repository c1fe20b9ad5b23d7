"""Counts rows by bin, which is most of a search's work. Seeds often ask for the same rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels import kernel
from siftstream.kernels.text import Ints, mix, top_bits
from siftstream.rules.engine.column import Indices
from siftstream.rules.engine.grid import Cells, Flags

# For each attribute and bin, the unwanted and the wanted rows.
Counts = NDArray[np.int32]

_TALLY_BYTES, _ROWS_A_SLOT = 2**24, 32


class Tally(NamedTuple):
    """Recent counts, each in the slot that the key of its rows picks."""

    keys: Ints
    counts: Counts

    @classmethod
    def empty(cls, rows: int, sizes: Indices) -> "Tally":
        one = no_counts(sizes)
        slots = min(_TALLY_BYTES // one.nbytes, rows // _ROWS_A_SLOT) + 1
        return cls(np.zeros(slots, np.int64), np.zeros((slots, *one.shape), np.int32))


@kernel
def no_counts(sizes: Indices) -> Counts:
    # At a power of two, all attributes' counts would contend for the same few lines of the cache.
    return np.zeros((len(sizes), max(sizes) + 8, 2), np.int32)


@kernel
def count_bins(cells: Cells, rows: Indices, wanted: Flags, counts: Counts, step: int) -> None:
    # Unsigned indices spare Numba's test for negative ones.
    flat, stride = counts.ravel(), np.uint64(2 * counts.shape[1])
    for row in rows:
        place, own = np.uint64(wanted[row]), cells[row]
        for attribute in range(len(own)):
            flat[place + np.uint64(2 * own[attribute])] += step
            place += stride


@kernel
def with_condition(key: int, attribute: int, mask: Flags) -> int:
    """The key of the rows that also meet this condition. The order of conditions plays no part."""
    hashed = attribute + 1
    for allowed in mask:
        hashed = mix(hashed ^ hashed >> 32, allowed)
    return int(np.int64(np.uint64(key) + np.uint64(hashed)))


@kernel
def counts_of(
    cells: Cells,
    rows: Indices,
    wanted: Flags,
    tally: Tally,
    key: int,
    wider: tuple[Counts, Indices] | None,
) -> Counts:
    """`wider` has the counts of these rows and some more, and those others."""
    slot = top_bits(key, 31) % len(tally.keys)
    if tally.keys[slot] == key:
        counts: Counts = tally.counts[slot].copy()
        return counts
    if wider is not None and len(wider[1]) < len(rows):
        counts = wider[0].copy()
        count_bins(cells, wider[1], wanted, counts, -1)
    else:
        counts = np.zeros(tally.counts.shape[1:], np.int32)
        count_bins(cells, rows, wanted, counts, 1)
    stored, flat = tally.counts[slot].ravel(), counts.ravel()
    for place in range(len(flat)):
        stored[place] = flat[place]
    tally.keys[slot] = key
    return counts

"""Near duplicates, by MinHash signatures of the texts' pairs of words."""

import numpy as np

from siftstream.docs.engine.arrays import Array
from siftstream.docs.engine.shingles import NONE, shingles, word_keys
from siftstream.docs.engine.words import Words
from siftstream.kernels import kernel

# The Jaccard index from which two texts are near duplicates.
LEAST_OVERLAP = 0.7
HASHES = 64
_MULTIPLIERS = np.random.default_rng(0).integers(2**32, size=HASHES, dtype=np.uint32) | np.uint32(1)
_MIX = np.uint64(0x9E3779B97F4A7C15)


def signatures_of(words: Words) -> Array:
    """A row for each text. That of a text without words is all zeros, and matches none."""
    keys, rows = word_keys(words), words.occurrences.indptr
    codes = shingles(words, keys, 2)
    lone = rows[:-1][np.diff(rows) == 1]
    codes[lone] = keys[words.occurrences.indices[lone]] * _MIX
    signatures = np.zeros((len(rows) - 1, HASHES), np.uint16)
    _minhash(rows, codes, _MULTIPLIERS, signatures)
    return signatures


def overlaps(signatures: Array, one: Array) -> Array:
    """Estimates of each row's Jaccard index with `one`."""
    shares: Array = np.count_nonzero(signatures == one, axis=1) / HASHES * one.any()
    return shares


def first_duplicates(signatures: Array) -> Array:
    """For each row, the first of its group. Only rows that agree in a whole band are compared."""
    firsts = np.arange(len(signatures), dtype=np.int32)
    bands = np.ascontiguousarray(signatures.view(np.uint64).T)
    table = np.empty(2 ** (2 * len(signatures)).bit_length(), np.int32)
    _link(signatures, bands, table, firsts)
    return firsts


@kernel
def _minhash(rows: Array, codes: Array, multipliers: Array, signatures: Array) -> None:
    least = np.empty(HASHES, np.uint32)
    for text in range(len(rows) - 1):
        if rows[text] == rows[text + 1]:
            continue
        least[:] = 0xFFFFFFFF
        for place in range(rows[text], rows[text + 1]):
            if codes[place] != NONE:
                code = np.uint32((codes[place] ^ codes[place] >> np.uint64(32)) * _MIX >> 32)
                for lane in range(HASHES):
                    least[lane] = min(least[lane], np.uint32(code * multipliers[lane]))
        for lane in range(HASHES):
            signatures[text, lane] = least[lane] & 0xFFFF


@kernel(_nrt=False)
def _link(signatures: Array, bands: Array, table: Array, firsts: Array) -> None:
    mask = np.uint64(len(table) - 1)
    for band in range(len(bands)):
        for empty in range(len(table)):
            table[empty] = -1
        for row in range(len(firsts)):
            key = bands[band, row]
            if not key:
                continue
            slot = key * _MIX >> np.uint64(32) & mask
            while table[slot] >= 0 and bands[band, table[slot]] != key:
                slot = (slot + np.uint64(1)) & mask
            other, table[slot] = table[slot], row
            if other < 0:
                continue
            one, two = _first(firsts, row), _first(firsts, other)
            if one == two:
                continue
            equal = 0
            for lane in range(HASHES):
                equal += signatures[row, lane] == signatures[other, lane]
            if equal >= LEAST_OVERLAP * HASHES:
                firsts[max(one, two)] = min(one, two)
    for row in range(len(firsts)):
        firsts[row] = firsts[firsts[row]]


@kernel(_nrt=False, forceinline=True)
def _first(firsts: Array, row: int) -> int:
    while firsts[row] != row:
        firsts[row] = firsts[firsts[row]]
        row = firsts[row]
    return row

"""Runs of neighbouring words as hashes, which are the same in every process."""

import zlib

import numpy as np

from siftstream.docs.engine.arrays import Array
from siftstream.docs.engine.words import Words
from siftstream.kernels import kernel

NONE = 0
_BASE = np.uint64(0x9E3779B97F4A7C15)


def word_keys(words: Words) -> Array:
    """A hash of each spelling, whatever its case."""
    return np.array([zlib.crc32(each.lower().encode()) + 1 for each in words.spellings], np.uint64)


def shingles(words: Words, keys: Array, width: int) -> Array:
    """For each word, the hash of the `width` words that end with it; `NONE` if there are fewer."""
    codes = np.zeros(words.occurrences.nnz, np.uint64)
    leaving = np.uint64(pow(int(_BASE), width + 1, 2**64))
    _roll(words.occurrences.indptr, words.occurrences.indices, keys, width, leaving, codes)
    return codes


@kernel
def _roll(
    rows: Array, words: Array, keys: Array, width: int, leaving: np.uint64, codes: Array
) -> None:
    for text in range(len(rows) - 1):
        code = np.uint64(0)
        for place in range(rows[text], rows[text + 1]):
            code = (code + keys[words[place]]) * _BASE
            if place - width >= rows[text]:
                code -= keys[words[place - width]] * leaving
            if place - width + 1 >= rows[text]:
                codes[place] = code

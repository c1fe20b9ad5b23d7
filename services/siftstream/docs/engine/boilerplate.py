"""Passages that many different texts repeat word for word: footers, bylines, disclaimers."""

import numpy as np
from scipy import sparse

from siftstream.docs.engine.arrays import Array
from siftstream.docs.engine.shingles import NONE, shingles, word_keys
from siftstream.docs.engine.words import Words

# In words. A shorter passage counts only where it ends a text, as a signature does.
_PASSAGE, _SIGNATURE = 8, 4
_LEAST_TEXTS, _PASSAGE_SHARE, _SIGNATURE_SHARE = 5, 0.01, 0.05
_STUDIED_TEXTS, _STUDIED_WORDS = 2000, 10**6
# With fewer other terms than this, a text is a filled-in form, and the passage is its subject.
_OWN_TERMS = 3
_FILTER_SHIFT = np.uint64(44)


def find_boilerplate(words: Words, is_term: Array) -> Array:
    """Sorted hashes of the passages in the first texts. `is_term` is false for stop words."""
    rows = words.occurrences.indptr[: _STUDIED_TEXTS + 1]
    rows = rows[: max(2, np.searchsorted(rows, _STUDIED_WORDS, "right"))]
    studied = Words(words.spellings, words.occurrences[: len(rows) - 1])
    text_of_word = np.repeat(np.arange(len(rows) - 1), np.diff(rows))
    passages, signatures = _passages(studied)
    codes = np.concatenate([passages, signatures])
    texts = np.concatenate([text_of_word, np.arange(len(signatures))])
    repeated = np.union1d(
        _repeated(passages, _PASSAGE_SHARE * len(signatures)),
        _repeated(signatures, _SIGNATURE_SHARE * len(signatures)),
    )
    own = ~_covered(studied, passages, signatures, repeated) & is_term[studied.occurrences.indices]
    has_own = np.bincount(text_of_word[own], minlength=len(signatures)) >= _OWN_TERMS
    found = _among(codes, repeated)
    entries = np.ones(found.sum(), bool), (np.searchsorted(repeated, codes[found]), texts[found])
    holders = sparse.csr_array(entries, shape=(len(repeated), len(signatures)))
    beside_own = holders @ has_own.astype(int)
    boilerplate: Array = repeated[
        beside_own >= np.maximum(_LEAST_TEXTS, np.diff(holders.indptr) / 2)
    ]
    return boilerplate


def without_boilerplate(words: Words, boilerplate: Array) -> Words:
    if not len(boilerplate):
        return words
    occurrences = words.occurrences.copy()
    occurrences.data[_covered(words, *_passages(words), boilerplate)] = 0
    occurrences.eliminate_zeros()
    return Words(words.spellings, occurrences)


def _repeated(codes: Array, least: float) -> Array:
    distinct, counts = np.unique(codes[codes != NONE], return_counts=True)
    repeated: Array = distinct[counts >= max(least, _LEAST_TEXTS)]
    return repeated


def _passages(words: Words) -> tuple[Array, Array]:
    """The passage that ends at each word, and the signature of each text."""
    keys, rows = word_keys(words), words.occurrences.indptr
    endings = np.append(np.uint64(NONE), shingles(words, keys, _SIGNATURE))
    return shingles(words, keys, _PASSAGE), endings[rows[1:] * (np.diff(rows) > 0)]


def _covered(words: Words, passages: Array, signatures: Array, boilerplate: Array) -> Array:
    covered = np.zeros(len(passages), bool)
    ends = np.flatnonzero(_among(passages, boilerplate))
    for back in range(_PASSAGE):
        covered[ends - back] = True
    ends = words.occurrences.indptr[1:][_among(signatures, boilerplate)] - 1
    covered[ends[:, None] - np.arange(_SIGNATURE)] = True
    return covered


def _among(codes: Array, known: Array) -> Array:
    """As `np.isin`, which would sort millions of codes to find a few."""
    maybe = np.zeros(2 ** (64 - int(_FILTER_SHIFT)), bool)
    maybe[known >> _FILTER_SHIFT] = True
    found: Array = maybe[(codes >> _FILTER_SHIFT).view(np.int64)]
    found[found] = np.isin(codes[found], known)
    return found

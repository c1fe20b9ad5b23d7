"""Moves documents to the cluster that their words and their neighbours speak for."""

import numpy as np
from scipy import sparse

from siftstream.docs.engine.arrays import Array, indicator, unit_rows

_ROUNDS = 15
_SMOOTHING = 0.02
# Naive Bayes alone lets clusters of short texts drift towards everyday words; the cosine to a
# cluster's centre holds them to its key words.
_BAYES, _COSINE, _NEIGHBOURS = 0.5, 7.5, 1.5


def term_evidence(totals: Array) -> Array:
    """From each term's TF-IDF total in each cluster, what a unit of that term says for each."""
    smoothed = totals + np.float32(_SMOOTHING)
    evidence: Array = _BAYES * np.log(smoothed / smoothed.sum(0)) + _COSINE * unit_rows(totals.T).T
    return evidence


def refine(weights: sparse.csr_array, shares: sparse.csr_array, labels: Array, count: int) -> Array:
    """Expectation-maximisation; gives each document's membership of each cluster."""
    by_term = weights.T.tocsr()
    memberships: Array = indicator(labels, count).toarray()
    for _ in range(_ROUNDS):
        scores = weights @ term_evidence(by_term @ memberships) + _NEIGHBOURS * (
            shares @ memberships
        )
        memberships = np.exp(np.maximum(scores - scores.max(1, keepdims=True), -30))
        memberships /= memberships.sum(1, keepdims=True)
    return memberships

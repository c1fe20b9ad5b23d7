"""How well a text fits a cluster: its closeness to the centre, beside that of the members."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from siftstream.docs.engine.arrays import Array, row_of_each_entry, unit_rows

# A text with a lower fit belongs to no cluster.
LEAST_FIT = 0.3
_LONG_TEXT_TERMS = 100


def allowances(known: Array, terms: Array) -> Array:
    """What each text's cosine is multiplied by, from how many of its terms the model knows.

    Unknown terms speak against it. A short text cannot reach the cosine of a long one.
    """
    terms = np.maximum(terms, 1)
    factors: Array = known / terms * np.minimum(terms, _LONG_TEXT_TERMS) ** -0.25
    return factors


@dataclass(frozen=True)
class Centres:
    # A row per cluster, of length 1.
    directions: Array
    # The median closeness of each cluster's members.
    usual: Array

    @classmethod
    def of(
        cls, totals: Array, weights: sparse.csr_array, allowance: Array, labels: Array
    ) -> "Centres":
        """`totals` sums each cluster's `weights`."""
        # A new text has no part in the centre, so each member is measured without its own.
        dots = own_products(weights, totals, labels)
        squares = np.einsum("ij,ij->i", totals, totals)[labels] - 2 * dots + 1
        closeness = allowance * (dots - 1) / np.sqrt(np.maximum(squares, 1e-3))
        usual = np.array([np.median(closeness[labels == n]) for n in range(len(totals))])
        # A cluster of one has no other member to go by.
        return cls(unit_rows(totals).astype(np.float16), np.where(usual > 1e-3, usual, 1))

    def fits(self, weights: sparse.csr_array, allowance: Array, labels: Array) -> Array:
        """From 0 to 1, which is as close as the cluster's usual member."""
        closeness = allowance * own_products(weights, self.directions, labels)
        fits: Array = np.minimum(closeness / self.usual[labels], 1).round(2)
        return fits


def own_products(weights: sparse.csr_array, centres: Array, labels: Array) -> Array:
    """The dot product of each row with the centre of its label."""
    rows = row_of_each_entry(weights)
    return np.bincount(rows, weights.data * centres[labels[rows], weights.indices], len(labels))

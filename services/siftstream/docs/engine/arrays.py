"""Small operations on the rows of dense and sparse matrices."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array = NDArray[Any]


def unit_rows(rows: Array) -> Array:
    """Scale each row to length 1. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    scaled: Array = rows / np.maximum(lengths, 1e-12)[:, None]
    return scaled


def with_values(matrix: sparse.csr_array, values: Array) -> sparse.csr_array:
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def row_of_each_entry(matrix: sparse.csr_array) -> Array:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def indicator(labels: Array, count: int) -> sparse.csr_array:
    """A row per label with a 1 in that label's column; a negative label gives an empty row."""
    known = labels >= 0
    rows = np.concatenate([[0], np.cumsum(known)]).astype(np.int32)
    entries = (np.ones(rows[-1], np.float32), labels[known].astype(np.int32), rows)
    return sparse.csr_array(entries, shape=(len(labels), count))


def sums_by_label(rows: Array | sparse.csr_array, labels: Array, count: int) -> Array:
    ones = (
        np.ones(len(labels), np.float32),
        labels.astype(np.int32),
        np.arange(len(labels) + 1, dtype=np.int32),
    )
    members = sparse.csc_array(ones, shape=(count, len(labels)))
    sums: Array = (members.tocsr() @ rows).toarray() if sparse.issparse(rows) else members @ rows
    return sums


def main_axes(rows: Array) -> tuple[Array, Array]:
    """Right singular vectors as columns, and their values, largest first and without zeros."""
    squares, axes = np.linalg.eigh(rows.T @ rows)
    kept = np.flatnonzero(squares > squares.max(initial=0) * 1e-10)[::-1]
    return axes[:, kept], np.sqrt(squares[kept])


def first_equal_rows(matrix: sparse.csr_array) -> Array:
    """For each row, the first row with the same entries. Indices must be sorted."""
    fingerprints = matrix @ np.random.default_rng(0).random(matrix.shape[1])
    _, firsts, groups = np.unique(fingerprints, return_index=True, return_inverse=True)
    return firsts[groups]


def parts_of(matrix: sparse.csr_array) -> tuple[Array, Array, Array]:
    """A matrix as kernels take it. Unsigned indices spare them the test for negative ones."""
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data

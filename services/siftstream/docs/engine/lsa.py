"""Latent semantic analysis: documents along the main axes of their TF-IDF matrix."""

import numpy as np
from scipy import sparse

from siftstream.docs.engine.arrays import Array, main_axes

_SPARE_DIMENSIONS = 10
_POWER_STEPS = 4


def latent_coordinates(
    weights: sparse.csr_array, dimensions: int, random: np.random.Generator
) -> Array:
    """By subspace iteration. Gives fewer columns if the matrix has a lower rank."""
    by_term = weights.T.tocsr()
    width = min(dimensions + _SPARE_DIMENSIONS, *weights.shape)
    basis = random.standard_normal((weights.shape[0], width), np.float32)
    for _ in range(_POWER_STEPS):
        basis = weights @ (by_term @ basis)
        axes, lengths = main_axes(basis.astype(np.float64))
        basis = basis @ (axes / lengths).astype(np.float32)
    axes, lengths = main_axes(by_term @ basis)
    coordinates: Array = basis @ (axes * lengths)[:, :dimensions]
    return coordinates

"""Spherical k-means, on rows of length 1."""

import numpy as np

from siftstream.docs.engine.arrays import Array, sums_by_label, unit_rows

_ROUNDS = 20
_TRIALS_PER_CENTRE = 4


def centres_of(points: Array, labels: Array, count: int) -> Array:
    return unit_rows(sums_by_label(points, labels, count))


def settle(points: Array, centres: Array, rounds: int = _ROUNDS) -> Array:
    """Lloyd's iteration from these centres; gives each point's label."""
    labels: Array = (points @ centres.T).argmax(1)
    for _ in range(rounds):
        before, labels = labels, (points @ centres_of(points, labels, len(centres)).T).argmax(1)
        if np.mean(before != labels) < 0.001:
            break
    return labels


def k_means(points: Array, count: int, random: np.random.Generator, rounds: int = _ROUNDS) -> Array:
    """Starts by greedy k-means++."""
    distances = np.einsum("ij,ij->i", points, points)
    chosen = []
    for _ in range(count):
        reach = np.cumsum(distances, dtype=np.float64)
        trials = np.searchsorted(reach, random.random(_TRIALS_PER_CENTRE) * reach[-1])
        remaining = np.minimum(distances, np.maximum(1 - points[trials] @ points.T, 0))
        best = remaining.sum(1).argmin()
        chosen.append(trials[best])
        distances = remaining[best]
    return settle(points, points[chosen], rounds)

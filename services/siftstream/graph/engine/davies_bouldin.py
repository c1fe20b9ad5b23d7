"""The Davies-Bouldin index, and the objective that every optimiser is given."""

import numpy as np

from siftstream.graph.engine.network import Floats, Labels, Points
from siftstream.kernels import kernel

# Above the index of any useful clustering, so that a cluster below the floor is never worth it.
_PENALTY = 10.0
_BLOCK = 256


class Objective:
    """Scores sets of centres: the index of the clusters that they induce, lower being better.

    Left alone, the index is lowest when a few outliers are cut from all the rest. So a set is
    penalised by how far its clusters fall short of `least` points.
    """

    def __init__(self, points: Points, least: float) -> None:
        self.columns, self.least = np.ascontiguousarray(points.T), float(least)

    def __call__(self, population: Floats) -> Floats:
        return self.with_centroids(population)[0]

    def with_centroids(self, population: Floats) -> tuple[Floats, Floats]:
        centroids = np.array(population, np.float64, order="C")
        return _score(self.columns, centroids, self.least), centroids

    def bounds(self) -> tuple[Points, Points]:
        return self.columns.min(axis=1), self.columns.max(axis=1)

    def starts(self, count: int, clusters: int, random: np.random.Generator) -> Floats:
        """Sets of centres spread as k-means++ spreads them."""
        return _spread(self.columns, random.random((count, clusters)))


def nearest_centres(points: Points, centres: Floats) -> Labels:
    return _nearest(np.ascontiguousarray(points.T), np.ascontiguousarray(centres))[0]


def davies_bouldin(points: Points, labels: Labels) -> float:
    """The mean over clusters of the worst ratio of two clusters' radii to their distance."""
    centroids = np.zeros((labels.max() + 1, points.shape[1]))
    return _index(np.ascontiguousarray(points.T), labels, centroids)[0]


@kernel(fastmath=True)
def _nearest(columns: Points, centres: Floats) -> tuple[Labels, Points]:
    size = columns.shape[1]
    labels, closest = np.zeros(size, np.int32), np.full(size, 1e30, np.float32)
    squares = np.empty(_BLOCK, np.float32)
    for first in range(0, size, _BLOCK):
        block, winners = closest[first : first + _BLOCK], labels[first : first + _BLOCK]
        for centre in range(len(centres)):
            for place in range(len(block)):
                squares[place] = 0
            for axis in range(len(columns)):
                column, at = columns[axis][first:], np.float32(centres[centre, axis])
                for place in range(len(block)):
                    squares[place] += (column[place] - at) * (column[place] - at)
            for place in range(len(block)):
                winners[place] = centre if squares[place] < block[place] else winners[place]
                block[place] = min(squares[place], block[place])
    return labels, closest


@kernel(fastmath=True, error_model="numpy")
def _index(columns: Points, labels: Labels, centroids: Floats) -> tuple[float, Floats]:
    """Also gives the clusters' sizes, and moves each occupied row of `centroids` to its mean."""
    count, dimensions = centroids.shape
    sizes, radii, sums = np.zeros(count), np.zeros(count), np.zeros((count, dimensions))
    for point, label in enumerate(labels):
        sizes[label] += 1
        for axis in range(dimensions):
            sums[label, axis] += columns[axis, point]
    for label in range(count):
        for axis in range(dimensions if sizes[label] else 0):
            centroids[label, axis] = sums[label, axis] / sizes[label]
    for point, label in enumerate(labels):
        square = 0.0
        for axis in range(dimensions):
            square += (columns[axis, point] - centroids[label, axis]) ** 2
        radii[label] += np.sqrt(square) / sizes[label]
    worst = np.zeros(count)
    for one in range(count):
        for other in range(one):
            square = 1e-18
            for axis in range(dimensions):
                square += (centroids[one, axis] - centroids[other, axis]) ** 2
            ratio = (radii[one] + radii[other]) / np.sqrt(square)
            worst[one], worst[other] = max(worst[one], ratio), max(worst[other], ratio)
    return worst.sum() / count, sizes


@kernel
def _score(columns: Points, population: Floats, least: float) -> Floats:
    scores = np.empty(len(population))
    for member in range(len(population)):
        centres = population[member]
        index, sizes = _index(columns, _nearest(columns, centres)[0], centres)
        shortfall = 0.0
        for size in sizes:
            shortfall += max(0.0, 1 - size / least)
        scores[member] = index + (_PENALTY + shortfall if shortfall else 0)
    return scores


@kernel(fastmath=True)
def _spread(columns: Points, draws: Floats) -> Floats:
    dimensions, size = columns.shape
    population = np.empty((draws.shape[0], draws.shape[1], dimensions))
    for member in range(len(draws)):
        odds = np.ones(size, np.float32)
        for centre in range(draws.shape[1]):
            chosen, remaining = 0, draws[member, centre] * odds.sum()
            while chosen < size - 1 and remaining >= odds[chosen]:
                remaining -= odds[chosen]
                chosen += 1
            for axis in range(dimensions):
                population[member, centre, axis] = columns[axis, chosen]
            squares = _nearest(columns, population[member][centre : centre + 1])[1]
            for point in range(size):
                odds[point] = min(odds[point], squares[point]) if centre else squares[point]
    return population

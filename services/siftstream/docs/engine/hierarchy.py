"""Agglomerative clustering by cosine distance, and cuts through its tree."""

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from siftstream.docs.engine.arrays import Array
from siftstream.docs.engine.kmeans import centres_of
from siftstream.docs.engine.options import Link

_SAME_POINT = 1e-5
_PIECE = 2000


def merges(points: Array, link: Link) -> Array:
    """SciPy's linkage matrix, for rows of length 1."""
    if len(points) < 2:
        return np.empty((0, 4))
    distances = 1 - squareform(points @ points.T, checks=False)
    tree: Array = linkage(np.maximum(distances, 0), link)
    return tree


class Tree:
    """The hierarchy of a sample of the points, since linking takes quadratic time and memory."""

    def __init__(self, points: Array, link: Link, most: int, random: np.random.Generator) -> None:
        self.sample = np.sort(random.permutation(len(points))[:most])
        self.points = points[self.sample]
        tree = merges(self.points, link)
        self._children, self._heights = tree[:, :2].astype(int), tree[:, 2]
        sizes = np.concatenate([np.ones(len(self.points)), tree[:, 3]])
        self._smaller_sides = sizes[self._children].min(1)

    def cut(self, count: int, least_share: float = 0) -> Array:
        """Label the sample with up to `count` branches.

        A twig smaller than `least_share` of the mean branch does not count as one; its points
        get -1. Otherwise outliers use up the count, and real topics stay joined.
        """
        least = least_share * len(self.points) / count
        while True:
            forks = np.flatnonzero((self._smaller_sides >= least) & (self._heights > _SAME_POINT))
            if len(forks) >= count - 1 or least <= 1:
                break
            least /= 2
        forks = forks[max(0, len(forks) - (count - 1)) :]
        ranks = self._branches(forks[0] if len(forks) else len(self._children))
        return np.where(ranks < count, ranks, -1)

    def cut_at(self, distance: float) -> Array:
        return self._branches(int(np.count_nonzero(self._heights < distance)))

    def extend(self, points: Array, cut: Array) -> Array:
        """Label all points: as the cut does, or else as their nearest labelled neighbour is."""
        known, labels = cut >= 0, np.full(len(points), -1)
        labels[self.sample] = cut
        rest = np.flatnonzero(labels < 0)
        for piece in np.array_split(rest, len(rest) // _PIECE + 1):
            labels[piece] = cut[known][(points[piece] @ self.points[known].T).argmax(1)]
        return labels

    def centres(self, count: int, least_share: float) -> Array:
        cut = self.cut(count, least_share)
        return centres_of(self.points[cut >= 0], cut[cut >= 0], count)

    def _branches(self, merges_made: int) -> Array:
        """Each point's branch after the first merges, numbered from the largest."""
        leaves = len(self.points)
        parents = np.arange(2 * leaves)
        parents[self._children[:merges_made]] = leaves + np.arange(merges_made)[:, None]
        for _ in range(leaves.bit_length()):
            parents = parents[parents]
        _, groups, sizes = np.unique(parents[:leaves], return_inverse=True, return_counts=True)
        return np.argsort(np.argsort(-sizes, kind="stable"))[groups]

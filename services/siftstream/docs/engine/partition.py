"""Chooses the number of clusters, and the best of several ways to cut that many."""

import numpy as np

from siftstream.docs.engine.arrays import Array, sums_by_label
from siftstream.docs.engine.hierarchy import Tree
from siftstream.docs.engine.kmeans import k_means, settle
from siftstream.docs.engine.options import Link

_LINKED_POINTS = 2000
_LEAST_SHARE = 0.25
_TREES, _K_MEANS_STARTS = 3, 3
_NUMBERS = (*range(2, 13), 14, 16, 18, 20, 23, 26, 30, 35, 40, 48, 56, 64, 80)
_JUDGED_POINTS = 5000


def silhouette(points: Array, labels: Array) -> float:
    """The mean silhouette by cosine distance, in linear time. A cluster of one scores 0."""
    sizes, rows = np.bincount(labels), np.arange(len(labels))
    similarities = points @ sums_by_label(points, labels, len(sizes)).T
    inside = 1 - (similarities[rows, labels] - 1) / np.maximum(sizes[labels] - 1, 1)
    similarities /= np.maximum(sizes, 1)
    similarities[rows, labels] = similarities[:, sizes == 0] = -1
    outside = 1 - similarities.max(1)
    scores = (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-6)
    return float(np.mean(scores * (sizes[labels] > 1)))


def best_partition(
    points: Array, count: int, link: Link | None, random: np.random.Generator
) -> Array:
    """Average link finds clusters of unequal size, and k-means those that touch. Without a
    chosen link both are tried, and the silhouette decides."""
    trees = _TREES if len(points) > _LINKED_POINTS else 1
    candidates = [
        settle(
            points,
            Tree(points, link or "average", _LINKED_POINTS, random).centres(count, _LEAST_SHARE),
        )
        for _ in range(trees)
    ]
    if link is None:
        candidates += [k_means(points, count, random) for _ in range(_K_MEANS_STARTS)]
    return max(candidates, key=lambda labels: silhouette(points, labels))


def number_of_clusters(points: Array, most: int, random: np.random.Generator) -> int:
    judged = points[random.permutation(len(points))[:_JUDGED_POINTS]]
    tree = Tree(judged, "average", _LINKED_POINTS, random)

    def merit(count: int) -> float:
        labels = settle(judged, tree.centres(count, _LEAST_SHARE))
        return float(silhouette(judged, labels) - 0.5 * count / np.sqrt(len(points)))

    return max((count for count in _NUMBERS if count <= most), key=merit, default=1)

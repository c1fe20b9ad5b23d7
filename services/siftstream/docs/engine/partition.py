"""The best of several ways to cut documents into a given number of clusters."""

import numpy as np

from siftstream.docs.engine.arrays import Array, sums_by_label
from siftstream.docs.engine.hierarchy import Tree
from siftstream.docs.engine.kmeans import k_means, settle
from siftstream.docs.engine.options import Link

LINKED_POINTS = 2000
# Of the mean cluster's size: the usual least size of a branch, and one for very unequal topics.
LEAST_SHARE, _RARE_SHARE = 0.25, 0.03
# Cuts through documents with no topics score less than this.
NO_STRUCTURE = 0.2
_TREES, _K_MEANS_STARTS = 4, 4
_WORTH_OF_DETAIL = 0.0125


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


def with_detail(score: float, labels: Array, documents: int, worth: float) -> float:
    """Add the entropy of the clusters' sizes to their silhouette, more so in a large collection.

    The silhouette alone favours a few vast clusters beside small, tight ones. Clusters that are
    only noise earn nothing for their number.
    """
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    entropy, earned = -(shares @ np.log(shares)), np.clip(score / NO_STRUCTURE - 1, 0, 1)
    return float(score + worth * earned * entropy * np.cbrt(documents))


def merit(points: Array, labels: Array) -> float:
    return with_detail(silhouette(points, labels), labels, len(points), _WORTH_OF_DETAIL)


def best_partition(
    points: Array, count: int, link: Link | None, random: np.random.Generator
) -> Array:
    """Average link finds clusters of unequal size, and k-means those that touch. Without a
    chosen link both are tried."""
    # One early merge can change a whole tree, so each tree leaves other points out.
    linked = min(LINKED_POINTS, max(10 * count, len(points) * 4 // 5))
    trees = [Tree(points, link or "average", linked, random) for _ in range(_TREES)]
    candidates = [settle(points, tree.centres(count, LEAST_SHARE)) for tree in trees]
    # Lloyd's iteration would let a rare topic eat into a diffuse one.
    candidates.append(trees[0].extend(points, trees[0].cut(count, _RARE_SHARE)))
    if link is None:
        candidates += [k_means(points, count, random) for _ in range(_K_MEANS_STARTS)]
    return max(candidates, key=lambda labels: merit(points, labels))

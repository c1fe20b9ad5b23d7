"""How many clusters a collection has, when the user does not say."""

import numpy as np

from siftstream.docs.engine.arrays import Array, sums_by_label
from siftstream.docs.engine.hierarchy import Tree
from siftstream.docs.engine.kmeans import centres_of, settle
from siftstream.docs.engine.partition import (
    LEAST_SHARE,
    LINKED_POINTS,
    NO_STRUCTURE,
    silhouette,
    with_detail,
)

_NUMBERS = np.array([*range(2, 31), *range(32, 41, 2), 45, 50, 56, 64, 72, 80])
_JUDGED_POINTS, _JUDGING_ROUNDS, _CHANCE_STEP = 5000, 10, 4
# In units of the silhouette.
_WORTH_OF_DETAIL, _COST_OF_LIKENESS, _ABOUT_AS_GOOD = 0.005, 0.3, 0.01
# Mean cosines: of a misfit to its cluster, and within a group of misfits.
_MISFIT, _TIGHT = 0.15, 0.7
_SMALLEST_ISLAND, _SMALLEST_ISLAND_SHARE = 5, 0.005


def number_of_clusters(
    points: Array, by_chance: Array | None, most: int, random: np.random.Generator
) -> int:
    """Topics nest, so several numbers are often about as good. This takes the middle of those.

    `by_chance` are the points of the same texts with their words dealt out at random. What their
    cuts score says nothing of topics, and is taken off.
    """
    numbers = _NUMBERS[: np.searchsorted(_NUMBERS, most, "right")]
    judged, cuts = _cuts(points, numbers, random)
    scores = [silhouette(judged, labels) for labels in cuts]
    if max(scores) < NO_STRUCTURE:
        return 1
    merits = np.array(
        [
            with_detail(score, labels, len(points), _WORTH_OF_DETAIL)
            - _COST_OF_LIKENESS * _likeness(judged, labels)
            for score, labels in zip(scores, cuts, strict=True)
        ]
    )
    if by_chance is not None:
        judged, cuts = _cuts(by_chance, numbers[::_CHANCE_STEP], random)
        chance = [silhouette(judged, labels) for labels in cuts]
        merits -= np.interp(numbers, numbers[::_CHANCE_STEP], chance)
    # Beyond ten, neighbouring numbers are nearly the same answer, and must not count twice.
    spans = np.minimum(1, 10 * np.diff(numbers, prepend=1) / numbers)
    weights = spans * np.exp((merits - merits.max()) / _ABOUT_AS_GOOD)
    middle = np.average(np.log(numbers), weights=weights)
    return int(numbers[np.abs(np.log(numbers) - middle).argmin()])


def _cuts(points: Array, numbers: Array, random: np.random.Generator) -> tuple[Array, list[Array]]:
    """A sample of the points, and its labels for each number of clusters."""
    judged = points[random.permutation(len(points))[:_JUDGED_POINTS]]
    tree = Tree(judged, "average", LINKED_POINTS, random)
    return judged, [settle(judged, tree.centres(n, LEAST_SHARE), _JUDGING_ROUNDS) for n in numbers]


def _likeness(points: Array, labels: Array) -> float:
    """The mean cosine between the two nearest clusters: high if a topic is split into stories."""
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    means = sums_by_label(points, labels, len(sizes)) / sizes[:, None]
    return float(max((means @ means.T)[np.triu_indices(len(sizes), 1)], default=1))


def with_islands(points: Array, labels: Array, random: np.random.Generator) -> Array:
    """Give a label of its own to each tight group that has nothing in common with its cluster.

    A topic that has only begun is too small to change the number of clusters by itself.
    """
    count = labels.max() + 1
    # Not scaled to length 1: the mean of a single cluster is nothing but rounding.
    means = sums_by_label(points, labels, count) / np.maximum(np.bincount(labels), 1)[:, None]
    misfits = np.flatnonzero(np.einsum("ij,ij->i", points, means[labels]) < _MISFIT)
    smallest = max(_SMALLEST_ISLAND, _SMALLEST_ISLAND_SHARE * len(points))
    if len(misfits) < smallest:
        return labels
    tree = Tree(points[misfits], "average", LINKED_POINTS, random)
    groups = tree.cut_at(1 - _TIGHT)
    sizes = np.bincount(groups)
    large = np.flatnonzero(sizes * len(misfits) >= smallest * len(groups))
    if not len(large):
        return labels
    cosines = points @ centres_of(tree.points, groups, len(sizes))[large].T
    return np.where(cosines.max(1) > _TIGHT, count + cosines.argmax(1), labels)

"""The two methods, from counts of terms to a label for each document."""

import numpy as np
from scipy import sparse

from siftstream.docs.engine.arrays import (
    Array,
    first_equal_rows,
    indicator,
    row_of_each_entry,
    unit_rows,
)
from siftstream.docs.engine.continuity import carried_partition
from siftstream.docs.engine.corpus import rarities, tf_idf
from siftstream.docs.engine.granularity import number_of_clusters, with_islands
from siftstream.docs.engine.hierarchy import Tree
from siftstream.docs.engine.history import History
from siftstream.docs.engine.options import Options
from siftstream.docs.engine.partition import best_partition
from siftstream.docs.engine.refinement import refine
from siftstream.docs.engine.sampler import ALPHA, Tokens
from siftstream.docs.engine.topics import TopicModels

# A collection whose mean TF-IDF cosine is higher says one thing.
_ALL_ALIKE = 0.6
# Texts with fewer terms than this, on average, form tight groups round any word they share.
_SHORT_TEXT_TERMS, _ENOUGH_TO_SHUFFLE = 16, 100
_PAPER_BURN_IN, _PAPER_AVERAGED = 50, 20
_PAPER_LINKED_POINTS = 5000


def label_documents(
    counts: sparse.csr_array, weights: sparse.csr_array, options: Options, past: History
) -> tuple[Array, Array]:
    """Labels from 0 with none unused, and the points that they were cut from. No row is empty."""
    twins = first_equal_rows(counts)
    distinct = len(np.unique(twins))
    count = options.clusters and min(options.clusters, distinct)
    if count == 1 or distinct < 2 or (count is None and _mean_cosine(weights) > _ALL_ALIKE):
        return np.zeros(len(twins), int), np.ones((len(twins), 1), np.float32)
    models = TopicModels(counts, weights, options)
    random = np.random.default_rng([options.seed, 2])
    if count is None:
        overview = models.space_for_any_number().points[twins]
        count = number_of_clusters(overview, _by_chance(counts, options), distinct, random)
    if options.method == "paper":
        points, labels = _paper(models, counts, twins, count, options, random)
        memberships = indicator(labels, count).toarray()
    else:
        space = models.space_for(max(count, 2))
        points = space.points[twins]
        labels = best_partition(points, count, options.link, random)
        carried = carried_partition(points, labels, past, options.clusters is not None)
        if carried is not None:
            labels, count = carried, 0
        elif options.clusters is None:
            labels = with_islands(overview, labels, random)
        memberships = refine(weights, space.shares, labels, max(count, labels.max() + 1))
    return _none_unused(memberships, twins, options.clusters is not None), points


def _by_chance(counts: sparse.csr_array, options: Options) -> Array | None:
    """The points of short texts, had their terms been dealt out at random."""
    if counts.nnz > _SHORT_TEXT_TERMS * counts.shape[0] or counts.shape[0] < _ENOUGH_TO_SHUFFLE:
        return None
    terms = np.random.default_rng([options.seed, 3]).permutation(counts.indices)
    dealt = sparse.csr_array((counts.data, (row_of_each_entry(counts), terms)), shape=counts.shape)
    return TopicModels(dealt, tf_idf(dealt, rarities(dealt)), options).space_for_any_number().points


def _paper(
    models: TopicModels,
    counts: sparse.csr_array,
    twins: Array,
    count: int,
    options: Options,
    random: np.random.Generator,
) -> tuple[Array, Array]:
    """One chain with a topic per cluster, and a plain cut through the tree of its mixtures."""
    chain = next(models.seeded_chains(Tokens(counts), count))
    chain.run(_PAPER_BURN_IN, options.uses_sugeno_step)
    points = unit_rows(chain.run(_PAPER_AVERAGED, options.uses_sugeno_step) + ALPHA)[twins]
    tree = Tree(points, options.link or "complete", _PAPER_LINKED_POINTS, random)
    return points, tree.extend(points, tree.cut(count))


def _mean_cosine(weights: sparse.csr_array) -> float:
    total, size = weights.sum(0), weights.shape[0]
    return float(total @ total - size) / int(size * (size - 1))


def _none_unused(memberships: Array, twins: Array, exact: bool) -> Array:
    """Equal documents get one label. If the number is to be exact, an empty cluster takes the
    document that is least sure of its own."""
    originals, copies = np.unique(twins, return_inverse=True)
    labels, sureness = memberships[originals].argmax(1), memberships[originals].max(1)
    for unused in np.setdiff1d(np.arange(memberships.shape[1]), labels) if exact else ():
        labels[np.where(np.bincount(labels)[labels] > 1, sureness, np.inf).argmin()] = unused
    return np.unique(labels, return_inverse=True)[1][copies]

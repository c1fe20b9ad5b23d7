"""Carries clusters from one run to the next, and adds those of topics that have just begun."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from siftstream.docs.engine.arrays import Array, first_equal_rows
from siftstream.docs.engine.emergence import SMALLEST_TOPIC, Scan, chance_of
from siftstream.docs.engine.history import History
from siftstream.docs.engine.kmeans import centres_of, settle
from siftstream.docs.engine.neighbours import nearest_neighbours
from siftstream.docs.engine.partition import merit

# In units of the silhouette.
_WORTH_OF_CONSTANCY = 0.04
_MOSTLY, _BY_CHANCE = 0.75, 1e-5


@dataclass(frozen=True)
class Emergence:
    labels: Array
    # The labels that were added, each with the run in which its topic began.
    emerged: dict[int, int]
    # The labels of topics that no earlier run had.
    new: set[int]


def carried_partition(points: Array, fresh: Array, past: History, exact: bool) -> Array | None:
    """The last run's clusters with the new points added, unless the fresh cut is clearly better."""
    known = ~past.unseen & ~past.in_emerged
    if 2 * known.sum() < len(known):
        return None
    earlier = np.unique(past.clusters[known], return_inverse=True)[1]
    if earlier.max() < 1 or (exact and earlier.max() != fresh.max()):
        return None
    centres = centres_of(points[known], earlier, earlier.max() + 1)
    if merit(points, settle(points, centres, 1)) + _WORTH_OF_CONSTANCY < merit(points, fresh):
        return None
    labels: Array = (points @ centres.T).argmax(1)
    labels[known] = earlier
    return labels


def with_emerging(
    weights: sparse.csr_array, labels: Array, past: History, exact: bool
) -> Emergence:
    """If the number of clusters is to be `exact`, none is added."""
    if past.unseen.all():
        return Emergence(labels, {}, set())
    originals, copies = np.unique(first_equal_rows(weights), return_inverse=True)
    labels, past, emerged = labels[originals], past[originals], {}
    heirs = _heirs(labels, past, list(past.emerged))
    new = set()
    for members, run, is_new in () if exact else _topics(weights[originals], labels, past):
        host = int(np.bincount(labels[members]).argmax())
        inside = np.count_nonzero(labels[members] == host)
        if host in heirs or host in emerged or 2 * inside < np.count_nonzero(labels == host):
            host = int(labels.max()) + 1
        elif not is_new:
            # The cut has found it by itself, so it is a cluster like any other from now on.
            continue
        labels[members], emerged[host] = host, run
        new |= {host} if is_new else set()
    new |= _mostly_unseen(labels, past) - _heirs(labels, past, [])
    used, labels = np.unique(labels, return_inverse=True)
    ranks = {label: rank for rank, label in enumerate(used.tolist())}
    return Emergence(
        labels[copies],
        {ranks[label]: run for label, run in emerged.items() if label in ranks},
        {ranks[label] for label in new if label in ranks},
    )


def _topics(
    weights: sparse.csr_array, labels: Array, past: History
) -> list[tuple[Array, int, bool]]:
    """The members of each, the run in which it began, and whether this run is the first to see."""
    scan, topics = Scan(weights, labels), []
    for cluster, run in past.emerged.items():
        members = np.flatnonzero(past.clusters == cluster)
        members = scan.continued(members, past.arrivals >= run, past.unseen)
        topics += [(members, run, False)] if len(members) else []
    # The longest reach first, so that a topic is found whole.
    runs = [run for run, _ in past.recent_runs()][::-1] if past.unseen.any() else []
    if runs:
        neighbours = nearest_neighbours(weights, past.arrivals >= runs[0])
    for run in runs:
        found = scan.new_topics(neighbours, past.arrivals >= run)
        topics += [(each, run, True) for each in found if not _is_known(each, past)]
    return topics


def _is_known(members: Array, past: History) -> bool:
    """Whether they are most of a cluster that the last run had."""
    clusters, counts = np.unique(past.clusters[members], return_counts=True)
    pairs = zip(clusters, counts, strict=True)
    return any(c >= 0 and 2 * count > np.count_nonzero(past.clusters == c) for c, count in pairs)


def _heirs(labels: Array, past: History, ignored: list[int]) -> set[int]:
    """The labels that hold more of an earlier cluster than any other does."""
    earlier = np.setdiff1d(past.clusters[~past.unseen], ignored)
    return {int(np.bincount(labels[past.clusters == cluster]).argmax()) for cluster in earlier}


def _mostly_unseen(labels: Array, past: History) -> set[int]:
    sizes, unseen = np.bincount(labels), np.bincount(labels, past.unseen).astype(int)
    unusual = chance_of(unseen, sizes, past.unseen.mean()) < _BY_CHANCE
    large = unseen >= np.maximum(_MOSTLY * sizes, SMALLEST_TOPIC)
    return set(np.flatnonzero(unusual & large).tolist())

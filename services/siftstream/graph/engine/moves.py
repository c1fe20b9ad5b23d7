"""The kernels of multi-level refinement. At each level a node stands for a block of real ones."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from siftstream.graph.engine.network import Floats, Labels, Network
from siftstream.kernels import kernel
from siftstream.kernels.intrinsics import prefetch

# The columns of a table of totals, which has a row for each node or cluster.
INNER, VOLUME, SIZE = range(3)
_LEAST_GAIN = 1e-7
# For each node on average; rounding errors could otherwise keep two nodes moving for ever.
_MOST_VISITS = 100
# A cluster's evidence is costly to work out, so none is tried that a node is barely tied to.
_LEAST_OF_STRONGEST_TIE = 0.25


class Goal(NamedTuple):
    """What moves raise: modularity, or with `planted` the evidence for a planted partition."""

    planted: bool
    # Modularity's resolution, or the rate of edges between clusters relative to chance.
    rate: float
    volume: float


@kernel(error_model="numpy")
def crowding(inner: float, expected: float, size: float) -> float:
    """What a dense cluster's edges say beyond their count, since no pair is joined twice.

    It is the binomial log-likelihood ratio less the Poisson one, and near 0 if edges are sparse.
    """
    pairs = size * (size - 1) / 2
    joined = min(inner, pairs)
    if joined <= expected:
        return 0.0
    apart = pairs - joined
    return joined - expected + (apart * math.log(apart / (pairs - expected)) if apart else 0)


@kernel(error_model="numpy")
def _worth(inner: float, volume: float, size: float, goal: Goal) -> float:
    """A cluster's term in the goal. `quality.evidence` explains the planted partition's."""
    by_chance = volume * volume / (2 * goal.volume)
    expected = goal.rate * by_chance
    if not goal.planted:
        return inner - expected
    if size < 0.5:
        return 0.0
    # Stirling's form of log (size - 1)!
    worth = (size - 0.5) * math.log(size) - size + 1 - 0.5 * math.log(1 + inner)
    if inner > expected > 0:
        worth += inner * math.log(inner / expected) - inner + expected
    return worth + crowding(inner, by_chance, size)


@kernel(error_model="numpy")
def move_nodes(
    network: Network,
    totals: Floats,
    labels: Labels,
    clusters: Floats,
    queue: NDArray[np.intp],
    goal: Goal,
) -> None:
    """Move nodes to better clusters, or new ones, until none gains. `clusters` has spare rows."""
    starts, neighbours, weights = network
    size = len(labels)
    worths, links = np.zeros(len(clusters)), np.zeros(len(clusters))
    unused, nearby = np.empty(len(clusters), np.int32), np.empty(len(clusters) + 1, np.uint32)
    unused_count = 0
    for row in range(len(clusters)):
        members = clusters[row, SIZE]
        worths[row] = _worth(clusters[row, INNER], clusters[row, VOLUME], members, goal)
        if not members:
            unused[unused_count] = row
            unused_count += 1
    resting = np.zeros(size, np.uint8)
    head, tail = 0, size
    while head < min(tail, _MOST_VISITS * size):
        node = queue[head % size]
        head += 1
        upcoming = starts[queue[(head + 3) % size]]
        prefetch(neighbours, upcoming)
        prefetch(weights, upcoming)
        resting[node] = 1
        nearby[0], nearby_count, strongest = unused[unused_count - 1], 1, 0.0
        # Unsigned indices spare Numba's test for negative ones.
        entries = range(np.uint32(starts[node]), np.uint32(starts[node + 1]))
        for entry in entries:
            cluster = np.uint32(labels[np.uint32(neighbours[entry])])
            prefetch(clusters, 3 * int(cluster))
            nearby[nearby_count] = cluster
            nearby_count += links[cluster] == 0
            links[cluster] += weights[entry]
            strongest = max(strongest, links[cluster])
        inner, volume, members = totals[node, INNER], totals[node, VOLUME], totals[node, SIZE]
        own = np.uint32(labels[node])
        lost = inner + links[own]
        left = _worth(
            clusters[own, INNER] - lost,
            clusters[own, VOLUME] - volume,
            clusters[own, SIZE] - members,
            goal,
        )
        best, best_gain, best_won = own, worths[own] - left + _LEAST_GAIN, 0.0
        alone = _worth(inner, volume, members, goal)
        for place in range(nearby_count):
            cluster = nearby[place]
            tie, links[cluster] = links[cluster], 0
            if not goal.planted:
                gain = alone + tie - goal.rate / goal.volume * volume * clusters[cluster, VOLUME]
            elif not tie:
                gain = alone
            elif tie >= _LEAST_OF_STRONGEST_TIE * strongest and cluster != own:
                gain = -worths[cluster] + _worth(
                    clusters[cluster, INNER] + inner + tie,
                    clusters[cluster, VOLUME] + volume,
                    clusters[cluster, SIZE] + members,
                    goal,
                )
            else:
                continue
            if gain > best_gain and cluster != own:
                best, best_gain, best_won = cluster, gain, inner + tie
        if best == own:
            continue
        unused_count -= clusters[best, SIZE] == 0
        for column, taken, given in (
            (INNER, lost, best_won),
            (VOLUME, volume, volume),
            (SIZE, members, members),
        ):
            clusters[own, column] -= taken
            clusters[best, column] += given
        labels[node], worths[own], worths[best] = best, left, worths[best] + best_gain
        if clusters[own, SIZE] == 0:
            unused[unused_count] = own
            unused_count += 1
        for entry in entries:
            other = np.uint32(neighbours[entry])
            if resting[other] and labels[other] != best:
                queue[tail % size], resting[other] = other, 0
                tail += 1


@kernel
def gather_blocks(
    network: Network,
    volumes: Floats,
    labels: Labels,
    order: NDArray[np.intp],
    resolutions: Floats,
    blocks: Labels,
) -> None:
    """Join nodes, each its own block at first, into connected blocks within their clusters."""
    starts, neighbours, weights = network
    links, nearby = np.zeros(len(labels)), np.empty(len(labels), np.int32)
    joined = np.zeros(len(labels), np.int32)
    for node in order:
        if joined[node]:
            continue
        nearby_count = 0
        for entry in range(starts[node], starts[node + 1]):
            if labels[neighbours[entry]] == labels[node]:
                block = blocks[neighbours[entry]]
                if links[block] == 0:
                    nearby[nearby_count] = block
                    nearby_count += 1
                links[block] += weights[entry]
        best_gain, price = 0.0, resolutions[labels[node]] * volumes[node]
        for place in range(nearby_count):
            block = nearby[place]
            gain, links[block] = links[block] - price * volumes[block], 0
            if gain > best_gain:
                blocks[node], best_gain = block, gain
        if blocks[node] != node:
            volumes[blocks[node]] += volumes[node]
            joined[node] = joined[blocks[node]] = 1


@kernel
def add_up(network: Network, totals: Floats, labels: Labels, rows: int) -> Floats:
    """The totals of each cluster."""
    starts, neighbours, weights = network
    clusters = np.zeros((rows, 3))
    for node, label in enumerate(labels):
        inner = 0.0
        for entry in range(np.uint32(starts[node]), np.uint32(starts[node + 1])):
            inner += weights[entry] * (labels[np.uint32(neighbours[entry])] == label)
        clusters[label, INNER] += inner / 2
        for column in range(3):
            clusters[label, column] += totals[node, column]
    return clusters


@kernel
def contract(
    network: Network, totals: Floats, labels: Labels, order: NDArray[np.intp], count: int
) -> tuple[Network, Floats]:
    """The network of the clusters, and their totals. `order` lists the nodes by cluster."""
    starts, places = np.zeros(count + 1, np.int32), np.zeros(count, np.int32)
    neighbours = np.empty(len(network.neighbours), np.int32)
    weights = np.zeros(len(network.neighbours))
    clusters, used = np.zeros((count, 3)), 0
    for place, node in enumerate(order):
        own, upcoming = labels[node], network.starts[order[min(place + 4, len(order) - 1)]]
        prefetch(network.neighbours, upcoming)
        prefetch(network.weights, upcoming)
        inner = 0.0
        for entry in range(np.uint32(network.starts[node]), np.uint32(network.starts[node + 1])):
            other = np.uint32(labels[np.uint32(network.neighbours[entry])])
            if other == own:
                inner += network.weights[entry]
            else:
                # A place counts from 1, and one at or before this row's start is an earlier row's.
                if places[other] <= starts[own]:
                    neighbours[used] = other
                    places[other] = used = used + 1
                weights[places[other] - 1] += network.weights[entry]
        starts[own + 1] = used
        clusters[own, INNER] += inner / 2
        for column in range(3):
            clusters[own, column] += totals[node, column]
    return Network(starts, neighbours[:used], weights[:used]), clusters

"""Graphs with planted communities, after Lancichinetti, Fortunato and Radicchi (2008).

Degrees and community sizes follow power laws, and `mixing` of each node's edges lead outside its
community. Edges are paired as in the configuration model, and loops and repeats are dropped.
"""

import numpy as np


def lfr(nodes, *, mixing=0.3, degrees=(11, 100), sizes=(50, 1000), seed=0):
    """The edges, as rows of two node numbers, and each node's community."""
    random = np.random.default_rng(seed)
    wanted = _power_law(random, 2.5, *degrees, nodes)
    drawn = _power_law(random, 1.5, *sizes, nodes)
    communities = np.repeat(np.arange(nodes), drawn)[:nodes]
    random.shuffle(communities)
    inside = np.minimum(random.binomial(wanted, 1 - mixing), drawn[communities] - 1)
    inner = random.permutation(np.repeat(np.arange(nodes), inside))
    inner = inner[np.argsort(communities[inner], kind="stable")]
    outer = random.permutation(np.repeat(np.arange(nodes), wanted - inside))
    edges = np.concatenate([ends[: len(ends) // 2 * 2].reshape(-1, 2) for ends in (inner, outer)])
    return simple(edges), communities


def even_groups(nodes, groups, mixing, seed=0):
    """Without hubs: ten edges for each node, of which `mixing` lead to any node at all."""
    random, communities = np.random.default_rng(seed), np.arange(nodes) % groups
    sources, targets = random.integers(nodes, size=(2, 10 * nodes))
    inside = targets - communities[targets] + communities[sources]
    targets = np.where(random.random(len(sources)) < mixing, targets, inside)
    return simple(np.column_stack([sources, targets])), communities


def rewired(edges, share, seed=0):
    """With this share of the edges replaced by edges between random nodes."""
    random, changed = np.random.default_rng(seed), edges.copy()
    chosen = random.choice(len(edges), int(share * len(edges)), replace=False)
    changed[chosen] = random.integers(edges.max() + 1, size=(len(chosen), 2))
    return simple(changed)


def simple(edges):
    edges = np.sort(edges[edges[:, 0] != edges[:, 1]])
    return np.column_stack(np.divmod(np.unique(edges[:, 0] * 2**32 + edges[:, 1]), 2**32))


def _power_law(random, exponent, low, high, count):
    values = np.arange(low, high + 1)
    odds = values**-exponent
    return random.choice(values, count, p=odds / odds.sum())

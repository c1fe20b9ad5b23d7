"""Spam rings: the graph of senders and what they advertise, without what everybody uses."""

import statistics
from collections.abc import Iterable

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import DisjointSet

from siftstream.graph.engine.graph import Graph
from siftstream.graph.engine.kinds import LINK, NUMBER, SENDER
from siftstream.graph.engine.network import Network
from siftstream.verdicts.indicators import number_keys

# A common link joins at least this many groups, and has this many times the usual one's senders.
_COMMON_GROUPS = 3
_COMMON_REACH = 2.5
_LISTED = 10


def ring_graph(graph: Graph) -> tuple[Graph, list[str]]:
    """The graph to cluster, and the common links, which are left in it with no edges."""
    common = _common_links(graph)
    kept = np.ones(len(graph.names))
    kept[common] = 0
    mask = sparse.diags_array(kept)
    matrix = (mask @ graph.network.matrix() @ mask).maximum(_callers(graph)).tocsr()
    matrix.sort_indices()
    return Graph(graph.names, Network.of(matrix)), [graph.names[node] for node in common[::-1]]


def describe_ring(members: Iterable[str]) -> dict[str, object]:
    """How many senders, links and numbers a ring has, and the first few of each."""
    names = list(members)
    description: dict[str, object] = {}
    for field, kind in (("sender", SENDER), ("link", LINK), ("number", NUMBER)):
        found = [name.removeprefix(kind) for name in names if name.startswith(kind)]
        description |= {f"{field}_count": len(found), f"{field}s": found[:_LISTED]}
    return description


def _callers(graph: Graph) -> sparse.csr_array:
    """Edges from each call-back number to itself as a sender, and to its national spelling."""
    places = {name: place for place, name in enumerate(graph.names)}
    numbers = {
        name.removeprefix(NUMBER): n for name, n in places.items() if name.startswith(NUMBER)
    }
    pairs = [(n, places[SENDER + name]) for name, n in numbers.items() if SENDER + name in places]
    keys = dict(zip(numbers, number_keys(list(numbers)).tolist(), strict=True))
    national = {key: numbers[name] for name, key in keys.items() if not name.startswith("+")}
    pairs += [
        (numbers[name], national[key])
        for name, key in keys.items()
        if national.get(key, numbers[name]) != numbers[name]
    ]
    ends = np.array(pairs, np.int32).reshape(-1, 2).T
    one_way = sparse.csr_array((np.ones(len(pairs)), tuple(ends)), (len(places),) * 2)
    return one_way + one_way.T


def _common_links(graph: Graph) -> list[int]:
    """Shorteners that no list knows, and the sites of brands that many rings imitate.

    Senders are grouped by what they advertise, rarest first. A link is common if it would join
    several groups that stand without it, and reaches far beyond what holds each together.
    """
    starts, neighbours, _ = graph.network
    groups, common = DisjointSet(range(len(graph.names))), []
    # For each group of two or more senders: the most senders that one of its ties has.
    reach: dict[int, int] = {}
    for node in np.argsort(np.diff(starts), kind="stable").tolist():
        name, senders = graph.names[node], neighbours[starts[node] : starts[node + 1]].tolist()
        if name.startswith(SENDER) or len(senders) < 2:
            continue
        standing = [reach[root] for root in {groups[s] for s in senders} if root in reach]
        if (
            name.startswith(LINK)
            and len(standing) >= _COMMON_GROUPS
            and len(senders) >= _COMMON_REACH * statistics.median(standing)
        ):
            common.append(node)
            continue
        for sender in senders:
            groups.merge(node, sender)
        reach[groups[node]] = len(senders)
    return common

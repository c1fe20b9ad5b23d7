"""From a graph to its clustering."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from siftstream.collections.identities import stable_ids
from siftstream.graph.engine import layout, modularity
from siftstream.graph.engine.clustering import Clustering
from siftstream.graph.engine.communities import find_communities, refine_alone
from siftstream.graph.engine.davies_bouldin import davies_bouldin
from siftstream.graph.engine.graph import Graph
from siftstream.graph.engine.network import Labels, Network, by_size, compact
from siftstream.graph.engine.options import Options
from siftstream.graph.engine.paper import cluster_flat
from siftstream.graph.engine.quality import Partition, node_totals
from siftstream.graph.engine.refinement import SMALL_EDGES, Refiner
from siftstream.graph.engine.start import Start, dimensions_of
from siftstream.records.frames import is_frame

_LEAST_NODES_TO_SPLIT = 6
# Without evidence a component stays whole, unless it is most of the graph and splits this well.
_LEAST_MODULARITY = 0.1
# A larger one needs less: a full matrix of similarities has little modularity, however plain.
_FEW_NODES, _LEAST_MODULARITY_OF_MANY = 100, 0.01
# A large component is searched afresh once this share of its edges has changed.
_MOST_DRIFT = 0.1
_TOUCH_UP_SWEEPS = 4
# A search has a fixed cost, which thousands of small components would multiply.
_SEARCHED_COMPONENTS, _BRIEF_SWEEPS = 16, 20


def cluster(
    graph: Graph | Iterable[Sequence[Any]], *, previous: Clustering | None = None, **options: Any
) -> Clustering:
    """Find the communities of a `Graph`, a NetworkX graph, or a list or a frame of edges.

    `options` are those of `Options`. With `previous`, start from that result's layout and keep
    the ids of clusters that live on.

    >>> triangles = ["ab", "bc", "ca", "cd", "de", "ef", "fd"]
    >>> cluster(map(tuple, triangles)).assignments()
    {'a': 0, 'b': 0, 'c': 0, 'd': 1, 'e': 1, 'f': 1}
    """
    chosen = Options(**options)
    if is_frame(graph):
        graph = Graph.from_frame(graph)
    elif not isinstance(graph, Graph):
        given: Any = graph
        is_networkx = hasattr(given, "nodes")
        graph = Graph.from_edges(*((given.edges(data="weight"), given) if is_networkx else [given]))
    return run(graph, chosen, previous)


def run(
    graph: Graph, options: Options, previous: Clustering | None, cautious: bool = False
) -> Clustering:
    """With `cautious`, no component is split without evidence."""
    random = np.random.default_rng(options.seed)
    network, flat = graph.network.normalised(), options.method == "paper"
    dimensions = dimensions_of(options)
    start = Start.of(graph, previous, options, random)
    components = by_size(network.components())
    if flat:
        labels = cluster_flat(network, start.points, dimensions, options, random)
    else:
        labels = _split_components(network, components, start, options, random, cautious)
        if options.objective == "modularity" and network.edges:
            refiner = Refiner(network, random)
            labels = modularity.maximise(refiner, labels, options.resolution, start.labels)
        labels = network.components(labels)
        if options.objective == "evidence":
            labels = _adopt_strays(network, labels)
    labels, points = by_size(labels), start.points[:, :dimensions]
    judged = np.arange(network.size) if flat else np.flatnonzero(components == 0)
    is_split = len(np.unique(labels[judged])) > 1
    ids, next_id = _lasting_ids(graph, labels, previous)
    whole = Partition.of(network, node_totals(network), labels)
    return Clustering(
        graph,
        ids,
        points,
        start.drift,
        modularity=whole.modularity(),
        davies_bouldin=davies_bouldin(points[judged], compact(labels[judged]))
        if is_split
        else None,
        significant=_is_significant(network, components, whole),
        components=int(components.max(initial=-1)) + 1,
        next_id=next_id,
        objective=options.objective,
    )


def _split_components(
    network: Network,
    components: Labels,
    start: Start,
    options: Options,
    random: np.random.Generator,
    cautious: bool,
) -> Labels:
    """Also moves `start.points`, and clears `start.drift` where it searched."""
    labels, used, weight = components.copy(), network.size, network.weights.sum()
    for rank, (nodes, part) in enumerate(network.parts(components, _LEAST_NODES_TO_SPLIT)):
        is_main = not cautious and part.edges > network.edges / 2
        if part.edges < part.size and not is_main:
            # A tree, such as the senders of one link, has no denser parts to find.
            continue
        share = part.weights.sum() / weight
        part, points = part.normalised(), start.points[nodes]
        earlier = None if start.labels is None else by_size(start.labels[nodes])
        refiner = Refiner(part, random)
        is_large = part.edges > SMALL_EDGES
        is_unchanged = not start.change[nodes].any()
        if earlier is not None and is_unchanged:
            found = refiner.partition(earlier)
        elif earlier is not None and is_large and start.drift[nodes].mean() < _MOST_DRIFT:
            layout.relax(part, points, _TOUCH_UP_SWEEPS, random, first_step=4 * layout.LAST_STEP)
            drifts = np.bincount(earlier, start.drift[nodes]) / np.bincount(earlier)
            settled = (drifts < _MOST_DRIFT / 2)[earlier]
            found = refiner.raise_evidence(refiner.partition(earlier), settled)
        elif rank >= _SEARCHED_COMPONENTS and not is_large and not is_main:
            layout.relax(part, points, _BRIEF_SWEEPS, random)
            found = refine_alone(refiner, earlier)
        else:
            found = find_communities(refiner, points, options.optimiser, random, earlier)
            start.drift[nodes] = 0
        if options.objective == "evidence" and not cautious and not is_unchanged:
            found = modularity.reconsider(refiner, found, earlier, share, is_main)
        start.points[nodes] = points
        least = _LEAST_MODULARITY if part.size < _FEW_NODES else _LEAST_MODULARITY_OF_MANY
        if found.evidence > 0 or (is_main and found.modularity() >= least):
            labels[nodes] = used + found.labels
            used += found.count
    return compact(labels)


def _adopt_strays(network: Network, labels: Labels) -> Labels:
    """A node that has edges but is alone joins its strongest tie.

    A dense cluster has more evidence without its leaves, but one node is no community.
    """
    is_alone = np.bincount(labels) == 1
    for node in np.flatnonzero(is_alone[labels] & (np.diff(network.starts) > 0)):
        if is_alone[labels[node]]:
            ties = slice(network.starts[node], network.starts[node + 1])
            labels[node] = labels[network.neighbours[ties][network.weights[ties].argmax()]]
            is_alone[labels[node]] = False
    return labels


def _is_significant(network: Network, components: Labels, whole: Partition) -> bool:
    for nodes, part in network.parts(components, _LEAST_NODES_TO_SPLIT):
        if part is not network:
            part = part.normalised()
            return Partition.of(part, node_totals(part), compact(whole.labels[nodes])).evidence > 0
        return whole.evidence > 0
    return False


def _lasting_ids(graph: Graph, labels: Labels, previous: Clustering | None) -> tuple[Labels, int]:
    if previous is None:
        return labels, int(labels.max(initial=-1)) + 1
    earlier = list(map(previous.assignments().get, graph.names))
    ids = stable_ids(labels.tolist(), earlier, previous.next_id)
    lasting = np.array([ids[label] for label in range(len(ids))], np.int32)
    return lasting[labels], max(previous.next_id, int(lasting.max(initial=-1)) + 1)

import itertools

import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from siftstream.errors import UserError
from siftstream.graph import Graph, cluster
from siftstream.graph.engine import storage
from siftstream.graph.engine.davies_bouldin import Objective, davies_bouldin

EDGES = st.lists(
    st.tuples(
        st.integers(0, 25), st.integers(0, 25), st.sampled_from([None, 0, 1e-9, 1, 2.5, 1e6])
    ),
    max_size=80,
)


def planted(groups, size, inside, outside, seed=0):
    return list(networkx.planted_partition_graph(groups, size, inside, outside, seed=seed).edges)


def groups_of(result):
    groups = {}
    for node, label in result.assignments().items():
        groups.setdefault(label, set()).add(node)
    return {frozenset(group) for group in groups.values()}


def blocks(groups, size):
    return {frozenset(map(str, range(g * size, (g + 1) * size))) for g in range(groups)}


@pytest.mark.parametrize("optimiser", ["bat", "pso", "aco", "de"])
@pytest.mark.parametrize("method", ["default", "paper"])
def test_planted_groups_and_their_number_are_found(method, optimiser):
    result = cluster(planted(4, 30, 0.5, 0.01), method=method, optimiser=optimiser)
    assert groups_of(result) == blocks(4, 30)
    assert result.significant and result.davies_bouldin < 0.5


def test_each_of_many_small_components_is_split():
    edges = [(a + 30 * n, b + 30 * n) for n in range(40) for a, b in planted(2, 15, 0.8, 0.03, n)]
    assert groups_of(cluster(edges)) == blocks(80, 15)


def test_small_communities_of_a_large_graph_are_not_merged():
    edges = networkx.ring_of_cliques(400, 7).edges
    assert groups_of(cluster(edges)) == blocks(400, 7)
    assert len(groups_of(cluster(edges, objective="modularity"))) < 200
    assert groups_of(cluster(edges, objective="modularity", resolution=50)) == blocks(400, 7)


def test_a_large_graph_is_laid_out_by_blocks_and_repeats_under_a_seed():
    edges = planted(60, 50, 0.5, 0.002)
    result = cluster(edges)
    assert groups_of(result) == blocks(60, 50) and result.davies_bouldin < 1
    assert (cluster(edges[::-1]).layout == result.layout).all()


@pytest.mark.parametrize("distance", [3.5, 50], ids=["touching", "apart"])
def test_groups_in_a_nearest_neighbour_graph_stay_whole(distance):
    points = np.random.default_rng(0).normal(size=(600, 8))
    points[np.arange(600), np.arange(600) // 100] += distance
    nearest = KDTree(points).query(points, 11)[1]
    edges = [(row[0], other) for row in nearest for other in row[1:]]
    result = cluster(edges)
    assert len(groups_of(result)) == 6
    assert all(any(len(g & block) >= 90 for g in groups_of(result)) for block in blocks(6, 100))
    assert (cluster(edges[5:], previous=result).labels == result.labels).mean() > 0.98


def test_faint_evidence_gives_way_to_modularity_but_for_two_plain_halves():
    edges = planted(7, 14, 0.25, 0.015)
    assert cluster(edges).modularity > 0.98 * cluster(edges, objective="modularity").modularity
    assert len(groups_of(cluster(networkx.karate_club_graph().edges))) == 2


def test_a_full_matrix_of_similarities_is_split_however_low_its_contrast():
    pairs = itertools.combinations(range(120), 2)
    result = cluster((i, j, 0.9 if i // 40 == j // 40 else 0.75) for i, j in pairs)
    assert groups_of(result) == blocks(3, 40)


def test_weights_decide_whatever_their_unit():
    for unit in (1e-20, 1, 1e20):
        pairs = itertools.combinations(range(30), 2)
        edges = [(i, j, unit * (10 if i // 10 == j // 10 else 1)) for i, j in pairs]
        assert groups_of(cluster(edges)) == blocks(3, 10)


def test_modularity_reaches_the_karate_club_s_known_optimum():
    result = cluster(networkx.karate_club_graph().edges, objective="modularity")
    assert result.modularity == pytest.approx(0.41979, abs=1e-5)


def test_a_random_graph_is_not_called_significant():
    assert not cluster(networkx.gnm_random_graph(500, 3000, seed=1).edges).significant


@pytest.mark.parametrize("shape", [networkx.complete_graph, networkx.star_graph])
@pytest.mark.parametrize("options", [{}, {"objective": "modularity"}, {"method": "paper"}])
def test_a_graph_without_parts_stays_whole(shape, options):
    result = cluster(shape(40).edges, **options)
    assert (len(groups_of(result)), result.davies_bouldin) == (1, None)


def test_the_paper_s_method_keeps_every_cluster_above_five_percent():
    tails = [(n, n + 1) for start in (200, 210) for n in range(start, start + 4)]
    edges = [*networkx.gnm_random_graph(200, 1500, seed=0).edges, *tails, (0, 200), (1, 210)]
    for dimensions in (2, 3):
        result = cluster(edges, method="paper", clusters=3, dimensions=dimensions)
        sizes = np.bincount(result.labels)
        assert len(sizes) == 3 and sizes.min() >= 0.05 * sizes.sum()
        assert result.layout.shape == (210, dimensions)


def test_the_index_by_hand_and_its_guard():
    points = np.array([[0, 0], [2, 0], [10, 0], [14, 0], [99, 0]], np.float32)
    assert davies_bouldin(points[:4], np.array([0, 0, 1, 1], np.int32)) == pytest.approx(3 / 11)
    outlier, even = np.array([[[5, 0], [99, 0]], [[1, 0], [20, 0]]], float)
    assert Objective(points, 1)(np.array([outlier, even])).argmin() == 0
    assert Objective(points, 2)(np.array([outlier, even])).argmin() == 1


@given(EDGES, st.sampled_from(["evidence", "modularity"]))
def test_clusters_are_connected_cover_every_node_and_ignore_order(edges, objective):
    result = cluster(edges, objective=objective)
    assert result.assignments().keys() == {str(node) for edge in edges for node in edge[:2]}
    reference = networkx.Graph()
    reference.add_nodes_from(result.graph.names)
    reference.add_weighted_edges_from(result.graph.edges())
    assert all(networkx.is_connected(reference.subgraph(group)) for group in groups_of(result))
    if objective == "evidence":
        alone = {node for group in groups_of(result) if len(group) == 1 for node in group}
        assert alone == set(networkx.isolates(reference))
    if reference.edges:
        expected = networkx.community.modularity(reference, groups_of(result))
        assert result.modularity == pytest.approx(expected, abs=1e-6)
    whole = [edge for edge in edges if edge[2] != 1e-9]
    assert cluster(whole[::-1]).assignments() == cluster(whole).assignments()


@given(EDGES, EDGES, st.sampled_from([{}, {"objective": "modularity"}]))
def test_any_result_can_be_stored_and_started_from(before, after, options):
    first = cluster(before, **options)
    restored = storage.load(storage.dump(first))
    assert restored.summary() == first.summary()
    second = cluster(before[: len(before) // 2] + after, previous=restored, **options)
    assert np.isfinite(second.layout).all()
    assert all(label in first.labels or label >= first.next_id for label in second.labels)


def test_an_unchanged_graph_keeps_its_clusters():
    edges = list(networkx.gnm_random_graph(300, 600, seed=0).edges)
    first = cluster(edges)
    assert cluster(edges, previous=first, seed=1).assignments() == first.assignments()


def test_another_objective_takes_effect_on_an_unchanged_graph():
    edges = networkx.karate_club_graph().edges
    first = cluster(edges, objective="modularity")
    assert (
        groups_of(cluster(edges, previous=first)) == groups_of(cluster(edges)) != groups_of(first)
    )


def test_a_large_graph_follows_small_and_large_changes():
    edges = planted(20, 100, 0.25, 0.001)
    first = cluster(edges)
    kept = [edge for place, edge in enumerate(edges) if place % 100]
    newcomers = [(f"new{i}", f"new{j}") for i, j in itertools.combinations(range(12), 2)]
    second = cluster([*kept, *newcomers, ("new0", 0)], previous=first)
    assert second.drift.any(), "a small change needs no full search"
    assert second.assignments() == first.assignments() | {f"new{n}": 20 for n in range(12)}
    assert groups_of(cluster(planted(16, 125, 0.25, 0.001, 1), previous=second)) == blocks(16, 125)


def test_a_networkx_graph_is_taken_with_its_weights_and_lone_nodes():
    source = networkx.Graph([("a", "b", {"weight": 3}), ("b", "c", {})])
    source.add_node("lone")
    graph = cluster(source).graph
    assert (graph.names[-1], list(graph.edges())) == ("lone", [("a", "b", 3), ("b", "c", 1)])


def test_repeats_loops_and_lone_nodes():
    graph = Graph.from_edges([(1, 2), (2, 1), (1, 2), (3, 3), (2, 10, 0)], nodes=["lone"])
    assert (graph.names, list(graph.edges())) == (["1", "2", "3", "10", "lone"], [("1", "2", 1)])
    assert cluster(graph).labels.tolist() == [0, 0, 1, 2, 3]


@pytest.mark.parametrize(
    ("edges", "options", "cause"),
    [
        ([(1, 2, -1)], {}, "negative"),
        ([(1, 2, float("nan"))], {}, "not a number"),
        ([(1,)], {}, "edge 1 is not"),
        ([(1, 2)], {"method": "paper", "clusters": 4}, "too few"),
        ([(1, 2)], {"clusters": 2}, "paper's method"),
        ([(1, 2)], {"objective": "best"}, "one of evidence"),
    ],
)
def test_mistakes_are_named(edges, options, cause):
    with pytest.raises(UserError, match=cause):
        cluster(edges, **options)


def test_a_graph_of_three_nearest_neighbours_is_not_cut_finer_than_modularity_cuts_it():
    random = np.random.default_rng(5)
    points = random.normal(size=(1200, 4)) + 4 * random.normal(size=(8, 4)).repeat(150, axis=0)
    nearest = np.linalg.norm(points[:, None] - points, axis=2).argsort()[:, 1:4]
    edges = [(node, other) for node, others in enumerate(nearest.tolist()) for other in others]
    assert cluster(edges).modularity > cluster(edges, objective="modularity").modularity - 0.01

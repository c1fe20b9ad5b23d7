"""Agreement with known classes, modularity, and the paper's Davies-Bouldin figures."""

import html
import warnings

import igraph
import numpy as np
from sklearn.metrics import normalized_mutual_info_score

from benchmarks.graph.lfr import lfr
from benchmarks.graph.peer import leiden
from benchmarks.report import data_file, table
from siftstream.graph import Graph, cluster, read_graph

SEEDS = range(5)
# Each graph's file, and the attribute or the file that holds its classes.
HEADLINE = {
    "karate": ("karate.gml", "gt"),
    "dolphins": ("dolphins.gml", "gt"),
    "football": ("football.gml", "value"),
    "polbooks": ("polbooks.gml", "value"),
    "polblogs": ("polblogs.gml", "value"),
    "email-Eu-core": ("email-Eu-core.txt", "email-Eu-core-department-labels.txt"),
    "cora": ("cora.gml", "gt"),
}
LARGER = {"cora_full": ("cora_full.edges", "cora_full.labels"), "as": ("as.edges", "as.labels")}
# The paper's number of clusters, and its index.
PAPER = {
    "facebook_ego_686.edges": (4, 0.727),
    "yeast.gexf": (4, 0.693),
    "CA-GrQc.txt": (6, 0.748),
    "oregon2_010331.txt": (3, 0.581),
}


def communities(data):
    rows = []
    unlabelled = {file.partition(".")[0]: (file, None) for file in PAPER}
    for name, (file, classes) in (HEADLINE | LARGER | unlabelled).items():
        # Nodes without edges are left out: no method can place them.
        graph = Graph.from_edges(read_graph(data_file(data, "graph", file)).edges())
        peers = [leiden(graph, seed) for seed in SEEDS]
        row = {"graph": name, "nodes": len(graph.names), "edges": graph.network.edges}
        if classes:
            known = _classes(data, file, classes)
            gold = [known[node] for node in graph.names]
            row["NMI"] = _nmi(gold, [cluster(graph, seed=seed).labels for seed in SEEDS])
            row["Leiden's NMI"] = _nmi(gold, [labels for labels, *_ in peers])
        ours = np.mean([cluster(graph, objective="modularity", seed=s).modularity for s in SEEDS])
        share = ours / np.mean([modularity for _, modularity, _ in peers])
        rows.append(row | {"modularity": ours, "of Leiden's": f"{share:.1%}"})
    means = {c: np.mean([row[c] for row in rows[: len(HEADLINE)]]) for c in ("NMI", "Leiden's NMI")}
    rows.insert(len(HEADLINE), {"graph": "mean of these seven"} | means)
    table("Graph communities", rows)


def planted():
    rows = []
    for nodes, mixing, degrees, sizes in [
        (100, 0.3, (3, 15), (10, 30)),
        (1000, 0.6, (10, 50), (20, 100)),
        (5000, 0.5, (5, 50), (10, 50)),
        (5000, 0.4, (3, 50), (50, 1000)),
    ]:
        scores = []
        for seed in SEEDS:
            edges, gold = lfr(nodes, mixing=mixing, degrees=degrees, sizes=sizes, seed=seed)
            graph = Graph.from_edges(edges.tolist(), range(nodes))
            found = cluster(graph, seed=seed).labels, leiden(graph, seed)[0]
            scores.append([_nmi(gold, [labels]) for labels in found])
        about = {"nodes": nodes, "mixing": mixing, "degrees": degrees, "community sizes": sizes}
        rows.append(about | dict(zip(["NMI", "Leiden's NMI"], np.mean(scores, 0), strict=True)))
    table("Hard LFR graphs", rows)


def paper(data):
    rows = []
    for file, (clusters, published) in PAPER.items():
        graph = read_graph(data_file(data, "graph", file))
        row = {"graph": file.partition(".")[0], "k": clusters, "the paper": published}
        for optimiser in ("bat", "pso", "aco", "de"):
            options = {"method": "paper", "clusters": clusters, "optimiser": optimiser}
            results = [cluster(graph, seed=seed, **options) for seed in SEEDS]
            indices = [result.davies_bouldin for result in results]
            row[optimiser] = np.mean(indices)
            if optimiser == "bat":
                least = min(np.bincount(r.labels, minlength=clusters).min() for r in results)
                row |= {
                    "bat's worst": max(indices),
                    "least cluster": f"{least / len(graph.names):.1%}",
                }
        rows.append(row)
    table("Davies-Bouldin index at the paper's k", rows)


def _classes(data, file, source):
    if "." in source:
        return dict(map(str.split, data_file(data, "graph", source).read_text().splitlines()))
    with warnings.catch_warnings(action="ignore"):
        nodes = igraph.Graph.Read_GML(str(data_file(data, "graph", file))).vs
    return dict(zip(map(html.unescape, nodes["label"]), map(str, nodes[source]), strict=True))


def _nmi(gold, runs):
    return np.mean([normalized_mutual_info_score(gold, labels) for labels in runs])

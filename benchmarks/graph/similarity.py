"""Graphs that join each item to the ten most like it."""

import numpy as np
from sklearn.datasets import load_digits, make_blobs
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score as nmi
from sklearn.neighbors import kneighbors_graph

from benchmarks.docs import corpora
from benchmarks.graph.peer import leiden
from benchmarks.graph.quality import SEEDS
from benchmarks.report import table
from siftstream.graph import Graph, cluster

_DOCUMENTS = 2000


def neighbours(data):
    rows = []
    for name, vectors, gold in _vectors(data):
        nearest = kneighbors_graph(vectors, 10).tocoo()
        graph = Graph.from_edges(zip(nearest.row, nearest.col, strict=True))
        ours = [nmi(gold, cluster(graph, seed=seed).labels) for seed in SEEDS]
        peers = [nmi(gold, leiden(graph, seed)[0]) for seed in SEEDS]
        about = {"items": name, "nodes": len(gold), "edges": graph.network.edges}
        rows.append(about | {"NMI": np.mean(ours), "Leiden's NMI": np.mean(peers)})
    table("Nearest-neighbour graphs", rows)


def _vectors(data):
    yield "digits", *load_digits(return_X_y=True)
    yield "8 separate blobs", *make_blobs(1000, 10, centers=8, random_state=0)
    for name in corpora.NAMES:
        texts, gold = corpora.load(data, name)
        chosen = np.random.default_rng(1).permutation(len(texts))[:_DOCUMENTS]
        vectoriser = TfidfVectorizer(sublinear_tf=True, max_df=0.2)
        yield name, vectoriser.fit_transform(texts[n] for n in chosen), np.take(gold, chosen)

"""Times on large graphs: from scratch, after 1% of the edges change, and in heavy noise."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.metrics import normalized_mutual_info_score as nmi

from benchmarks.graph.lfr import even_groups, lfr, rewired
from benchmarks.graph.peer import leiden, plm, timed
from benchmarks.report import table
from siftstream.collections.job import Job
from siftstream.graph import Graph, cluster
from siftstream.graph.edges import SEPARATOR, WEIGHT
from siftstream.graph.engine.options import Options
from siftstream.graph.job import recluster
from tests.support.deployment import SIFTSTREAM

NODES = 100_000
_SMALL = {"degrees": (5, 50), "sizes": (10, 50)}
# A child's peak memory counts its parent's at the fork, so a small process goes in between.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def large_graph(seeds=range(3)):
    cluster(lfr(3000)[0].tolist())
    runs, others = zip(*map(_measure, seeds), strict=True)
    rows = [{"method": name} | _means([run[name] for run in runs]) for name in runs[0]]
    table(f"LFR graphs of {NODES:,} nodes", rows)
    rows = [{"measure": name, "mean": mean} for name, mean in _means(others).items()]
    table("The same graphs in other ways", rows)


def noisy_graphs(seed=7):
    rows = []
    for name, (edges, gold) in {
        "LFR, mixing 0.5": lfr(12_000, mixing=0.5, seed=seed),
        "LFR, mixing 0.7": lfr(12_000, mixing=0.7, seed=seed),
        "LFR, mixing 0.5, small": lfr(25_000, mixing=0.5, **_SMALL, seed=seed),
        "LFR, mixing 0.4, sparse": lfr(40_000, mixing=0.4, degrees=(3, 50), seed=seed),
        "10 even groups, mixing 0.6": even_groups(12_000, 10, 0.6, seed),
        "large LFR, mixing 0.65": lfr(NODES, mixing=0.65, seed=seed),
        "50 large even groups, mixing 0.6": even_groups(NODES, 50, 0.6, seed),
    }.items():
        graph = _graph(edges, len(gold))
        found, seconds = timed(cluster, graph, seed=seed)
        labels, _, peer_seconds = leiden(graph, seed, iterations=2)
        row = {"graph": name, "edges": len(edges), "NMI": nmi(gold, found.labels)}
        row |= {"Leiden's NMI": nmi(gold, labels), "seconds": seconds}
        rows.append(row | {"times Leiden's": seconds / peer_seconds})
    table("Noisy graphs", rows)


def _means(runs):
    return {name: np.mean([run[name] for run in runs]) for name in runs[0]}


def _measure(seed):
    edges, gold = lfr(NODES, seed=seed)
    graph, changed = (_graph(each, NODES) for each in (edges, rewired(edges, 0.01, seed)))
    first, seconds = timed(cluster, graph, seed=seed)
    peer_labels, _, peer_seconds = leiden(graph, seed, iterations=2)
    warm = {
        "ours": (first.labels, seconds),
        "leiden": (peer_labels, peer_seconds),
        "plm": plm(graph, seed),
    }
    second, again_seconds = timed(cluster, changed, previous=first, seed=seed)
    with tempfile.TemporaryDirectory() as folder:
        np.save(array := Path(folder, "edges.npy"), edges)
        methods = {
            name: {"NMI": nmi(gold, labels), "warm": seconds} | _cold_seconds(name, array)
            for name, (labels, seconds) in warm.items()
        }
        file = Path(folder, "edges.txt")
        file.write_text("".join(f"{one} {other}\n" for one, other in edges.tolist()))
        command = [sys.executable, "-c", _PEAK, *SIFTSTREAM, "graph", "cluster", file]
        kibibytes, command_seconds = timed(subprocess.check_output, command)
    return methods, {
        "edges": len(edges),
        "from a list of edges: seconds": timed(cluster, list(graph.edges()))[1],
        "scheduled run: seconds": _scheduled_seconds(graph, seed),
        "command, file to output: seconds": command_seconds,
        "command: peak MB": int(kibibytes) * 1024 / 1e6,
        "after the change: seconds": again_seconds,
        "after the change: NMI": nmi(gold, second.labels),
        "after the change: share of ids kept": np.mean(first.labels == second.labels),
    }


def _cold_seconds(method, array):
    command = [sys.executable, "-P", Path(__file__).with_name("cold.py"), method, array]
    printed, seconds = timed(subprocess.check_output, command)
    return {"first call": float(printed), "whole process": seconds}


def _scheduled_seconds(graph, seed):
    """The child's work: build the graph, cluster it, and make the summary, state and picture."""
    ids = [source + SEPARATOR + target for source, target, _ in graph.edges()]
    job = Job("default", ids, [WEIGHT.pack(1)] * len(ids), [], 0, {}, {}, 0, [b""] * len(ids))
    return timed(recluster, job, Options(seed=seed), rings=False)[1]


def _graph(edges, nodes):
    return Graph.from_numbered(list(map(str, range(nodes))), edges.ravel(), np.ones(len(edges)))

"""A graph of a million edges: from scratch, and again after 1% of its edges change."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.metrics import normalized_mutual_info_score as nmi

from benchmarks.graph.lfr import lfr, rewired
from benchmarks.graph.peer import leiden, plm, timed
from benchmarks.report import table
from siftstream.collections.job import Job
from siftstream.graph import Graph, cluster
from siftstream.graph.edges import SEPARATOR, WEIGHT
from siftstream.graph.engine.options import Options
from siftstream.graph.job import recluster
from tests.support.deployment import SIFTSTREAM

NODES = 100_000
# A child's peak memory counts its parent's at the fork, so a small process goes in between.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def large_graph(seeds=range(5)):
    cluster(lfr(3000)[0].tolist())
    runs = [_measure(seed) for seed in seeds]
    rows = [
        {"measure": name, "mean": np.mean(values), "least": min(values), "most": max(values)}
        for name in runs[0]
        for values in [[float(run[name]) for run in runs]]
    ]
    table(f"LFR graphs of {NODES:,} nodes", rows)


def _measure(seed):
    edges, gold = lfr(NODES, seed=seed)
    graph, changed = (_graph(each) for each in (edges, rewired(edges, 0.01, seed)))
    first, *seconds = timed(cluster, graph, seed=seed)
    peer_labels, _, peer_seconds = leiden(graph, seed, iterations=2)
    plm_labels, plm_seconds = plm(graph, seed)
    second, _, again_seconds = timed(cluster, changed, previous=first, seed=seed)
    peer_again_seconds = leiden(changed, seed, iterations=2)[2][1]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "edges.txt")
        file.write_text("".join(f"{one} {other}\n" for one, other in edges.tolist()))
        command = [sys.executable, "-c", _PEAK, *SIFTSTREAM, "graph", "cluster", file]
        kibibytes, command_seconds, _ = timed(subprocess.check_output, command)
    return {
        "edges": len(edges),
        "NMI": nmi(gold, first.labels),
        "Leiden's NMI": nmi(gold, peer_labels),
        "PLM's NMI": nmi(gold, plm_labels),
        "seconds": seconds[0],
        "Leiden's seconds": peer_seconds[0],
        "PLM's seconds": plm_seconds[0],
        "processor seconds": seconds[1],
        "Leiden's processor seconds": peer_seconds[1],
        "PLM's processor seconds": plm_seconds[1],
        "scheduled run: processor seconds": _scheduled_seconds(graph, seed),
        "from a list of edges: processor seconds": timed(cluster, list(graph.edges()))[2],
        "command, file to output: seconds": command_seconds,
        "command: peak MB": int(kibibytes) * 1024 / 1e6,
        "after the change: processor seconds": again_seconds,
        "after the change: share of Leiden's time": again_seconds / peer_again_seconds,
        "after the change: NMI": nmi(gold, second.labels),
        "after the change: share of ids kept": np.mean(first.labels == second.labels),
    }


def _scheduled_seconds(graph, seed):
    """The child's work: build the graph, cluster it, and make the summary, state and picture."""
    ids = [source + SEPARATOR + target for source, target, _ in graph.edges()]
    job = Job("default", ids, [WEIGHT.pack(1)] * len(ids), [], 0, {}, {}, 0, [b""] * len(ids))
    return timed(recluster, job, Options(seed=seed), rings=False)[2]


def _graph(edges):
    return Graph.from_numbered(list(map(str, range(NODES))), edges.ravel(), np.ones(len(edges)))

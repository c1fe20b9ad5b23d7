"""Where a run starts: from nothing, or from the last result and what has changed since."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from siftstream.graph.engine import layout
from siftstream.graph.engine.clustering import Clustering
from siftstream.graph.engine.graph import Graph
from siftstream.graph.engine.network import Floats, Labels, Points, compact
from siftstream.graph.engine.options import Options
from siftstream.graph.engine.vectors import DIMENSIONS


@dataclass(frozen=True)
class Start:
    points: Points
    # The last clusters, with each new node on its own; None if there was no last run.
    labels: Labels | None
    # The share of each node's edges that changed since the last run, and since the last search.
    change: Floats
    drift: Floats

    @classmethod
    def of(
        cls, graph: Graph, last: Clustering | None, options: Options, random: np.random.Generator
    ) -> "Start":
        size, dimensions = graph.network.size, dimensions_of(options)
        points = layout.scatter(size, dimensions, random)
        if last is None or not last.graph.names or last.layout.shape[1] != dimensions:
            return cls(points, None, np.ones(size), np.ones(size))
        places = _places(last.graph.names, graph.names)
        stays = places >= 0
        known = np.zeros(size, bool)
        known[places[stays]] = True
        labels = np.arange(size, dtype=np.int32) + last.labels.max() + 1
        labels[places[stays]] = last.labels[stays]
        points[places[stays], :dimensions] = last.layout[stays]
        # A new node starts near the mean of its known neighbours.
        ties = graph.network.matrix()[~known][:, known]
        points[~known] += ties @ points[known] / np.maximum(ties.sum(axis=1), 1e-300)[:, None]
        same_aim = last.objective == options.objective
        change = _change(graph, last.graph, places) if same_aim else np.ones(size)
        drift = change.copy()
        drift[places[stays]] += last.drift[stays]
        return cls(points, compact(labels), change, drift)


def dimensions_of(options: Options) -> int:
    return (options.dimensions or 2) if options.method == "paper" else DIMENSIONS


def _places(old: list[str], new: list[str]) -> Labels:
    """Each old node's number in the new graph, or -1."""
    if old == new:
        return np.arange(len(old), dtype=np.int32)
    numbers = {name: number for number, name in enumerate(new)}
    return np.array([numbers.get(name, -1) for name in old], np.int32)


def _change(graph: Graph, old: Graph, places: Labels) -> Floats:
    size, stays = graph.network.size, places >= 0
    # Nodes that are gone become one extra column, so their edges count as changed.
    columns = np.where(stays, places, size)[old.network.neighbours]
    rows = np.full(size, old.network.size)
    rows[places[stays]] = np.flatnonzero(stays)
    starts = np.append(old.network.starts, old.network.starts[-1])
    shape = old.network.size + 1, size + 1
    before = sparse.csr_array((old.network.weights, columns, starts), shape)[rows]
    now = graph.network.matrix()
    now.resize(size, size + 1)
    moved: Floats = abs(now - before).sum(axis=1)
    return moved / (np.maximum(graph.network.strengths(), moved) + 1e-300)

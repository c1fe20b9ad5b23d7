"""A user's graph: named nodes, and undirected edges with weights."""

import itertools
import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from siftstream.errors import UserError
from siftstream.graph.engine.network import Network
from siftstream.graph.engine.weights import checked_weight
from siftstream.records.fields import find
from siftstream.records.frames import columns_of

MAX_EDGES, MAX_NODES = 20_000_000, 5_000_000


def check_size(edges: int, nodes: int) -> None:
    if edges > MAX_EDGES:
        raise UserError(f"the graph has more than the limit of {MAX_EDGES:,} edges")
    if nodes > MAX_NODES:
        raise UserError(f"the graph has more than the limit of {MAX_NODES:,} nodes")


def numbering() -> defaultdict[Any, int]:
    """Gives each name that it has not seen the next number."""
    return defaultdict(itertools.count().__next__)


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes are sorted by name, so the order of the input changes nothing."""

    names: list[str]
    network: Network
    # What to show for nodes whose names are only ids.
    captions: dict[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Graph of {len(self.names):,} nodes and {self.network.edges:,} edges>"

    @classmethod
    def from_frame(cls, frame: Any) -> "Graph":
        """From the columns `source` and `target`, or else the first two, and `weight` if any."""
        columns = columns_of(frame)
        named = [find(columns, names) for names in (("source", "from"), ("target", "to"))]
        ends = [columns[name] for name in (named if all(named) else list(columns)[:2]) if name]
        if len(ends) < 2:
            raise UserError("a frame of edges needs the columns `source` and `target`")
        if gaps := [end.index(None) for end in ends if None in end]:
            raise UserError(f"row {min(gaps)}, counted from 0, lacks a source or a target")
        weight = find(columns, ["weight"])
        return cls.from_edges(zip(*ends, *([columns[weight]] if weight else []), strict=True))

    @classmethod
    def from_edges(cls, edges: Iterable[Sequence[Any]], nodes: Iterable[object] = ()) -> "Graph":
        """From `(source, target)` or `(source, target, weight)`, and any nodes without edges.

        Repeats of an edge without a weight count once. Given weights add up in each direction,
        and the heavier direction counts. A loop, or a weight of 0, adds only its nodes.

        >>> list(Graph.from_edges([("a", "b", 1), ("a", "b", 2), ("b", "a", 2), (1, 1)]).edges())
        [('a', 'b', 3.0)]
        """
        numbers, ends, weights = numbering(), array("i"), array("d")
        for edge in itertools.islice(edges, MAX_EDGES + 1):
            if len(edge) not in (2, 3) or isinstance(edge, str):
                raise UserError(f"edge {len(weights) + 1} is not (source, target[, weight])")
            ends.append(numbers[str(edge[0])])
            ends.append(numbers[str(edge[1])])
            weights.append(
                math.nan if len(edge) < 3 or edge[2] is None else checked_weight(edge[2])
            )
        for node in nodes:
            numbers[str(node)]
        return cls.from_numbered(list(numbers), ends, weights)

    @classmethod
    def from_numbered(cls, names: list[str], ends: ArrayLike, weights: ArrayLike) -> "Graph":
        """`ends` holds each edge's two places in `names`; a weight that was not given is NaN."""
        given = np.asarray(weights, np.float64)
        check_size(len(given), len(names))
        keys = [name.zfill(20) if name.isdigit() else name for name in names]
        order = sorted(sorted(range(len(names)), key=names.__getitem__), key=keys.__getitem__)
        sources, targets = (
            np.argsort(order).astype(np.int32)[np.asarray(ends, np.int32)].reshape(-1, 2).T
        )

        def matrix(chosen: Any, values: Any) -> sparse.csr_array:
            chosen &= sources != targets
            places = sources[chosen], targets[chosen]
            return sparse.csr_array((values[chosen], places), (len(names), len(names)))

        plain = np.isnan(given)
        directed = matrix(given > 0, given).maximum(matrix(plain, plain).astype(np.float64))
        return cls([names[place] for place in order], Network.of(directed.maximum(directed.T)))

    def edges(self) -> Iterator[tuple[str, str, float]]:
        for source, target, weight in zip(*(a.tolist() for a in self.network.pairs()), strict=True):
            yield self.names[source], self.names[target], weight

"""A clustering as bytes, from which the next run starts."""

from typing import Annotated, Any

import msgspec
import numpy as np

from siftstream.formats import Format
from siftstream.formats.packing import array_bytes, array_of, pack, unpacked
from siftstream.graph.engine.clustering import Clustering
from siftstream.graph.engine.graph import MAX_NODES, Graph
from siftstream.graph.engine.network import Network
from siftstream.graph.engine.vectors import DIMENSIONS

CLUSTERING = Format("graph-clustering", 1)
_FIGURES = ("modularity", "davies_bouldin", "significant", "components", "next_id", "objective")
# No layout comes near this, and its square is still finite.
_FARTHEST = 1e15
_MAX_UNPACKED_BYTES = 2**36
_ARRAYS = {
    "starts": "<i4",
    "neighbours": "<i4",
    "weights": "<f8",
    "labels": "<i4",
    "layout": "<f4",
    "drift": "<f8",
}


class _Stored(msgspec.Struct):
    names: Annotated[list[str], msgspec.Meta(max_length=MAX_NODES)]
    captions: dict[str, str]
    dimensions: Annotated[int, msgspec.Meta(ge=2, le=DIMENSIONS)]
    starts: bytes
    neighbours: bytes
    weights: bytes
    labels: bytes
    layout: bytes
    drift: bytes
    modularity: float
    davies_bouldin: float | None
    significant: bool
    components: int
    next_id: Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
    objective: str


def dump(result: Clustering) -> bytes:
    graph = result.graph
    arrays = graph.network._asdict() | vars(result)
    fields: dict[str, Any] = {name: getattr(result, name) for name in _FIGURES}
    fields |= {name: array_bytes(arrays[name], kind) for name, kind in _ARRAYS.items()}
    stored = _Stored(graph.names, graph.captions, result.layout.shape[1], **fields)
    return pack(CLUSTERING, stored, zstd_level=1)


def load(content: bytes) -> Clustering:
    with unpacked(CLUSTERING, content, _Stored, _MAX_UNPACKED_BYTES) as stored:
        return _clustering(stored)


def _clustering(stored: _Stored) -> Clustering:
    starts, neighbours, weights, labels, layout, drift = (
        array_of(getattr(stored, name), kind) for name, kind in _ARRAYS.items()
    )
    size = len(stored.names)
    # Kernels follow these numbers without looking.
    if not (
        len(starts) - 1 == len(labels) == len(drift) == size == len(set(stored.names))
        and starts[0] == 0
        and starts[-1] == len(neighbours) == len(weights)
        and (starts[:-1] <= starts[1:]).all()
        and ((neighbours >= 0) & (neighbours < size)).all()
        and ((labels >= 0) & (labels < stored.next_id)).all()
        and ((weights > 0) & (weights < np.inf)).all()
        and (np.abs(layout) < _FARTHEST).all()
    ):
        raise ValueError("its arrays do not fit together")
    graph = Graph(stored.names, Network(starts, neighbours, weights), stored.captions)
    figures = {name: getattr(stored, name) for name in _FIGURES}
    return Clustering(graph, labels, layout.reshape(size, stored.dimensions), drift, **figures)

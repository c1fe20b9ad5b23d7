"""A clustering as bytes, from which the next run starts."""

import msgspec
import numpy as np
import zstandard

from siftstream.formats import Format
from siftstream.graph.engine.clustering import Clustering
from siftstream.graph.engine.graph import Graph
from siftstream.graph.engine.network import Network

CLUSTERING = Format("graph-clustering", 1)
_FIGURES = ("modularity", "davies_bouldin", "significant", "components", "next_id", "objective")
_ARRAYS = {
    "starts": "<i4",
    "neighbours": "<i4",
    "weights": "<f8",
    "labels": "<i4",
    "layout": "<f4",
    "drift": "<f8",
}


def dump(result: Clustering) -> bytes:
    graph = result.graph
    arrays = graph.network._asdict() | vars(result)
    fields = {
        name: np.ascontiguousarray(arrays[name], kind).tobytes() for name, kind in _ARRAYS.items()
    }
    about = {"names": graph.names, "captions": graph.captions, "dimensions": result.layout.shape[1]}
    packed = msgspec.msgpack.encode(fields | about | {n: getattr(result, n) for n in _FIGURES})
    return CLUSTERING.seal(zstandard.compress(packed, 1))


def load(content: bytes) -> Clustering:
    fields = msgspec.msgpack.decode(zstandard.decompress(CLUSTERING.unseal(content)))
    starts, neighbours, weights, labels, layout, drift = (
        np.frombuffer(fields[name], kind).copy() for name, kind in _ARRAYS.items()
    )
    graph = Graph(fields["names"], Network(starts, neighbours, weights), fields["captions"])
    figures = {name: fields[name] for name in _FIGURES}
    return Clustering(graph, labels, layout.reshape(-1, fields["dimensions"]), drift, **figures)

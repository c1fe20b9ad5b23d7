"""Graphs from users' files."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from siftstream.errors import UserError
from siftstream.graph.edges import LABEL_FIELDS, SEPARATOR, WEIGHT, parse_edge
from siftstream.graph.engine.graph import Graph
from siftstream.graph.reading.edge_list import read_edge_list
from siftstream.graph.reading.formats import READERS
from siftstream.records import named
from siftstream.records.files import portable_id
from siftstream.records.options import EdgeReading
from siftstream.records.source import Source
from siftstream.runtime.records import collection_of

_ENDS = "source", "target"
_FLAGS = *_ENDS, "weight", "time"
_ROLES = {name: [name] for name in (*_FLAGS, *LABEL_FIELDS, "collection", "deleted")}


def read_graph(path: str | Path, **flags: Any) -> Graph:
    """`flags` are the fields of `EdgeReading`."""
    with Source(path, EdgeReading(**flags)) as source:
        return _graph(source)


def keyed_records(path: Path, reading: EdgeReading) -> Iterator[tuple[bytes, bytes]]:
    """A file as `graph.edges` records, keyed by edge. A node without edges goes as a loop."""
    with Source(path, reading) as source:
        for fields in _records(source) if source.format == "json" else _as_records(_graph(source)):
            yield parse_edge(fields)[0].encode(), msgspec.json.encode(fields)


def _graph(source: Source) -> Graph:
    flags = source.reading.columns(*_FLAGS)
    if not source.content.strip():
        raise UserError("the file is empty")
    read = {**READERS, "json": _graph_of_records}.get(source.format or "")
    graph = read(source) if read else read_edge_list(source, flags)
    if not graph.names:
        raise UserError("there are no nodes in it")
    return graph


def _records(source: Source) -> Iterator[dict[str, Any]]:
    for given in named.of_objects(source, _ROLES, source.reading.columns(*_FLAGS)):
        collection_of(given)
        # `label` may be a gold label.
        yield {name: portable_id(value) for name, value in given.items() if name != "label"}


def _graph_of_records(source: Source) -> Graph:
    """The graph that a collection would hold after these records."""
    items, collections, captions = {}, set(), {}
    for fields in _records(source):
        collections.add(collection_of(fields))
        edge, payload = parse_edge(fields)
        items[edge] = payload
        for end in _ENDS:
            if label := fields.get(f"{end}_label"):
                captions[str(fields[end])] = str(label)
    if len(collections) > 1:
        raise UserError(f"it holds {len(collections)} collections; give one at a time")
    edges = ((*e.split(SEPARATOR), *WEIGHT.unpack_from(kept)) for e, kept in items.items() if kept)
    return replace(Graph.from_edges(edges), captions=captions)


def _as_records(graph: Graph) -> Iterator[dict[str, Any]]:
    degrees, captions = np.diff(graph.network.starts), graph.captions
    loops = [(name, name, 1.0) for name, n in zip(graph.names, degrees, strict=True) if not n]
    for source, target, weight in chain(graph.edges(), loops):
        edge: dict[str, Any] = {"source": source, "target": target}
        if weight != 1:
            edge["weight"] = weight
        if captions:
            edge |= {f"{end}_label": captions[edge[end]] for end in _ENDS if edge[end] in captions}
        yield edge

"""Graphs from users' files."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from siftstream.errors import UserError
from siftstream.graph.edges import SEPARATOR, WEIGHT, parse_edge
from siftstream.graph.engine.graph import Graph
from siftstream.graph.reading.edge_list import read_edge_list
from siftstream.graph.reading.formats import READERS
from siftstream.records.fields import column
from siftstream.records.files import portable_id
from siftstream.records.options import EdgeReading
from siftstream.records.source import Source
from siftstream.runtime.records import collection_of

_ENDS = ("source", "target")
_FIELDS = (*_ENDS, "weight", "collection", "deleted", "time", "source_label", "target_label")


def read_graph(path: str | Path, **flags: Any) -> Graph:
    """`flags` are the fields of `EdgeReading`."""
    return _graph(Source(path, EdgeReading(**flags)))


def keyed_records(path: Path, reading: EdgeReading) -> Iterator[tuple[bytes, bytes]]:
    """A file as `graph.edges` records, keyed by edge. A node without edges goes as a loop."""
    source = Source(path, reading)
    for fields in _records(source) if source.format == "json" else _as_records(_graph(source)):
        yield parse_edge(fields)[0].encode(), msgspec.json.encode(fields)


def _graph(source: Source) -> Graph:
    named = source.reading.columns(*_ENDS, "weight", "time")
    if source.format == "json":
        return _graph_of_records(source)
    read = READERS.get(source.format or "") if source.content.strip() else None
    return read(source) if read else read_edge_list(source, named)


def _records(source: Source) -> Iterator[dict[str, Any]]:
    named, known = source.reading.columns(*_ENDS, "weight", "time"), None
    for line, given in source.objects():
        try:
            if given.keys() != known:
                known = given.keys()
                renamed = {column(given, named.get(own), [own]): own for own in _FIELDS}
                # `label` may be a gold label, and a field that a flag overrules must not count.
                dropped = {"label", *named} - renamed.keys()
            fields = {renamed.get(n, n): portable_id(given[n]) for n in given if n not in dropped}
            parse_edge(fields)
            collection_of(fields)
        except UserError as error:
            raise UserError(f"{source.path}, line {line}: {error}") from None
        yield fields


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
        raise UserError(f"{source.path} holds {len(collections)} collections; give one at a time")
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

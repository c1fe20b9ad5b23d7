"""JSON Lines of the records that `graph.edges` takes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from siftstream.errors import Refused, UserError
from siftstream.graph.edges import SEPARATOR, WEIGHT, parse_edge
from siftstream.graph.engine.graph import Graph
from siftstream.records.files import json_objects, portable_id
from siftstream.runtime.records import collection_of

_FIELDS = ("collection", "source", "target", "weight", "deleted")


def holds_records(text: str) -> bool:
    return bool(re.match(r'(?:(?:#|//|```).*\n)*\s*(\[\s*)?\{\s*"|\s*\[\s*\]\s*$', text))


def checked_records(text: str, path: Path) -> Iterator[dict[str, Any]]:
    """Without any other fields, such as gold labels."""
    for line, given in json_objects(text, path):
        fields = {
            name.lower(): portable_id(value)
            for name, value in given.items()
            if name.lower() in _FIELDS
        }
        try:
            parse_edge(fields)
            collection_of(fields)
        except Refused as refusal:
            raise UserError(f"{path}, line {line}: {refusal}") from None
        yield fields


def graph_of_records(text: str, path: Path) -> Graph:
    """The graph that a collection would hold after these records."""
    items, collections = {}, set()
    for fields in checked_records(text, path):
        collections.add(collection_of(fields))
        edge, payload = parse_edge(fields)
        items[edge] = payload
    if len(collections) > 1:
        raise UserError(f"{path} holds {len(collections)} collections; give one at a time")
    return Graph.from_edges(
        (*edge.split(SEPARATOR), *WEIGHT.unpack(payload))
        for edge, payload in items.items()
        if payload
    )


def as_records(graph: Graph) -> Iterator[dict[str, Any]]:
    for source, target, weight in graph.edges():
        edge = {"source": source, "target": target}
        yield edge if weight == 1 else edge | {"weight": weight}
    for name, degree in zip(graph.names, np.diff(graph.network.starts), strict=True):
        if not degree:
            yield {"source": name, "target": name}

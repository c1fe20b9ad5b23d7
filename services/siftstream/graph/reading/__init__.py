"""Graphs from users' files."""

import re
from pathlib import Path

from siftstream.graph.engine.graph import Graph
from siftstream.graph.reading.edge_list import read_edge_list
from siftstream.graph.reading.markup import read_markup
from siftstream.graph.reading.records import graph_of_records, holds_records
from siftstream.records.files import read_text, suffix

_OPENINGS = {
    ".gexf": re.compile(r"\s*<.*?(?<=<)gexf\b", re.DOTALL),
    ".graphml": re.compile(r"\s*<.*?(?<=<)graphml\b", re.DOTALL),
    ".gml": re.compile(r"(?:[ \t]*(?:(?:#|Creator|Version)[^\n]*)?\r?\n)*\s*graph\s*\["),
}


def read_graph(path: str | Path) -> Graph:
    """Read an edge list, GML, GraphML, GEXF, or JSON Lines of `graph.edges` records."""
    return parse_graph(read_text(Path(path)), Path(path))


def parse_graph(text: str, path: Path) -> Graph:
    """The format is told by the content, so that standard input works too, or else the suffix."""
    opening = text[:8192]
    kind = next((kind for kind, start in _OPENINGS.items() if start.match(opening)), suffix(path))
    if kind in _OPENINGS and opening.strip():
        return read_markup(text, kind, path)
    return graph_of_records(text, path) if holds_records(text) else read_edge_list(text, path)

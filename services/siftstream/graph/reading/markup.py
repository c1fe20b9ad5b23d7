"""GML, GraphML and GEXF, through NetworkX."""

import io
import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from siftstream.errors import UserError
from siftstream.graph.engine.graph import Graph
from siftstream.graph.engine.weights import checked_weight

# NetworkX needs some twenty times a file's size in memory.
MAX_MARKUP_CHARACTERS = 128 * 2**20
_FORMATS = {".gml": "GML", ".graphml": "GraphML", ".gexf": "GEXF"}


def read_markup(text: str, kind: str, path: Path) -> Graph:
    if len(text) > MAX_MARKUP_CHARACTERS:
        raise UserError(f"{path} is over 128 MiB, the limit for {_FORMATS[kind]}; use an edge list")
    try:
        source = _parse(text, kind)
    # NetworkX raises whatever its parsers happen to meet.
    except Exception as error:
        if unconverted := re.match(r"(?:could not convert|invalid literal).*: '(.*)'", str(error)):
            value = unconverted[1]
            raise UserError(
                f"{_where(text, path, value)}: {value[:40]!r} is not a number"
            ) from None
        cause = " ".join(str(error).split())[:200]
        raise UserError(f"{path} is not readable as {_FORMATS[kind]}: {cause}") from error
    labels = {
        str(node): str(label) for node, label in source.nodes(data="label") if label is not None
    }
    # A GML id is only a place in the file, so the labels are the names if they tell nodes apart.
    by_label = kind == ".gml" and len(set(labels.values())) == len(source)
    names = {node: labels[str(node)] if by_label else str(node) for node in source}
    usual = source.graph.get("edge_default", {})
    edges = []
    for one, other, attributes in source.edges(data=True):
        given = {str(name).lower(): value for name, value in (usual | attributes).items()}
        weight = given.get("weight", given.get("value") if kind == ".gml" else None)
        try:
            edges.append(
                (names[one], names[other], None if weight is None else checked_weight(weight))
            )
        except UserError as error:
            raise UserError(f"{_where(text, path, weight)}: {error}") from None
    captions = {} if by_label else {name: label for name, label in labels.items() if label != name}
    return replace(Graph.from_edges(edges, names.values()), captions=captions)


def _parse(text: str, kind: str) -> Any:
    import networkx

    if kind == ".gml":
        # Without this flag NetworkX refuses repeated edges, which published graphs often have.
        text = re.sub(r"(?m)^(\s{0,9}graph\s*\[)", r"\1 multigraph 1 ", text, count=1)
        return networkx.parse_gml(text, label=None)
    read = networkx.read_gexf if kind == ".gexf" else networkx.read_graphml
    with warnings.catch_warnings(action="ignore"):
        return read(io.StringIO(text.lstrip()))


def _where(text: str, path: Path, weight: object) -> str:
    """NetworkX keeps no line numbers, so look for where the weight is written."""
    for match in re.finditer(
        r"""(?i)(?:\bweight|\bvalue|<data [^>]{0,99}>)[\s="']{0,9}([^\n"'<\]]*)""", text
    ):
        written = match[1].strip()
        number = re.match(r"-?\d+\.?\d*(?:[eE][-+]?\d+)?", written)
        if written.lower() == str(weight).lower() or (number and float(number[0]) == weight):
            return f"{path}, line {text.count(chr(10), 0, match.start()) + 1}"
    return str(path)

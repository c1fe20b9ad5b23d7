"""GML, GraphML, GEXF, Pajek and Matrix Market."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from siftstream.errors import UserError
from siftstream.graph.engine.graph import Graph, check_size
from siftstream.graph.engine.weights import MAX_WEIGHT, checked_weight
from siftstream.records.libraries import parsing, xml_root
from siftstream.records.source import Source

# The parsers need some twenty times a file's size in memory.
MAX_MARKUP_BYTES = 128 * 2**20
_BARE_EXPONENT = re.compile(r'("[^"]*")|(?<=\s)([-+]?\d+)([eE][-+]?\d+)\b')
_PAJEK_WORD = re.compile(r'"([^"]*)"|(\S+)')

# The line if it is known, two nodes, and the weight as written.
_Edge = tuple[int, tuple[Any, Any, Any]]


def _gml(source: Source) -> Graph:
    import networkx

    # NetworkX refuses repeated edges without this flag, and reads 1e-05 as 1.
    text = re.sub(
        r"(?m)^(\s{0,9}graph\s*\[)", r"\1 multigraph 1 ", _small(source).utf8.decode(), count=1
    )
    text = _BARE_EXPONENT.sub(lambda match: match[1] or f"{match[2]}.0{match[3]}", text)
    with parsing("GML"):
        graph = networkx.parse_gml(text, label=None)
    edges = []
    for one, other, attributes in graph.edges(data=True):
        given = {name.lower(): value for name, value in attributes.items()}
        edges.append((0, (one, other, given.get("weight", given.get("value")))))
    labels = {node: own.get("label", own.get("name")) for node, own in graph.nodes(data=True)}
    return _assembled(source, labels, edges, ids_are_places=True)


def _graphml(source: Source) -> Graph:
    """NetworkX reads neither nested graphs nor a mix of directed and undirected edges."""
    root = xml_root(_small(source).content, "GraphML")
    keys = {key.get("id"): key for key in root.iter("{*}key")}
    names = {name: key.get("attr.name", name or "").lower() for name, key in keys.items()}
    usual = {names[name]: key.findtext("{*}default") for name, key in keys.items()}

    def data(element: Any) -> dict[str, Any]:
        return {names.get(d.get("key"), d.get("key")): d.text for d in element.iterfind("{*}data")}

    nodes = {node: data(node) for node in root.iter("{*}node")}
    labels = {
        node.get("id"): own.get("label") or own.get("name") or node.findtext("*/*/{*}NodeLabel")
        for node, own in nodes.items()
    }
    edges = (_edge(e, (usual | data(e)).get("weight")) for e in root.iter("{*}edge"))
    # igraph numbers the nodes, and keeps what users call them in `name`.
    is_named = all("name" in own and "label" not in own for own in nodes.values())
    return _assembled(source, labels, edges, ids_are_places=is_named)


def _gexf(source: Source) -> Graph:
    root = xml_root(_small(source).content, "GEXF")
    attributes = root.iter("{*}attribute")
    keys = {each.get("id") for each in attributes if each.get("title", "").lower() == "weight"}

    def weight(edge: Any) -> str | None:
        values = (each.get("value") for each in edge.iter("{*}attvalue") if each.get("for") in keys)
        return edge.get("weight") or next(values, None)

    labels = {node.get("id"): node.get("label") for node in root.iter("{*}node")}
    return _assembled(source, labels, (_edge(e, weight(e)) for e in root.iter("{*}edge")))


def _pajek(source: Source) -> Graph:
    """NetworkX reads neither several relations, nor lists, nor vertices without a line."""
    labels: dict[str, str | None] = {}
    edges, section, row, offset = list[_Edge](), "", 0, 0
    for line in source.lines():
        first, *rest = (quoted or bare for quoted, bare in _PAJEK_WORD.findall(line))
        if first.startswith("*"):
            section, row = first.lower(), 0
            if section == "*vertices" and not labels:
                with parsing("Pajek"):
                    count, offset = map(int, [*rest, "0"][:2])
                check_size(0, count)
                labels = dict.fromkeys(map(str, range(1, count + 1)))
            elif section in ("*partition", "*vector", "*permutation", "*vertices"):
                source.note("skipped all after the network")
                break
        elif first.startswith(("%", "#", "/*")) or section in ("", "*network"):
            continue
        elif section == "*vertices":
            labels[first] = rest[0] if rest else None
        elif section == "*matrix":
            row += 1
            cells = enumerate([first, *rest], offset + 1)
            edges += ((source.line, (str(row), str(n), cell)) for n, cell in cells if cell != "0")
        elif section.endswith("list"):
            edges += ((source.line, (first, other, None)) for other in rest)
        else:
            # A relation's number and a colon may come first, and drawing hints last.
            one, other, weight = [*([] if first.endswith(":") else [first]), *rest, *[None] * 3][:3]
            edges.append((source.line, (one, other, None if str(weight).isalpha() else weight)))
    return _assembled(source, labels, edges, ids_are_places=True)


def _matrix_market(source: Source) -> Graph:
    from scipy import io as matrix_io
    from scipy import sparse

    content = source.utf8.rstrip().replace(b"\r\n", b"\n").replace(b"\r", b"\n") + b"\n"
    with parsing("Matrix Market"):
        height, width, entries, _, field, _ = matrix_io.mminfo(io.BytesIO(content))
        check_size(entries, max(height, width))
        matrix = sparse.coo_array(matrix_io.mmread(io.BytesIO(content)))
    if field == "complex" or not np.all((matrix.data >= 0) & (matrix.data <= MAX_WEIGHT)):
        raise UserError("a weight is negative, too large or not real")
    names, offset = [str(n + 1) for n in range(height)], 0
    if height != width:
        source.note("the matrix is not square, so its rows and its columns are nodes")
        names = [f"row {name}" for name in names] + [f"column {n + 1}" for n in range(width)]
        offset = height
    weights = np.full(matrix.nnz, np.nan) if field == "pattern" else matrix.data
    return Graph.from_numbered(names, np.c_[matrix.row, matrix.col + offset].ravel(), weights)


READERS: dict[str, Callable[[Source], Graph]] = {
    "gml": _gml,
    "graphml": _graphml,
    "gexf": _gexf,
    "pajek": _pajek,
    "mtx": _matrix_market,
}


def _small(source: Source) -> Source:
    if len(source.content) > MAX_MARKUP_BYTES:
        raise UserError("it is over the format's limit of 128 MiB; use an edge list")
    return source


def _edge(element: Any, weight: str | None) -> _Edge:
    return element.sourceline, (element.get("source"), element.get("target"), weight)


def _assembled(
    source: Source, labels: dict[Any, Any], edges: Iterable[_Edge], ids_are_places: bool = False
) -> Graph:
    """Where ids are only places in the file, the labels are the names if they tell nodes apart."""
    captions = {str(node): str(label) for node, label in labels.items() if label not in (None, "")}
    by_label = ids_are_places and len(set(captions.values())) == len(labels)
    names = {node: captions[str(node)] if by_label else str(node) for node in labels}

    def checked() -> Iterator[tuple[str, str, Any]]:
        for one, other, weight in source.following(edges):
            if None in (one, other) or (ids_are_places and not names.keys() >= {one, other}):
                raise UserError("an edge needs a source and a target among the nodes")
            try:
                given = None if weight is None else checked_weight(weight)
            except UserError as error:
                raise UserError(f"the edge from {one} to {other}: {error}") from None
            yield names.get(one) or one, names.get(other) or other, given

    graph = Graph.from_edges(checked(), names.values())
    shown = {} if by_label else {name: text for name, text in captions.items() if text != name}
    return replace(graph, captions=shown)

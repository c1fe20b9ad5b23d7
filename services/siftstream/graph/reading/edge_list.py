"""Edge lists: a row for each edge, with two nodes and perhaps a weight."""

import math
import re
import unicodedata
from array import array
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from siftstream.errors import UserError
from siftstream.graph.engine.graph import MAX_EDGES, Graph, check_size, numbering
from siftstream.graph.engine.weights import checked_weight
from siftstream.graph.reading import adjacency, layout
from siftstream.records.fields import Flags
from siftstream.records.source import Source
from siftstream.records.tables import SAMPLE_ROWS
from siftstream.records.values import number

_ROWS_AT_A_TIME = 1000
_DOT = re.compile(rb"\s*(strict )?(di)?graph\b.{0,99}\{", re.IGNORECASE)


def read_edge_list(source: Source, flags: Flags) -> Graph:
    kind = source.format or "csv"
    if kind in ("xml", "html", "pdf", "docx") or _DOT.match(source.content):
        raise UserError("this is not an edge list, nor another format of graphs; see --format")
    if source.content.count(b"\n") > MAX_EDGES + SAMPLE_ROWS:
        raise UserError(f"it has more than the limit of {MAX_EDGES:,} edges")
    table = layout.table_of(source, flags)
    if edges := adjacency.edges(table, flags):
        return _graph(edges, {"source": 0, "target": 1, "weight": 2})
    return _graph(table.rows(), layout.columns_of(table, flags))


def _graph(rows: Iterator[list[str]], places: dict[str, int]) -> Graph:
    numbers, ends, weights, captions = numbering(), array("i"), array("d"), {}
    source_at, target_at, weight_at = places["source"], places["target"], places.get("weight")
    labels = [(places[n], places[f"{n}_label"]) for n in places if f"{n}_label" in places]
    width = max(places.values()) + 1
    while True:
        names: list[str] = []
        for cells in islice(rows, _ROWS_AT_A_TIME):
            if len(cells) < width:
                cells = cells + [""] * (width - len(cells))
            source, target = cells[source_at].strip(), cells[target_at].strip()
            names += (source, target) if source and target else [_lone_node(cells, places)] * 2
            if weight_at is not None:
                weights.append(_weight(cells[weight_at]))
            for end, label in labels:
                captions[cells[end].strip()] = cells[label].strip()
        if not names:
            break
        # Looked up together, the names take half the time.
        ends.fromlist(list(map(numbers.__getitem__, names)))
        check_size(len(ends) // 2, len(numbers))
    nodes, numbered = _merged(list(numbers), np.asarray(ends))
    graph = Graph.from_numbered(nodes, numbered, weights or np.full(len(ends) // 2, np.nan))
    return replace(graph, captions={name: label for name, label in captions.items() if label})


def _lone_node(cells: list[str], places: dict[str, int]) -> str:
    """A line with one name on it declares a node that may have no edges."""
    name = cells[places["source"]].strip() or cells[places["target"]].strip()
    if name != "".join(cells).strip():
        raise UserError("an edge needs both a source and a target")
    if re.search(r"[;\t]|\S,\S|^\S+ \S+ \d|^\d+ \d+$", name):
        raise UserError("expected two nodes, separated as on the other lines")
    return name


def _merged(names: list[str], ends: NDArray[np.int32]) -> tuple[list[str], NDArray[np.int32]]:
    """Undoes what programs do unasked: `7.0` for `7`, split accents and no-break spaces."""
    text = "\n".join(names)
    if text.count("\n") >= max(len(names), 1):
        broken = next(name for name in names if "\n" in name)
        raise UserError(f"a quote is not closed, or the name {broken[:40]!r} spans lines")
    usual = re.sub(
        r"(?m)^(\d+)\.0$", r"\1", unicodedata.normalize("NFC", text).replace("\xa0", " ")
    )
    if usual == text:
        return names, ends
    # Each name keeps the first of its spellings.
    firsts, nodes = dict[str, str](), numbering()
    places = [nodes[first] for first in map(firsts.setdefault, usual.split("\n"), names)]
    return list(nodes), np.array(places, np.int32)[ends]


@lru_cache(maxsize=2**14)
def _weight(cell: str) -> float:
    """NaN if the edge has none."""
    if "," in cell or " " in cell or not cell.isascii():
        readings = {each for mark in ".," if not math.isnan(each := number(cell.strip(), mark))}
        if len(readings) > 1:
            raise UserError(f"the comma in the weight {cell!r} is ambiguous; use a decimal point")
        cell = str(readings.pop()) if readings else cell.strip()
    try:
        return checked_weight(cell) if cell else math.nan
    except UserError as error:
        raise UserError(f"{error}; see --format and --weight") from None

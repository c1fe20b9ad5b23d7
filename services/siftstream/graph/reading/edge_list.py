"""Edge lists: a line for each edge, with two nodes and perhaps a weight."""

import csv
import itertools
import math
import re
from array import array
from pathlib import Path

from siftstream.errors import UserError
from siftstream.files import numbered_lines
from siftstream.graph.engine.graph import MAX_EDGES, Graph, numbering
from siftstream.graph.engine.weights import checked_weight
from siftstream.graph.reading.dialect import Columns, Dialect

_SAMPLE_LINES = 1000
# Enough of a line to tell its form.
_SAMPLE_CHARACTERS = 4096
_NETWORKX_WEIGHT = re.compile(r"""['"]weight['"]:\s*([^,}]*)""")


def read_edge_list(text: str, path: Path) -> Graph:
    if re.match(r"\s*(<\?xml|<!DOCTYPE|\*vertices|(strict )?(di)?graph\b.{0,99}\{)", text, re.I):
        raise UserError(f"{path} is not an edge list, GML, GraphML, GEXF or JSON Lines")
    if text.count("\n") > MAX_EDGES + _SAMPLE_LINES:
        raise UserError(f"{path} has more than the limit of {MAX_EDGES:,} edges")
    text = re.sub(r"\Asep=.(?=[\r\n])", "", text)
    first_lines = itertools.islice(numbered_lines(text), _SAMPLE_LINES)
    sample = [(number, line[:_SAMPLE_CHARACTERS]) for number, line in first_lines]
    dialect = Dialect.of([line for _, line in sample])
    columns = Columns.of([(number, dialect.split(line)) for number, line in sample])
    numbers, ends, weights = numbering(), array("i"), array("d")
    split, source_at, target_at = dialect.split, columns.source, columns.target
    weight_at = 2**31 if columns.weight is None else columns.weight
    last_end = max(source_at, target_at)
    header = split(dict(sample)[columns.last_heading]) if columns.width else None
    for number, line in numbered_lines(text):
        try:
            cells = split(line)
            # Files that were joined end to end repeat their header.
            if number <= columns.last_heading or cells == header:
                continue
            if (
                len(cells) > last_end
                and (source := cells[source_at])
                and (target := cells[target_at])
            ):
                weighted = len(cells) > weight_at and cells[weight_at]
                weights.append(_weight(cells[weight_at], line) if weighted else math.nan)
                ends.append(numbers[source])
                ends.append(numbers[target])
            elif any(cells):
                numbers[_lone_node(cells, columns, dialect)]
        except (UserError, csv.Error) as error:
            raise UserError(f"{path}, line {number}: {error}") from None
    return Graph.from_numbered(list(numbers), ends, weights)


def _weight(cell: str, line: str) -> float:
    """NaN if the edge has none."""
    if cell[0] == "{":
        # NetworkX writes an edge's attributes as a dictionary.
        given = _NETWORKX_WEIGHT.search(line)
        return checked_weight(given[1]) if given else math.nan
    if "," in cell:
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
            raise UserError(f"the comma in the weight {cell!r} is ambiguous; use a decimal point")
        if re.fullmatch(r"-?\d*,\d+([eE][-+]?\d+)?", cell):
            cell = cell.replace(",", ".")
    return checked_weight(cell)


def _lone_node(cells: list[str], columns: Columns, dialect: Dialect) -> str:
    """A line with one name on it declares a node that may have no edges."""
    filled = [place for place, cell in enumerate(cells) if cell]
    if len(filled) > 1 or filled[0] not in (columns.source, columns.target):
        raise UserError("an edge needs both a source and a target")
    name = cells[filled[0]]
    if len(cells) == 1 and re.search(r"[,;\t]|^\S+ \S+ |^\d+ \d+$", name):
        expected = repr(dialect.separator) if dialect.separator else "spaces"
        raise UserError(f"expected two nodes separated by {expected}, as on the other lines")
    return name

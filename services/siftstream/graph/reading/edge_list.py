"""Edge lists: a line for each edge, with two nodes and perhaps a weight."""

import csv
import itertools
import math
import re
import unicodedata
from array import array
from contextlib import suppress
from pathlib import Path

import numpy as np

from siftstream.errors import UserError
from siftstream.graph.engine.graph import MAX_EDGES, Graph, check_size, numbering
from siftstream.graph.engine.weights import checked_weight
from siftstream.graph.reading.dialect import Columns, Dialect
from siftstream.records.files import numbered_lines

_SAMPLE_LINES = 1000
# Longer lines are read, but have no say in how.
_SAMPLE_CHARACTERS = 4096
# The decimal mark is not the one between the thousands.
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,.\s'’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_NETWORKX_WEIGHT = re.compile(r"""['"]weight['"]:\s*([^,}]*)""")


def read_edge_list(text: str, path: Path) -> Graph:
    if re.match(r"\s*(<\?xml|<!DOCTYPE|\*vertices|(strict )?(di)?graph\b.{0,99}\{)", text, re.I):
        raise UserError(f"{path} is not an edge list, GML, GraphML, GEXF or JSON Lines")
    if text.count("\n") > MAX_EDGES + _SAMPLE_LINES:
        raise UserError(f"{path} has more than the limit of {MAX_EDGES:,} edges")
    text = re.sub(r"\Asep=.(?=[\r\n])", "", text)
    first_lines = itertools.islice(numbered_lines(text), _SAMPLE_LINES)
    sample = [(number, line) for number, line in first_lines if len(line) <= _SAMPLE_CHARACTERS]
    dialect = Dialect.of([line for _, line in sample])
    rows = {}
    for number, line in sample:
        # The line is refused below, with its number.
        with suppress(UserError):
            rows[number] = dialect.split(line)
    columns = Columns.of(list(rows.items()))
    numbers, ends, weights = numbering(), array("i"), array("d")
    split, source_at, target_at = dialect.split, columns.source, columns.target
    weight_at = 2**31 if columns.weight is None else columns.weight
    last_end = max(source_at, target_at)
    header = rows[columns.last_heading] if columns.width else None
    for number, line in numbered_lines(text):
        try:
            if not number % _SAMPLE_LINES:
                check_size(len(weights), len(numbers))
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
            elif any(cells) and not _is_aside(cells, is_first=not numbers):
                numbers[_lone_node(cells, columns, dialect)]
        except (UserError, csv.Error) as error:
            raise UserError(f"{path}, line {number}: {error}") from None
    # Each name keeps the first of its spellings.
    spellings: dict[str, str] = {}
    nodes = numbering()
    places = [nodes[spellings.setdefault(_usual_form(name), name)] for name in numbers]
    return Graph.from_numbered(list(nodes), np.array(places, np.int32)[np.asarray(ends)], weights)


def _usual_form(name: str) -> str:
    """Undoes what programs do unasked: `7.0` for `7`, split accents and no-break spaces."""
    if name.endswith(".0") and name[:-2].isdigit():
        return name[:-2]
    return name if name.isascii() else unicodedata.normalize("NFC", name).replace("\xa0", " ")


def _is_aside(cells: list[str], is_first: bool) -> bool:
    """Whether a row that is no edge gives a spreadsheet's units or its total."""
    if len(cells) < 3 or cells[1]:
        return False
    return cells[0].casefold() in ("total", "sum") or (is_first and not cells[0])


def _weight(cell: str, line: str) -> float:
    """NaN if the edge has none."""
    if cell[0] == "{":
        # NetworkX writes an edge's attributes as a dictionary.
        given = _NETWORKX_WEIGHT.search(line)
        return checked_weight(given[1]) if given else math.nan
    if "," in cell or not cell.isascii():
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
            raise UserError(f"the comma in the weight {cell!r} is ambiguous; use a decimal point")
        if grouped := _THOUSANDS.fullmatch(cell):
            cell = cell.replace(grouped[1], "")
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

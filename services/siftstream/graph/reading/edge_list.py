"""Edge lists: a row for each edge, with two nodes and perhaps a weight."""

import csv
import itertools
import math
import re
import unicodedata
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from siftstream.errors import UserError
from siftstream.graph.engine.graph import MAX_EDGES, Graph, check_size, numbering
from siftstream.graph.engine.weights import checked_weight
from siftstream.graph.reading import adjacency
from siftstream.graph.reading.columns import Columns, is_title
from siftstream.graph.reading.dialect import Dialect
from siftstream.records.delimited import Row
from siftstream.records.files import lines_of, note
from siftstream.records.source import Source
from siftstream.records.values import number

_SAMPLE_LINES = 1000
# Longer lines are read, but have no say in the separator.
_SAMPLE_CHARACTERS = 4096
_NETWORKX_WEIGHT = re.compile(r"""['"]weight['"]:\s*([^,}]*)""")
_DOT = re.compile(rb"\s*(strict )?(di)?graph\b.{0,99}\{", re.IGNORECASE)


def read_edge_list(source: Source, named: dict[str, str]) -> Graph:
    """`named` has the columns that the user has chosen."""
    path, kind = source.path, source.format or "csv"
    if kind in ("xml", "html", "pdf", "docx") or _DOT.match(source.content):
        raise UserError(f"{path} is not an edge list, nor another format of graphs; see --format")
    if source.content.count(b"\n") > MAX_EDGES + _SAMPLE_LINES:
        raise UserError(f"{path} has more than the limit of {MAX_EDGES:,} edges")
    rows: Iterator[Row] = iter(source.rows()) if kind in ("xlsx", "arff") else _split(source)
    try:
        sample = [row for row in itertools.islice(rows, _SAMPLE_LINES) if any(row[1])]
        columns, is_open = Columns.of(sample, named), kind in ("csv", "xlsx") and not named
        titles = int(is_title(sample))
        top, untitled = (
            [cells for _, cells in sample[titles:]],
            itertools.chain(sample[titles:], rows),
        )
        if kind == "adjacency-matrix" or (is_open and adjacency.is_matrix(top)):
            edges = adjacency.matrix_edges(untitled)
        elif kind == "adjacency-list" or (
            is_open and not columns.header and adjacency.is_list(top)
        ):
            if is_open:
                note(f"{path} is read as an adjacency list; if it is none, give --format edges")
            edges = adjacency.list_edges(untitled)
        else:
            for remark in columns.remarks(sample):
                note(f"{path}: {remark}")
            return _graph(itertools.chain(sample, rows), columns, source)
        if titles:
            note(f"{path}: skipped line {sample[0][0]} as a title")
        return _graph(edges, Columns(), source)
    except UserError as error:
        raise UserError(f"{path}, {error}") from None


def _split(source: Source) -> Iterator[Row]:
    first = itertools.islice(source.lines(), _SAMPLE_LINES)
    sample = [line[:_SAMPLE_CHARACTERS] for _, line in first]
    split = Dialect.of(sample, source.reading.delimiter).split
    for line, text in enumerate(lines_of(source.utf8), 1):
        try:
            yield line, split(text)
        except (UserError, csv.Error) as error:
            raise UserError(f"line {line}: {error}") from None


def _graph(rows: Iterable[Row], columns: Columns, file: Source) -> Graph:
    numbers, ends, weights, captions = numbering(), array("i"), array("d"), dict[str, str]()
    source_at, target_at = columns.source, columns.target
    header, labels = columns.header, columns.labels()
    weight_at = 2**31 if columns.weight is None else columns.weight
    last_end, last_heading = max(source_at, target_at), columns.last_heading
    for line, cells in rows:
        try:
            if not line % _SAMPLE_LINES:
                check_size(len(weights), len(numbers))
            # Files that were joined end to end repeat their header.
            if line <= last_heading or cells == header:
                continue
            if (
                len(cells) > last_end
                and (source := cells[source_at])
                and (target := cells[target_at])
            ):
                weighted = len(cells) > weight_at and cells[weight_at]
                weights.append(_weight(cells[weight_at], cells) if weighted else math.nan)
                ends.append(numbers[source])
                ends.append(numbers[target])
                if labels:
                    captions.update(
                        (cells[n], cells[at]) for n, at in labels if any(cells[at : at + 1])
                    )
            elif _is_aside(cells, is_first=not numbers):
                note(f"{file.path}, line {line}: skipped a row of units or totals")
            elif any(cells):
                numbers[_lone_node(cells, columns)]
        except UserError as error:
            raise UserError(f"line {line}: {error}; see --format and --weight") from None
    # Each name keeps the first of its spellings.
    spellings: dict[str, str] = {}
    nodes = numbering()
    places = [nodes[spellings.setdefault(_usual_form(name), name)] for name in numbers]
    graph = Graph.from_numbered(list(nodes), np.array(places, np.int32)[np.asarray(ends)], weights)
    return replace(graph, captions=captions)


def _usual_form(name: str) -> str:
    """Undoes what programs do unasked: `7.0` for `7`, split accents and no-break spaces."""
    if name.endswith(".0") and name[:-2].isdigit():
        return name[:-2]
    return name if name.isascii() else unicodedata.normalize("NFC", name).replace("\xa0", " ")


def _is_aside(cells: list[str], is_first: bool) -> bool:
    """Whether a row that is no edge gives a spreadsheet's units or its total."""
    if len(cells) < 3 or cells[1] or not any(cells):
        return False
    return cells[0].casefold() in ("total", "sum") or (is_first and not cells[0])


def _weight(cell: str, row: list[str]) -> float:
    """NaN if the edge has none."""
    if cell[0] == "{":
        # NetworkX writes an edge's attributes as a dictionary.
        given = _NETWORKX_WEIGHT.search(",".join(row).replace(":,", ":"))
        return checked_weight(given[1]) if given else math.nan
    if "," in cell or " " in cell or not cell.isascii():
        readings = {each for mark in ".," if not math.isnan(each := number(cell, mark))}
        if len(readings) > 1:
            raise UserError(f"the comma in the weight {cell!r} is ambiguous; use a decimal point")
        return checked_weight(readings.pop() if readings else cell)
    return checked_weight(cell)


def _lone_node(cells: list[str], columns: Columns) -> str:
    """A line with one name on it declares a node that may have no edges."""
    filled = [place for place, cell in enumerate(cells) if cell]
    if len(filled) > 1 or filled[0] not in (columns.source, columns.target):
        raise UserError("an edge needs both a source and a target")
    name = cells[filled[0]]
    if len(cells) == 1 and re.search(r"[,;\t]|^\S+ \S+ |^\d+ \d+$", name):
        raise UserError("expected two nodes, separated as on the other lines")
    return name

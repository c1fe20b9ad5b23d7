"""Turns stored rows into a table. Of the cells that repeat, only one becomes a Python object."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
import orjson

from siftstream.kernels import kernel
from siftstream.kernels.spans import Bytes, number_spans
from siftstream.kernels.text import Ints, bounds_of, subroutine
from siftstream.rules.engine.column import Coded, Coder
from siftstream.rules.engine.table import MAX_ATTRIBUTES, Coders, Table, batches

_QUOTE, _BACKSLASH, _COMMA, _CLOSE = b'"\\,}'
_BEFORE_ATTRIBUTES, _BEFORE_DECISION = len(b'{"attributes":{'), len(b'},"decision":')
_SHORTEST_CELL = len(b'"":0,')


def table_of(payloads: Sequence[bytes]) -> Table:
    """Rows may bring any names, and a few odd rows must not stop every later run."""
    coders, decision = Coders(), Coder("decision")
    for some in batches(payloads):
        text = np.frombuffer(b"".join(some), np.uint8)
        cells, decisions = _find_cells(text, bounds_of(list(map(len, some))))
        columns = _columns(text, cells, len(some))
        if columns is None or len(coders.by_name.keys() | columns.keys()) > MAX_ATTRIBUTES:
            return _of_commonest_names(payloads)
        coders.add(columns, len(some))
        decision.add(_coded(text, *decisions))
    table = Table.from_coders(coders.by_name.values(), coders.size)
    return replace(table, decision=decision.finish("."))


def _of_commonest_names(payloads: Sequence[bytes]) -> Table:
    uses = Counter(name for row in map(orjson.loads, payloads) for name in row["attributes"])
    kept = dict(uses.most_common(MAX_ATTRIBUTES))

    def narrowed(row: dict[str, Any]) -> bytes:
        attributes = {name: value for name, value in row["attributes"].items() if name in kept}
        return msgspec.json.encode(row | {"attributes": attributes})

    table = table_of([narrowed(orjson.loads(payload)) for payload in payloads])
    note = f"Only the {MAX_ATTRIBUTES:,} commonest of {len(uses):,} attributes are mined"
    return replace(table, notes=(*table.notes, note))


def _columns(text: Bytes, cells: Ints, size: int) -> dict[str, Coded] | None:
    """None if there are too many."""
    rows, starts, colons, ends = cells
    kinds, _ = number_spans(text, starts, ends, b",")
    examples = np.zeros(kinds.max(initial=-1) + 1, np.intp)
    examples[kinds] = np.arange(len(kinds))
    names = _coded(text, starts[examples], colons[examples])
    if len(names.cells) > MAX_ATTRIBUTES:
        return None
    # Each column's kinds of cell come together, and count from 1. A row without one keeps 0.
    order, counts = np.argsort(names.places, kind="stable"), np.bincount(names.places)
    bounds = bounds_of(counts)
    places = np.argsort(order) - bounds[names.places] + 1
    grid = np.zeros((len(counts), size), np.int32)
    grid[names.places[kinds], rows] = places[kinds]
    values = _coded(text, colons[examples[order]] + 1, ends[examples[order]])
    listed = np.array(values.cells, object)[values.places].tolist()
    return {
        name: Coded([None, *listed[bounds[number] : bounds[number + 1]]], grid[number])
        for number, name in enumerate(names.cells)
    }


def _coded(text: Bytes, starts: Ints, ends: Ints) -> Coded:
    """Each span is a JSON value."""
    places, distinct = number_spans(text, starts, ends, b",")
    return Coded(orjson.loads(b"[%b]" % distinct), places)


@kernel(boundscheck=True)
def _find_cells(text: Bytes, bounds: Ints) -> tuple[Ints, Ints]:
    """Each attribute's row, start, colon and end, and each decision's start and end.

    A payload is as `records.parse` writes it: no white space, and plain values alone.
    """
    cells, count = np.empty((4, len(text) // _SHORTEST_CELL), np.int64), 0
    decisions = np.empty((2, len(bounds) - 1), np.int64)
    for row in range(len(bounds) - 1):
        place = bounds[row] + _BEFORE_ATTRIBUTES
        while text[place] == _QUOTE:
            colon = _end_of_value(text, place)
            end = _end_of_value(text, colon + 1)
            cells[0, count], cells[1, count] = row, place
            cells[2, count], cells[3, count] = colon, end
            place, count = end + (text[end] == _COMMA), count + 1
        decisions[0, row] = place + _BEFORE_DECISION
        decisions[1, row] = _end_of_value(text, place + _BEFORE_DECISION)
    return cells[:, :count], decisions


@subroutine
def _end_of_value(text: Bytes, start: int) -> int:
    is_string, is_escaped = text[start] == _QUOTE, False
    for place in range(start + 1, len(text)):
        byte = text[np.uint64(place)]
        if not is_string and byte in (_COMMA, _CLOSE):
            return place
        if is_string and byte == _QUOTE and not is_escaped:
            return place + 1
        is_escaped = byte == _BACKSLASH and not is_escaped
    return len(text)

"""Adjacency matrices and lists, which are told from edge lists by their shape."""

import re
from collections.abc import Iterator
from dataclasses import replace

from siftstream.errors import UserError
from siftstream.records.fields import Flags, find, key
from siftstream.records.tables import MAX_TITLES, SAMPLE_ROWS, Table, extent
from siftstream.records.values import is_number, number


def edges(table: Table, flags: Flags) -> Iterator[list[str]] | None:
    """As the rows of an edge list; None if the table is one already."""
    source, whole = table.source, replace(table, has_header=False)
    is_open = source.format in ("csv", "xlsx", None) and not flags
    # Names of groups may stand above a matrix's own.
    for matrix in (whole, replace(whole, titles=whole.titles + 1)) if is_open else ():
        if _is_matrix(matrix.sample):
            return _matrix_edges(matrix)
    if source.format == "adjacency-matrix":
        return _matrix_edges(whole)
    if is_open and not table.has_header and _is_list(whole.sample):
        source.note("read as an adjacency list; if it is none, give --format edges")
    elif source.format != "adjacency-list":
        return None
    rows = ([cell.strip().removesuffix(":") for cell in row] for row in whole.rows())
    return ([row[0], cell] for row in rows for cell in row if cell)


def _is_matrix(rows: list[list[str]]) -> bool:
    """The names down the side are those along the top, or a square has an empty diagonal."""
    if len(rows) < 3 or len(rows[1]) < 3:
        return False
    if len(rows[0]) > 3 and (_is_bare_square(rows) or _is_bare_square(rows[1:])):
        return True
    has_corner = len(rows[0]) < len(rows[1]) or not is_number(rows[0][0])
    has_numbers = all(is_number(cell) for row in rows[1:4] for cell in row[1:3] if cell)
    top, side = {key(name) for name in rows[0] if name}, {key(row[0]) for row in rows[1:]}
    # A name that is mistyped is left for `_matrix_edges` to name.
    fits = len(side) == len(rows) - 1 and len(side - top) <= (len(side) > 3)
    return has_corner and fits and (has_numbers or not rows[0][0])


def _is_bare_square(rows: list[list[str]]) -> bool:
    """Without names down the side. A large one is known by its first rows."""
    size = len(rows) if len(rows) < SAMPLE_ROWS - MAX_TITLES else max(len(rows), extent(rows[0]))
    return all(extent(row) == size and number(row[n]) == 0 for n, row in enumerate(rows))


def _is_list(rows: list[list[str]]) -> bool:
    """Each row starts with another node, and goes on with nodes where a weight would be."""
    rows = [list(filter(None, row)) for row in rows]
    firsts, widths = {row[0].removesuffix(":") for row in rows}, set(map(len, rows))
    further = [cell for row in rows for cell in row[2:]]
    is_weight = is_number if max(widths, default=0) == 3 else re.compile(r"\d*[.,]\d+").fullmatch
    if len(firsts) < len(rows) or any(map(is_weight, further)):
        return False
    nodes = firsts.union(*(row[1:2] for row in rows))
    is_ragged = len(widths) > 2 and max(widths) > 3
    return is_ragged or sum(cell in nodes for cell in further) > 0.8 * len(further)


def _matrix_edges(table: Table) -> Iterator[list[str]]:
    has_top = not _is_bare_square(table.sample)
    has_side = has_top and not _is_bare_square(table.sample[1:])
    top = table.sample[0][: extent(table.sample[0])]
    names = top if has_top else [str(n + 1) for n in range(len(top))]
    if has_side:
        # The corner may be missing, and the top may be in another letter case.
        side = dict.fromkeys(row[0].strip() for _, row in table.numbered)
        names = top[len(table.sample[0]) == len(table.sample[-1]) :]
        names = [name if name in side else find(side, [name]) or "" for name in names]
        if "" in names:
            stray = top[names.index("") - len(names)]
            raise UserError(f"the matrix has a column {stray!r}, but no such row")
    for place, row in enumerate(replace(table, has_header=has_top).rows()):
        name, *cells = row if has_side else [*names[place : place + 1], *row]
        if name.strip() not in names or not extent(cells) <= len(names) <= len(cells):
            raise UserError(f"the row {name!r} does not fit a square matrix")
        yield [name, name]
        pairs = zip(names, cells, strict=False)
        yield from ([name, other, cell] for other, cell in pairs if cell not in ("", "0"))

"""Adjacency matrices and lists, which are told from edge lists by their shape."""

import re
from collections.abc import Iterable, Iterator, Sequence

from siftstream.errors import UserError
from siftstream.records.delimited import Row
from siftstream.records.fields import find, key
from siftstream.records.values import is_number, number

# A fraction, or NetworkX's dictionary.
_WEIGHT = re.compile(r"\d*[.,]\d+$|\{")


def is_matrix(rows: Sequence[list[str]]) -> bool:
    """The names down the side are those along the top, or a square has an empty diagonal."""
    if len(rows) < 3 or len(rows[1]) < 3:
        return False
    if len(rows[0]) > 3 and (_is_bare_square(rows) or _is_bare_square(rows[1:])):
        return True
    if rows[0][0] and not all(is_number(cell) for row in rows[1:4] for cell in row[1:3] if cell):
        return False
    top = [name for name in rows[0][1 - len(rows[1]) :] if name]
    side = {key(row[0]) for row in rows[1:] if row[0]}
    has_corner = len(rows[0]) < len(rows[1]) or not is_number(rows[0][0])
    # A row of totals, or a name that is mistyped, is left for `matrix_edges` to name.
    strays = len(side - set(map(key, top)))
    is_distinct = len(set(top)) == len(top) and len({row[0] for row in rows[1:]}) == len(rows) - 1
    return has_corner and is_distinct and len(top) > 1 and strays <= (len(side) > 3)


def _is_bare_square(rows: Sequence[list[str]]) -> bool:
    """Without names down the side."""
    return all(len(row) == len(rows) and number(row[n]) == 0 for n, row in enumerate(rows))


def is_list(rows: Sequence[list[str]]) -> bool:
    """Each row starts with another node, and goes on with nodes where a weight would be."""
    rows = [list(filter(None, row)) for row in rows]
    firsts = {row[0].removesuffix(":") for row in rows}
    further = [cell for row in rows for cell in row[2:]]
    if len(firsts) < len(rows) or not further or any(map(_WEIGHT.match, further)):
        return False
    widths, nodes = set(map(len, rows)), firsts.union(*(row[1:2] for row in rows))
    if max(widths) == 3 and any(map(is_number, further)):
        return False
    is_ragged = len(widths) > 2 and max(widths) > 3
    return is_ragged or sum(cell in nodes for cell in further) > 0.8 * len(further)


def matrix_edges(rows: Iterable[Row]) -> Iterator[Row]:
    """As the rows of an edge list."""
    filled = [row for row in rows if any(row[1])]
    top, below = filled[0][1] if filled else [""], filled[1:]
    has_top = not (len(top) == len(below) + 1 and number(top[0]) == 0)
    has_side = has_top and not _is_bare_square([cells for _, cells in below])
    if has_side:
        side, top = [cells[0] for _, cells in below], top[1 - len(below[0][1]) :]
        known = set(side)
        names = [name if name in known or not name else find(side, [name]) for name in top]
        if strays := [name for name, found in zip(top, names, strict=True) if found is None]:
            raise UserError(f"header: the matrix has a column {strays[0]!r}, but no such row")
    else:
        side = top[-len(below) :] if has_top else [str(n + 1) for n in range(len(top))]
        names = [*side]
    for name, (line, cells) in zip(side, below if has_top else filled, strict=False):
        if len(cells) != len(names) + has_side or name not in names:
            raise UserError(f"line {line}: the row {name!r} does not fit a square matrix")
        yield line, [name, name]
        for other, cell in zip(names, cells[has_side:], strict=True):
            if cell not in ("", "0"):
                yield line, [name, other or "", cell]


def list_edges(rows: Iterable[Row]) -> Iterator[Row]:
    """As the rows of an edge list."""
    for line, cells in rows:
        yield from (
            (line, [cells[0].removesuffix(":"), cell.removesuffix(":")]) for cell in cells if cell
        )

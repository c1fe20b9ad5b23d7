"""Adjacency matrices and lists, which are told from edge lists by their shape."""

import re
from collections.abc import Iterable, Iterator, Sequence

from siftstream.errors import UserError
from siftstream.records.delimited import Row
from siftstream.records.values import is_number, number

# A fraction, or NetworkX's dictionary.
_WEIGHT = re.compile(r"\d*[.,]\d+$|\{")


def is_matrix(rows: Sequence[list[str]]) -> bool:
    """The names down the side are those along the top, or a square has an empty diagonal."""
    if len(rows) < 3 or len(rows[1]) < 3:
        return False
    if not all(is_number(cell) for row in rows[1:4] for cell in row[1:] if cell):
        return False
    if len(rows[0]) == len(rows) > 3 and all(
        row[n : n + 1] in (["0"], ["0.0"]) for n, row in enumerate(rows)
    ):
        return True
    top = rows[0][1 - len(rows[1]) :]
    side = [row[0] for row in rows[1:]]
    has_corner = len(rows[0]) < len(rows[1]) or not is_number(rows[0][0])
    return has_corner and len(set(top)) == len(top) and side == top[: len(side)]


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
    has_names = not (len(top) == len(below) + 1 and number(top[0]) == 0)
    names = top[-len(below) :] if has_names else [str(n + 1) for n in range(len(top))]
    for place, (line, cells) in enumerate(below if has_names else filled):
        if len(cells) != len(names) + has_names or (has_names and cells[0] not in names):
            raise UserError(f"line {line} does not fit a square matrix of {len(names):,} nodes")
        name = cells[0] if has_names else names[place]
        yield line, [name, name]
        for other, cell in zip(names, cells[has_names:], strict=True):
            if cell not in ("", "0"):
                yield line, [name, other, cell]


def list_edges(rows: Iterable[Row]) -> Iterator[Row]:
    """As the rows of an edge list."""
    for line, cells in rows:
        yield from (
            (line, [cells[0].removesuffix(":"), cell.removesuffix(":")]) for cell in cells if cell
        )

"""Delimited tables as people save them: any usual separator, titles, notes and empty rows."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from siftstream.errors import UserError

_SEPARATORS = "\t,;|"
_SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 20

csv.field_size_limit(2**30)


@dataclass(frozen=True)
class Table:
    """The first row of the table proper and those below it, with the line that each starts on."""

    header: list[str]
    rows: list[list[str]]
    lines: list[int]

    def column(self, *names: str) -> int | None:
        """The place of the first of these names that the header has, in any letter case."""
        header = [name.casefold() for name in self.header]
        return next((header.index(n.casefold()) for n in names if n.casefold() in header), None)


def parse_table(text: str, path: Path) -> Table:
    """Short and long rows are left as they are: only the caller knows what they mean."""
    if declared := re.match(r"sep=(.)(?=[\r\n])", text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _regularity(text[: 2**20], candidate))
    try:
        rows = list(_rows(text, separator))
    except csv.Error as error:
        raise UserError(f"{path} is not a readable table: {error}") from error
    if not rows:
        raise UserError(f"{path} is empty")
    start = _header_place([cells for _, cells in rows[:_SAMPLE_ROWS]])
    header = [name.strip() for name in rows[start][1]]
    body = rows[start + 1 :]
    return Table(header, [cells for _, cells in body], [line for line, _ in body])


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    line = 1
    for cells in reader:
        if any(map(str.strip, cells)):
            yield line, cells
        line = reader.line_num + 1


def _regularity(sample: str, separator: str) -> tuple[int, int]:
    """How many rows this separator splits into the same number of cells, and that number."""
    rows = itertools.islice(_rows(sample, separator), _SAMPLE_ROWS)
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    width, count = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
    return count, width


def _header_place(rows: list[list[str]]) -> int:
    """Titles and notes above a table fill fewer cells than its rows do."""
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    usual = max(Counter(filled).items(), key=lambda item: item[::-1])[0]
    for place, count in enumerate(filled[:_MAX_TITLE_ROWS]):
        # One short is allowed in a wide table, whose index column may have no name.
        if count >= (usual - 1 if usual > 3 else min(usual, 2)):
            return place
    return 0

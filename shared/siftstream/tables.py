"""Delimited tables as people save them: any usual separator, titles, units, totals, empty rows."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from siftstream.errors import UserError
from siftstream.files import raw_lines

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = "\t,;|"
_SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 20
_WIDE_ROW, _MAX_SHARED_CELLS = 8, 200_000
_FENCED = re.compile(r"(\s*)```[\w-]*[ \t]*([\r\n].*[\r\n])```\s*", re.DOTALL)
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,\s]*(?:[eE][-+]?\d+)?")
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum:?", re.IGNORECASE)
_UNIT = re.compile(r"(?!n/?a$|nan$|null$|none$|inf)[^\d?*#][^?*]{0,11}", re.IGNORECASE)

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
    """Short and long rows, and spaces after a cell, are left: only the caller knows their sense."""
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1] + fenced[2]
    if declared := re.match(r"\s*sep=(.)(?=[\r\n])", text):
        separator, text = declared[1], text[: declared.start(1) - 4] + text[declared.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _regularity(text[: 2**20], candidate))
    try:
        lines, rows = _split(text, separator)
    except (csv.Error, ValueError) as error:
        raise UserError(f"{path} is not a readable table: {error}") from error
    if not rows or not re.search(r"[^\s,;|]", text):
        raise UserError(f"{path} is empty")
    start = _header_place(rows[:_SAMPLE_ROWS])
    header = [name.strip() for name in rows[start]]
    del rows[: start + 1], lines[: start + 1]
    if len(rows) > 2 and _is_units(rows[0], rows[1:_SAMPLE_ROWS]):
        del rows[0], lines[0]
    if len(rows) > 1 and _is_total(rows[-1], rows, len(header)):
        del rows[-1], lines[-1]
    width = _extent(header)
    if width < len(header) and all(_extent(cells) <= width for cells in rows):
        for cells in (header, *rows):
            del cells[width:]
    return Table(header, rows, lines)


def _split(text: str, separator: str) -> tuple[list[int], list[list[str]]]:
    """The rows that are not blank, and their lines. A stray quote never swallows other rows."""
    try:
        return _numbered(_reader(raw_lines(text), separator, strict=True))
    except csv.Error:
        if separator == "\t":
            # Most tab-separated files have no quoting, so their quotes are text.
            return _numbered(csv.reader(raw_lines(text), delimiter="\t", quoting=csv.QUOTE_NONE))
    source = list(raw_lines(text))
    reader, start = _reader(source, separator), 0
    for _ in reader:
        if reader.line_num > start + 1:
            try:
                list(_reader(source[start : reader.line_num], separator, strict=True))
            except csv.Error:
                raise csv.Error(f"a quote on line {start + 1} is not closed") from None
        start = reader.line_num
    return _numbered(_reader(source, separator))


def _reader(source: Iterable[str], separator: str, strict: bool = False) -> "Reader":
    return csv.reader(source, delimiter=separator, skipinitialspace=separator != " ", strict=strict)


def _numbered(reader: "Reader") -> tuple[list[int], list[list[str]]]:
    lines, rows, line = [], [], 1
    seen: dict[str, str] = {}
    for cells in reader:
        if any(map(str.strip, cells)):
            # A wide table repeats its cells, and one copy of each takes a sixth of the memory.
            if len(cells) >= _WIDE_ROW and len(seen) < _MAX_SHARED_CELLS:
                cells[:] = map(seen.setdefault, cells, cells)
            lines.append(line)
            rows.append(cells)
        line = reader.line_num + 1
    return lines, rows


def _regularity(sample: str, separator: str) -> tuple[float, bool, int]:
    """The share of rows that this separator splits into equally many cells, then tie-breakers."""
    reader = _reader(raw_lines(sample), separator)
    rows = (cells for cells in reader if any(map(str.strip, cells)))
    sizes = [len(cells) for cells in itertools.islice(rows, _SAMPLE_ROWS)]
    widths = Counter(size for size in sizes if size > 1)
    width, count = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
    # Texts hold commas far more often than tabs.
    return count / max(len(sizes), 1), count > 0 and separator == "\t", width


def _extent(cells: list[str]) -> int:
    """A row's length without the empty cells at its end."""
    length = len(cells)
    while length and not cells[length - 1].strip():
        length -= 1
    return length


def _is_number(cell: str) -> bool:
    return len(cell) < 64 and _NUMBER.fullmatch(cell.strip()) is not None


def _header_place(rows: list[list[str]]) -> int:
    """Titles, notes and group names above a table fill fewer cells than its header does."""
    usual = max(Counter(map(_extent, rows)).items(), key=lambda item: item[::-1])[0]
    top = rows[:_MAX_TITLE_ROWS]
    for place, cells in enumerate(top):
        # An index column often has no name.
        filled = 1 + sum(bool(cell.strip()) for cell in cells[1:])
        if 2 * filled <= usual:
            continue
        if _extent(cells) < usual or re.match(r"#.*:|.*:\s*$", cells[0]):
            # A note such as `Exported,2024`, unless the first full row is data and no header.
            full = next((row for row in top[place + 1 :] if _extent(row) >= usual), None)
            if usual > 1 and full and not any(map(_is_number, full)):
                continue
        return place
    return 0


def _is_units(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a row holds nothing but short words, each above a column of numbers."""
    units = {place: cell.strip() for place, cell in enumerate(cells) if cell.strip()}
    if set(units.values()) == {"-"} and len(units) == len(cells):
        return False
    return all(
        _UNIT.fullmatch(unit)
        and not _is_number(unit)
        and 2 * sum(_is_number(row[place]) for row in below if place < len(row)) > len(below)
        for place, unit in units.items()
    )


def _is_total(cells: list[str], rows: list[list[str]], width: int) -> bool:
    """Whether the last row is `Total` with numbers beside it, and either has gaps or adds up."""
    sums = {place: cell for place, cell in enumerate(cells) if place and cell.strip()}
    if not _TOTAL.fullmatch(cells[0].strip()) or not all(map(_is_number, sums.values())):
        return False
    if len(sums) < width - 1:
        return True
    for place, cell in sums.items():
        try:
            above = sum(float(row[place].strip() or 0) for row in rows[:-1] if place < len(row))
            if len(rows) > 2 and abs(above - float(cell)) <= 1e-6 * abs(above):
                return True
        except ValueError:
            continue
    return False

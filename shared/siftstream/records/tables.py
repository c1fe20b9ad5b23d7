"""Delimited tables as people save them: any usual separator, titles, units, totals, empty rows."""

import csv
import itertools
import math
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from siftstream.errors import UserError
from siftstream.records.files import raw_lines, read_pieces

if TYPE_CHECKING:
    from _csv import Reader

Row = tuple[int, list[str]]

MAX_CHARACTERS = 400_000_000
_SEPARATORS = "\t,;|"
_SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 20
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


def read_whole(path: Path) -> list[str]:
    """A file's text in pieces of whole lines, to be read more than once. There is at least one."""
    pieces, size = [], 0
    for piece in read_pieces(path):
        if (size := size + len(piece)) > MAX_CHARACTERS:
            raise UserError(f"{path} is over the limit of {MAX_CHARACTERS:,} characters; split it")
        pieces.append(piece)
    return pieces or [""]


def parse_table(text: str, path: Path) -> Table:
    table = Rows([text], path)
    rows = list(table)
    return Table(table.header, [cells for _, cells in rows], [line for line, _ in rows])


class Rows:
    """A table's header and, each time it is iterated, the rows below with their first lines.

    Short and long rows, and spaces after a cell, are left: only the caller knows their sense.
    """

    def __init__(self, pieces: Sequence[str], path: Path) -> None:
        text = pieces[0]
        if fenced := _FENCED.fullmatch(text):
            text = fenced[1] + fenced[2]
        if declared := re.match(r"\s*sep=([^\r\n\"])(?=[\r\n])", text):
            separator, text = declared[1], text[: declared.start(1) - 4] + text[declared.end() :]
        else:
            separator = max(_SEPARATORS, key=lambda each: _regularity(text[: 2**20], each))
        self._split = _splitter([text, *pieces[1:]], separator, path)
        numbered = list(itertools.islice(_numbered(self._split()), _SAMPLE_ROWS))
        top = [cells for _, cells in numbered]
        if not top or not re.search(r"[^\s,;|]", text):
            raise UserError(f"{path} is empty")
        start = _header_place(top)
        self.header, below = [name.strip() for name in top[start]], top[start + 1 :]
        self.header_line = numbered[start][0]
        self._first = start + 1 + (len(below) > 2 and _is_units(below[0], below[1:]))
        self._width: int | None = None
        width = _extent(self.header)
        if width < len(self.header) and all(_extent(cells) <= width for _, cells in self):
            self.header, self._width = self.header[:width], width

    def __iter__(self) -> Iterator[Row]:
        rows, count = self._with_total(), 0
        if (last := next(rows, None)) is None:
            return
        for row in rows:
            yield last
            last, count = row, count + 1
        if not (count and _is_total(last[1], self._with_total(), count, len(self.header))):
            yield last

    def _with_total(self) -> Iterator[Row]:
        rows = itertools.islice(_numbered(self._split()), self._first, None)
        return rows if self._width is None else ((n, cells[: self._width]) for n, cells in rows)


def _splitter(pieces: Sequence[str], separator: str, path: Path) -> Callable[[], "Reader"]:
    """A way to read the text in which a stray quote never swallows other rows."""
    if any('"' in piece for piece in pieces) and not _is_well_quoted(raw_lines(pieces), separator):
        if separator == "\t":
            # Most tab-separated files have no quoting, so their quotes are text.
            return lambda: csv.reader(raw_lines(pieces), delimiter="\t", quoting=csv.QUOTE_NONE)
        ahead, behind = itertools.tee(raw_lines(pieces))
        reader, start = _reader(ahead, separator), 0
        for _ in reader:
            lines = list(itertools.islice(behind, reader.line_num - start))
            if len(lines) > 1 and not _is_well_quoted(lines, separator):
                raise UserError(
                    f"{path} is not a readable table: a quote on line {start + 1} is not closed"
                )
            start = reader.line_num
    return lambda: _reader(raw_lines(pieces), separator)


def _is_well_quoted(lines: Iterable[str], separator: str) -> bool:
    try:
        deque(_reader(lines, separator, strict=True), maxlen=0)
    except csv.Error:
        return False
    return True


def _reader(source: Iterable[str], separator: str, strict: bool = False) -> "Reader":
    return csv.reader(source, delimiter=separator, skipinitialspace=separator != " ", strict=strict)


def _numbered(reader: "Reader") -> Iterator[Row]:
    """The rows that are not blank."""
    line = 1
    for cells in reader:
        if any(map(str.strip, cells)):
            yield line, cells
        line = reader.line_num + 1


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


def _is_total(cells: list[str], rows: Iterable[Row], count: int, width: int) -> bool:
    """Whether it is `Total` with numbers beside it, and has gaps or adds up `count` rows."""
    stated = {place: cell for place, cell in enumerate(cells) if place and cell.strip()}
    if not _TOTAL.fullmatch(cells[0].strip()) or not all(map(_is_number, stated.values())):
        return False
    if len(stated) < width - 1:
        return True
    sums = dict.fromkeys(stated, 0.0)
    for _, row in itertools.islice(rows, count):
        for place in sums:
            sums[place] += _amount(row[place]) if place < len(row) else 0
    return count > 1 and any(
        abs(above - _amount(stated[place])) <= 1e-6 * abs(above) for place, above in sums.items()
    )


def _amount(cell: str) -> float:
    try:
        return float(cell.strip() or 0)
    except ValueError:
        return math.nan

"""The table among a file's rows, without the titles, units and totals that people add."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from siftstream.errors import UserError
from siftstream.records.delimited import SAMPLE_ROWS, Row
from siftstream.records.files import note
from siftstream.records.values import amount, is_number, number

_MAX_TITLE_ROWS = 20
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum:?", re.IGNORECASE)
_UNIT = re.compile(r"(?!n/?a$|nan$|null$|none$|inf)[^\d?*#][^?*]{0,11}", re.IGNORECASE)


class Table:
    """A header, and a sample of the rows below it to tell what the columns hold."""

    def __init__(self, rows: Iterable[Row], path: Path) -> None:
        """`rows` is read more than once."""
        self.source_rows, self.path = rows, path
        top = list(itertools.islice(rows, SAMPLE_ROWS))
        if not any(re.search(r"[^\s,;|]", cell) for _, row in top for cell in row):
            raise UserError(f"{path} is empty")
        cells = [each for _, each in top]
        self.titles = _header_place(cells)
        self.header = [name.strip() for name in cells[self.titles]]
        self._top, below = top, cells[self.titles + 1 :]
        self._has_units = len(below) > 2 and _is_units(below[0], below[1:])
        self.sample = below[self._has_units :]
        width = _extent(self.header)
        if width < len(self.header) and all(_extent(row) <= width for _, row in rows):
            del self.header[width:]

    def rows(self, has_header: bool = True) -> Iterator[Row]:
        """The data. Short and long rows are left, since only the caller knows their sense."""
        for line, cells in self._top[: self.titles]:
            self._skip(line, cells, "a title")
        if has_header and self._has_units:
            self._skip(*self._top[self.titles + 1], "a row of units")
        first = self.titles + (1 + self._has_units) * has_header
        header, last, repeats = self._top[self.titles][1] if has_header else None, None, 0
        for row in itertools.islice(self.source_rows, first, None):
            # Files that were joined end to end repeat their header.
            if row[1] == header:
                repeats += 1
                continue
            if last:
                yield last
            last = row
        if repeats:
            note(f"{self.path}: skipped the repeats of the header ({repeats:,} in all)")
        if last and _is_total(last[1], itertools.islice(self.source_rows, first, None)):
            self._skip(*last, "a total")
        elif last:
            yield last

    def names(self, has_header: bool = True) -> list[str]:
        """A column without a name is called after its place."""
        names = [name * has_header or f"column {n}" for n, name in enumerate(self.header, 1)]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise UserError(f"{self.path} has two columns named {repeated[0]!r}")
        return names

    def full_rows(self, has_header: bool = True) -> Iterator[Row]:
        """The data, with a cell for each column."""
        width, short = len(self.header), []
        for line, cells in self.rows(has_header):
            if len(cells) < width:
                short.append(line)
                cells = cells + [""] * (width - len(cells))
            elif len(cells) > width and _extent(cells) > width:
                raise UserError(
                    f"{self.path}, line {line}: {len(cells)} cells, but the header has {width}; "
                    "put quotes around texts that hold the separator"
                )
            yield line, cells
        if short:
            note(f"{self.path}: line {short[0]} ends early ({len(short):,} in all)")

    def records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        names = self.names()
        return ((line, dict(zip(names, cells, strict=False))) for line, cells in self.full_rows())

    def _skip(self, line: int, cells: list[str], what: str) -> None:
        text = " ".join(filter(None, cells))
        note(f"{self.path}, line {line}: skipped {text[:40]!r} as {what}")


def _extent(cells: list[str]) -> int:
    """A row's length without the empty cells at its end."""
    length = len(cells)
    while length and not cells[length - 1].strip():
        length -= 1
    return length


def _is_amount(cell: str) -> bool:
    return is_number(amount(cell.strip())[0])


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
            if usual > 1 and full and not any(map(is_number, map(str.strip, full))):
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
        and not _is_amount(unit)
        and 2 * sum(_is_amount(row[place]) for row in below if place < len(row)) > len(below)
        for place, unit in units.items()
    )


def _is_total(last: list[str], rows: Iterable[Row]) -> bool:
    """Whether the last of these rows is `Total`, beside nothing or the sum of a column."""
    stated = {place: cell for place, cell in enumerate(last) if place and cell.strip()}
    if not _TOTAL.fullmatch(last[0].strip()) or not all(map(_is_amount, stated.values())):
        return False
    sums = dict.fromkeys(itertools.product(stated, ".,"), 0.0)
    for _, row in rows:
        for place, mark in sums:
            value = number(amount(row[place].strip())[0], mark) if place < len(row) else 0
            sums[place, mark] += 0 if math.isnan(value) else value
    # The sums include the last row.
    return (not stated and len(last) > 2) or any(
        total
        and math.isclose(total, 2 * number(amount(stated[place].strip())[0], mark), rel_tol=1e-4)
        for (place, mark), total in sums.items()
    )

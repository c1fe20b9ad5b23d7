"""The table among a file's rows, without the titles, units and totals that people add."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product, starmap

from siftstream.errors import UserError
from siftstream.records import libraries
from siftstream.records.delimited import Delimited, Row
from siftstream.records.source import Source
from siftstream.records.values import amount, is_amount, is_number, number

SAMPLE_ROWS, MAX_TITLES = 500, 20
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum:?", re.IGNORECASE)
_UNIT = re.compile(r"(?!n/?a$|nan$|null$|none$|inf)[^\d?*#][^?*]{0,11}", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """A lane that knows better what its header looks like replaces `titles` or `has_header`."""

    source: Source
    # These are read more than once.
    numbered: Iterable[Row]
    # The first rows, titles included, with their cells stripped.
    top: list[list[str]]
    titles: int
    has_header: bool = True

    @classmethod
    def of(cls, source: Source, rows: Iterable[Row] | None = None) -> "Table":
        if rows is None:
            rows = libraries.rows(source)
        top = [[cell.strip() for cell in cells] for _, cells in islice(rows, SAMPLE_ROWS)]
        if not any(re.search(r"[^,;|]", cell) for row in top for cell in row):
            raise UserError("the file is empty")
        return cls(source, rows, top, _titles(top))

    @cached_property
    def names(self) -> list[str]:
        """A column without a name is called after its place."""
        first = self.top[self.titles]
        width = extent(first)
        if width < len(first) and any(extent(cells) > width for _, cells in self.numbered):
            width = len(first)
        return [name * self.has_header or f"column {n}" for n, name in enumerate(first[:width], 1)]

    @property
    def sample(self) -> list[list[str]]:
        return self.top[self.titles + self.has_header :]

    @property
    def separator(self) -> str:
        """As it is written between cells; empty if the file is no delimited text."""
        rows = self.numbered
        return rows.separator + " " * rows.is_padded if isinstance(rows, Delimited) else ""

    def column(self, place: int) -> list[str]:
        """Its filled cells in the sample."""
        return [row[place] for row in self.sample if place < len(row) and row[place]]

    def rows(self) -> Iterator[list[str]]:
        """The data, with rows of any length."""
        if isinstance(self.numbered, Delimited):
            self.numbered.check_quotes()
        source, rows = self.source, iter(self.numbered)
        for cells in source.following(islice(rows, self.titles)):
            self._skip(cells, "a title")
        header = next(rows)[1] if self.has_header else None
        if header and self._has_units():
            self._skip(next(source.following(rows)), "a row of units")
        # In one column, a text may equal the header.
        header = header if len(self.names) > 1 else None
        # One row behind, to know the last.
        source.line, last = next(rows, (0, []))
        for line, cells in rows:
            if last == header:
                source.note("skipped a repeat of the header")
            else:
                yield last
            source.line, last = line, cells
        if last and self._is_total(last):
            self._skip(last, "a total")
        elif last and last != header:
            yield last
        source.line = 0

    def full_rows(self, text: int | None = None) -> Iterator[list[str]]:
        """With a cell for each name. If the last is the `text`, its separators need no quotes."""
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            raise UserError(f"there are two columns named {repeated[0]!r}")
        width, last = len(self.names), extent(self.top[self.titles]) - 1
        may_spill = text == last and self.separator
        for cells in self.rows():
            if may_spill and len(cells) > last + 1 and any(cells[last + 1 :]):
                cells[last:] = [self.separator.join(cells[last : extent(cells)])]
                self.source.note("joined extra cells to the text")
            elif len(cells) < width:
                self.source.note("the row ends early")
            elif len(cells) > width and extent(cells) > width:
                raise UserError(
                    f"{len(cells)} cells, but the header has {width}; "
                    "put quotes around texts that hold the separator"
                )
            yield cells if len(cells) >= width else cells + [""] * (width - len(cells))

    def _skip(self, cells: list[str], what: str) -> None:
        self.source.note(f"skipped {' '.join(filter(None, cells))[:40]!r} as {what}")

    def _has_units(self) -> bool:
        """Whether the first row holds nothing but short words, each above a column of numbers."""
        if len(self.sample) < 3 or set(self.sample[0]) == {"-"}:
            return False
        return all(
            _UNIT.fullmatch(unit)
            and not is_amount(unit)
            and 2 * sum(map(is_amount, self.column(place))) >= len(self.sample)
            for place, unit in enumerate(self.sample[0])
            if unit
        )

    def _is_total(self, last: list[str]) -> bool:
        """Whether the last row is `Total`, beside nothing or the sum of a column."""
        stated = {place: cell for place, cell in enumerate(last) if place and cell.strip()}
        if not _TOTAL.fullmatch(last[0].strip()) or not all(map(is_amount, stated.values())):
            return False

        def is_sum(place: int, mark: str) -> bool:
            rows = islice(self.numbered, self.titles + self.has_header, None)
            cells = (amount(row[place])[0] for _, row in rows if place < len(row))
            *above, total = (number(cell, mark) for cell in cells)
            added = sum(each for each in above if not math.isnan(each))
            return total != 0 and math.isclose(added, total, rel_tol=2e-4)

        # Each try reads the whole table.
        tries = islice(product(stated, ".,"), 10)
        return any(starmap(is_sum, tries)) if stated else len(last) > 2


def extent(cells: list[str]) -> int:
    """A row's length without the empty cells at its end."""
    length = len(cells)
    while length and not cells[length - 1].strip():
        length -= 1
    return length


def _titles(rows: list[list[str]]) -> int:
    """Titles, notes and group names above a table fill fewer cells than its header does."""
    usual = max(Counter(map(extent, rows)).items(), key=lambda item: item[::-1])[0]
    top = rows[:MAX_TITLES]
    for place, cells in enumerate(top):
        # A note such as `Exported,2024` is one only if the next full row is no data.
        full = next((row for row in top[place + 1 :] if extent(row) >= usual), ["0"])
        is_note = extent(cells) < usual or re.match(r"#.*:|.*:$", cells[0])
        # An index column often has no name.
        is_sparse = 2 * (1 + sum(map(bool, cells[1:]))) <= usual
        if not is_sparse and not (is_note and usual > 1 and not any(map(is_number, full))):
            return place
    return 0

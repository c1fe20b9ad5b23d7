"""Delimited text as rows of cells."""

import csv
import itertools
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from siftstream.errors import UserError
from siftstream.records.files import lines_of

if TYPE_CHECKING:
    from _csv import Reader

# The line that a row starts on, and its cells.
Row = tuple[int, list[str]]

SAMPLE_ROWS = 200

csv.field_size_limit(2**30)


class Delimited:
    """Iterating gives the rows that are not blank. A stray quote never swallows other rows."""

    def __init__(self, utf8: bytes, path: Path, separator: str | None = None) -> None:
        if declared := re.match(rb'(\s*)sep=([^\r\n"\x80-\xff])(?=[\r\n])', utf8):
            separator, utf8 = declared[2].decode(), declared[1] + utf8[declared.end() :]
        self._utf8, self._path = utf8, path
        head = utf8[: 2**20].decode(errors="ignore").encode()
        self.separator = separator or max("\t,;|", key=lambda each: _regularity(head, each))
        # Spaces after a separator are otherwise kept, for texts that hold it without quotes.
        mark = re.escape(self.separator).encode()
        first = next((line for line in head.split(b"\n", 20) if re.search(mark, line)), b"")
        self.is_padded = not re.search(mark + rb"\S", first) or bool(
            re.search(mark + rb' +"[^"]', head)
        )
        self.has_quoting = b'"' in utf8

    def __iter__(self) -> Iterator[Row]:
        reader, line = self._reader(lines_of(self._utf8)), 1
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = reader.line_num + 1

    def checked(self) -> "Delimited":
        if not self.has_quoting or self._is_well_quoted(lines_of(self._utf8)):
            return self
        if self.separator == "\t":
            # Most tab-separated files have no quoting, so their quotes are text.
            self.has_quoting = False
            return self
        reader, behind, start = self._reader(lines_of(self._utf8)), lines_of(self._utf8), 0
        for _ in reader:
            lines = list(itertools.islice(behind, reader.line_num - start))
            if len(lines) > 1 and not self._is_well_quoted(lines):
                raise UserError(f"{self._path}: a quote on line {start + 1} is not closed")
            start = reader.line_num
        return self

    def _is_well_quoted(self, lines: Iterable[str]) -> bool:
        try:
            deque(self._reader(lines, strict=True), maxlen=0)
        except csv.Error:
            return False
        return True

    def _reader(self, lines: Iterable[str], strict: bool = False) -> "Reader":
        return csv.reader(
            lines,
            delimiter=self.separator,
            skipinitialspace=self.is_padded,
            strict=strict,
            quoting=csv.QUOTE_MINIMAL if self.has_quoting else csv.QUOTE_NONE,
        )


def _regularity(head: bytes, separator: str) -> tuple[float, bool, int]:
    """The share of rows that this separator splits into equally many cells, then tie-breakers."""
    reader = csv.reader(lines_of(head), delimiter=separator, skipinitialspace=True)
    rows = (cells for cells in reader if any(map(str.strip, cells)))
    sizes = [len(cells) for cells in itertools.islice(rows, SAMPLE_ROWS)]
    widths = Counter(size for size in sizes if size > 1)
    width, count = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
    # Texts hold commas far more often than tabs.
    return count / max(len(sizes), 1), count > 0 and separator == "\t", width

"""Delimited text as rows of cells."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from siftstream.errors import UserError
from siftstream.records.files import lines_of

# The line that a row starts on, and its cells.
Row = tuple[int, list[str]]
# For a file of one column.
NO_SEPARATOR = "\x1f"

csv.field_size_limit(2**30)


class Delimited:
    """Iterating gives the rows that are not blank."""

    def __init__(self, utf8: bytes, separator: str | None = None, has_quoting: bool = True) -> None:
        if declared := re.match(rb'(\s*)sep=([^\r\n"\x80-\xff])(?=[\r\n])', utf8):
            separator, utf8 = declared[2].decode(), declared[1] + utf8[declared.end() :]
        self._utf8, head = utf8, lines_of(utf8).readlines(2**16)
        self.separator = mark = separator or max("\t,;|", key=lambda each: _regularity(head, each))
        # Spaces after a separator are otherwise kept, for texts that hold it without quotes.
        first = next((line for line in head if mark in line), "")
        self.is_padded = mark == " " or not re.search(re.escape(mark) + r"\S", first)
        self.is_padded |= any(re.search(re.escape(mark) + r' +"[^"]', line) for line in head)
        self.has_quoting = has_quoting and b'"' in utf8
        if self.has_quoting and mark in ("\t", NO_SEPARATOR):
            # Most such files have no quoting, and their quotes are text.
            self.has_quoting = self._is_well_quoted(lines_of(utf8))

    def __iter__(self) -> Iterator[Row]:
        reader, line = self._reader(lines_of(self._utf8)), 1
        for cells in reader:
            if cells and (cells[0].strip() or "".join(cells).strip()):
                yield line, cells
            line = reader.line_num + 1

    def check_quotes(self) -> None:
        """A stray quote must not swallow the rows below it."""
        if not self.has_quoting or self._is_well_quoted(lines_of(self._utf8)):
            return
        reader, behind, start = self._reader(lines_of(self._utf8)), lines_of(self._utf8), 0
        for _ in reader:
            lines = list(islice(behind, reader.line_num - start))
            if len(lines) > 1 and not self._is_well_quoted(lines):
                raise UserError(f"a quote on line {start + 1} is not closed")
            start = reader.line_num

    def _is_well_quoted(self, lines: Iterable[str]) -> bool:
        try:
            deque(self._reader(lines, strict=True), maxlen=0)
        except csv.Error:
            return False
        return True

    def _reader(self, lines: Iterable[str], strict: bool = False) -> Any:
        return csv.reader(
            lines,
            delimiter=self.separator,
            skipinitialspace=self.is_padded,
            strict=strict,
            quoting=csv.QUOTE_MINIMAL if self.has_quoting else csv.QUOTE_NONE,
        )


def _regularity(lines: list[str], separator: str) -> tuple[float, bool, int]:
    """The share of rows that this separator splits into equally many cells, then tie-breakers."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    sizes = [len(cells) for cells in islice(reader, 200) if "".join(cells).strip()]
    widths = Counter(size for size in sizes if size > 1)
    width, count = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
    # Texts hold commas far more often than tabs.
    return count / max(len(sizes), 1), count > 0 and separator == "\t", width

"""Files of texts, for messages and documents: tables, lists of objects, or a text on each line."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from siftstream.errors import UserError
from siftstream.records.delimited import Delimited
from siftstream.records.fields import find
from siftstream.records.files import note
from siftstream.records.source import Source
from siftstream.records.tables import Table

_NO_SEPARATOR = "\x1f"


def joined(parts: Iterable[object]) -> str:
    return "\n\n".join(str(part) for part in parts if part not in (None, ""))


def _has_text_column(source: Source, text_names: Sequence[str]) -> bool:
    """Whether text of no known format is a table. Prose can start with `Text, call or write`."""
    with suppress(UserError):
        table, separator = source.unquoted_table(), source.delimited().separator
        header = [name.strip('"') for name in table.header]
        is_prose = any(len(name.split()) > 3 or re.search(r"[!?]$", name) for name in header)
        if is_prose or len(header) < 2 or not find(header, text_names):
            return False
        if separator == "\t" or find(header, ("id", "label", "sender", "time", "date")):
            return True
        line = next(line for _, line in source.lines() if table.header[1] in line)
        return f"{separator} " not in line
    return False


def one_column(source: Source, text_names: Sequence[str]) -> Iterator[tuple[int, str]]:
    """A text on each line, perhaps below a heading such as `text`; in CSV, perhaps in quotes."""
    lines, heading = source.lines(), _heading_line(source, text_names)
    if source.format == "csv" or (heading and re.search(rb'(?m)^"', source.utf8)):
        rows = Delimited(source.utf8, source.path, _NO_SEPARATOR).checked()
        lines = ((line, _NO_SEPARATOR.join(cells)) for line, cells in rows)
    if heading > (source.format == "csv"):
        note(f"{source.path}: skipped up to line {heading} as a header; see --format lines")
    return itertools.dropwhile(lambda numbered: numbered[0] <= heading, lines)


def text_table(source: Source, text_names: Sequence[str]) -> Table | None:
    """The table, if the file is one with a column of texts."""
    if source.format == "lines" or not source.content.strip():
        return None
    if source.format in ("csv", None):
        is_named = source.reading.text or _has_text_column(source, text_names)
        if not is_named and (source.format is None or _heading_line(source, text_names)):
            return None
    return source.table()


def _heading_line(source: Source, text_names: Sequence[str]) -> int:
    """The line that is just the name of a text column, or 0. In CSV, titles may come first."""
    top = itertools.islice(source.lines(), {"csv": 4, None: 1}.get(source.format, 0))
    return next((number for number, line in top if find([line.strip('",;')], text_names)), 0)

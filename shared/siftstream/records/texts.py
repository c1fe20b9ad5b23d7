"""Files of texts, for messages and documents: tables, lists of objects, or a text on each line."""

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
    lines = source.lines()
    first = next(source.lines(), (0, ""))[1]
    has_heading = source.format != "lines" and find([first.strip('",;')], text_names)
    if source.format == "csv" or (has_heading and re.search(rb'(?m)^"', source.utf8)):
        rows = Delimited(source.utf8, source.path, _NO_SEPARATOR).checked()
        lines = ((line, _NO_SEPARATOR.join(cells)) for line, cells in rows)
    if has_heading and (heading := next(lines, None)) and source.format != "csv":
        note(f"{source.path}, line {heading[0]}: skipped {first!r} as a header; see --format lines")
    return lines


def text_table(source: Source, text_names: Sequence[str]) -> Table | None:
    """The table, if the file is one with a column of texts."""
    if source.format == "lines" or not source.content.strip():
        return None
    if source.format in ("csv", None):
        first = next(source.lines(), (0, ""))[1].strip('",;')
        is_named = source.reading.text or _has_text_column(source, text_names)
        if not is_named and (source.format is None or find([first], text_names)):
            return None
    return source.table()

"""Tables from files: delimited text, or JSON objects that are rows or rules.records."""

import gc
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from siftstream import files
from siftstream.errors import UserError
from siftstream.rules.engine import cells
from siftstream.rules.engine.table import Table, check_size, find_name, matching_name
from siftstream.tables import parse_table

Columns = dict[str, Sequence[Any]]

_SAMPLE_ROWS = 1000
_FEWEST_ROW_NUMBERS = 4


def read_table(
    path: str | PathLike[str],
    decision: str | bool = True,
    *,
    id_column: str | None = None,
    ignore: Collection[str] = (),
) -> Table:
    """`decision` is a column's name, True for the last column, or False for none.

    The column of ids is no attribute. Unless named, it is `id` or a first column that numbers the
    rows; an empty name says that there is none.
    """
    return table_of(files.read_text(Path(path)), Path(path), decision, id_column, ignore)


def table_of(
    text: str,
    path: Path,
    decision: str | bool = True,
    id_column: str | None = None,
    ignore: Collection[str] = (),
    needed: Collection[str] = (),
) -> Table:
    """Columns that are `needed` are never taken for ids."""
    notes: list[str] = []
    # Millions of cells hold no cycles, and looking for some would double the time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        columns = _json_columns(text, path) if is_json(text) else _text_columns(text, path, notes)
    finally:
        if collecting:
            gc.enable()
    if not any(map(len, columns.values())):
        raise UserError(f"{path} has no rows")
    for name in {find_name(name, columns) for name in ignore}:
        del columns[name]
    last = list(columns)[-1:] if decision is True else []
    chosen = [find_name(decision, columns)] if isinstance(decision, str) else last
    if id_column is None:
        id_column = _id_column(columns, [*chosen, *needed], notes)
    ids = columns.pop(find_name(id_column, columns)) if id_column else None
    if chosen and len(columns) < 2:
        raise UserError(
            f"{path} needs a column beside the decision; use commas, semicolons or tabs"
        )
    table = Table.from_columns(columns)
    table = table.deciding(chosen[0]) if chosen else table
    if last and table.decision and len(table.decision.values) == 1:
        notes.append(f"The last column, {last[0]!r}, has one value; is another one the decision?")
    ids = ids and [each.strip() if isinstance(each, str) else each for each in ids]
    return replace(table, ids=ids, notes=(*notes, *table.notes))


def is_json(text: str) -> bool:
    """Also below a comment or a fence, so that the error is about that and no table is made up."""
    return re.match(r'(?:[#/`].*\n){0,20}\s*(\[\s*)?\{\s*["}]', text) is not None


def is_record(fields: dict[str, Any]) -> bool:
    """Whether an object is a rules.records record, and not a plain row."""
    return isinstance(fields.get("attributes"), dict) or fields.get("deleted") is True


def _json_columns(text: str, path: Path) -> Columns:
    rows = list(_json_rows(text, path))
    names = dict.fromkeys(name for row in rows for name in row)
    if "decision" in names:
        names["decision"] = names.pop("decision")
    check_size(len(rows), len(names) - ("id" in names))
    return {name: [row.get(name) for row in rows] for name in names}


def _json_rows(text: str, path: Path) -> Iterator[dict[str, Any]]:
    collections = set()
    for line, fields in files.json_objects(text, path):
        if not is_record(fields):
            yield fields
            continue
        collections.add(str(fields.get("collection") or "default"))
        if fields.get("deleted") or len(collections) > 1:
            raise UserError(f"{path}, record {line}: a table is one collection without deletions")
        own = {name: fields[name] for name in ("id", "decision") if name in fields}
        if clash := own.keys() & fields["attributes"].keys():
            raise UserError(f"{path}, record {line}: rename the attribute {min(clash)!r}")
        yield fields["attributes"] | own


def _text_columns(text: str, path: Path, notes: list[str]) -> Columns:
    table = parse_table(text, path)
    header, rows, lines = table.header, table.rows, table.lines
    if _is_data(header, rows):
        notes.append("The table has no header, so its columns are named by their place")
        header, rows, lines = [""] * len(header), [header, *rows], [1, *lines]
    elif header in rows:
        # Files that were joined end to end.
        lines = [line for line, row in zip(lines, rows, strict=True) if row != header]
        rows = [row for row in rows if row != header]
    names = [name or f"column {place}" for place, name in enumerate(header, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise UserError(f"{path} has two columns named {repeated[0]!r}")
    width, short = len(names), []
    check_size(len(rows), width - 1)
    for line, row in zip(lines, rows, strict=True):
        if len(row) < width:
            short.append(line)
            row += [""] * (width - len(row))
        elif len(row) > width and any(map(str.strip, row[width:])):
            raise UserError(f"{path}, line {line}: {len(row)} cells, but the header has {width}")
    if short:
        notes.append(f"Line {short[0]} ends early ({len(short):,} in all); the rest is missing")
    return dict(zip(names, zip(*rows, strict=False), strict=False))


def _is_data(header: list[str], rows: list[list[str]]) -> bool:
    """Whether each cell of the first row is a number, missing, or found again below itself."""
    below = [row for row in rows[:_SAMPLE_ROWS] if row != header]
    if not below or header == [str(place) for place in range(len(header))]:
        return False
    return all(
        (value := cells.tidy(cell)) is None
        or cells.is_number(value)
        or any(row[place].strip() == cell for row in below if place < len(row))
        for place, cell in enumerate(header)
    )


def _id_column(columns: Columns, taken: list[str], notes: list[str]) -> str | None:
    free = [name for name in columns if matching_name(name, taken) is None]
    if named := matching_name("id", free):
        return named
    if len(free) < 2 or free[0] != next(iter(columns)):
        return None
    first = columns[free[0]]
    start = 1 if cells.tidy(first[0]) not in (0, "0") else 0
    numbered = (cells.identity(str(cell)) == str(n) for n, cell in enumerate(first, start))
    if len(first) < _FEWEST_ROW_NUMBERS or not all(numbered):
        return None
    notes.append(f"{free[0]!r} numbers the rows, so it is their id and no attribute")
    return free[0]

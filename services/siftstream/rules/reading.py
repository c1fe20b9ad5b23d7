"""Tables from files: delimited text, or JSON objects that are rows or rules.records."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from siftstream.errors import UserError
from siftstream.records import files
from siftstream.records.tables import Row, Rows, read_whole
from siftstream.rules.engine import cells
from siftstream.rules.engine.column import Column
from siftstream.rules.engine.table import (
    Coders,
    Piece,
    Table,
    batches,
    check_size,
    find_name,
    matching_name,
    piece_of,
)

_SAMPLE_ROWS = 1000
_FEWEST_ROW_NUMBERS = 4
_DECISION_NAMES = ("decision", "class", "label", "target", "outcome")
_USUAL_DECISIONS = 30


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
    return table_of(read_whole(Path(path)), Path(path), decision, id_column, ignore)


def table_of(
    text: Sequence[str],
    path: Path,
    decision: str | bool = True,
    id_column: str | None = None,
    ignore: Collection[str] = (),
    needed: Collection[str] = (),
) -> Table:
    """Columns that are `needed` are never taken for ids."""
    notes: list[str] = []
    pieces = _json_pieces(text, path) if is_json(text) else _text_pieces(text, path, notes)
    coders, as_written = _coded(pieces, ignore, id_column or "id")
    if not coders.size:
        raise UserError(f"{path} has no rows")
    columns = coders.by_name
    for name in {find_name(name, columns) for name in ignore}:
        del columns[name]
    if is_json(text) and "decision" in columns:
        columns["decision"] = columns.pop("decision")
    last = list(columns)[-1:] if decision is True else []
    chosen = [find_name(decision, columns)] if isinstance(decision, str) else last
    if id_column is None:
        id_column = _id_column(list(columns), as_written, [*chosen, *needed], notes)
    ids = as_written[columns.pop(find_name(id_column, columns)).name] if id_column else None
    if chosen and len(columns) < 2:
        raise UserError(
            f"{path} needs a column beside the decision; use commas, semicolons or tabs"
        )
    table = Table.from_coders(columns.values(), coders.size)
    table = table.deciding(chosen[0]) if chosen else table
    if last and table.decision and (doubt := _doubt(table.decision, columns)):
        notes.append(f"The last column, {last[0]!r}, {doubt}; is another one the decision?")
    return replace(table, ids=ids, notes=(*notes, *table.notes))


def _doubt(decision: Column, names: Collection[str]) -> str | None:
    """Why a column may not be the decision that the user has in mind."""
    if len(decision.values) == 1:
        return "has one value"
    named = [found for each in _DECISION_NAMES if (found := matching_name(each, names))]
    if named and decision.name not in named:
        return f"is predicted, and not {named[0]!r}"
    if len(decision.values) > _USUAL_DECISIONS:
        return f"has {len(decision.values)} different values"
    return None


def is_json(text: Sequence[str]) -> bool:
    """Also below a comment or a fence."""
    return re.match(r'(?:[#/`].*\n){0,20}\s*(\[\s*)?\{\s*["}]', text[0]) is not None


def is_record(fields: dict[str, Any]) -> bool:
    """Whether an object is a rules.records record, and not a plain row."""
    return isinstance(fields.get("attributes"), dict) or fields.get("deleted") is True


def _coded(
    pieces: Iterable[Piece], ignore: Collection[str], id_column: str
) -> tuple[Coders, dict[str, list[Any]]]:
    """Also the cells of the columns that may be ids, whose spelling counts."""
    coders, as_written = Coders(), dict[str, list[Any]]()
    ignored = set[str]()
    for piece in pieces:
        rows = max(map(len, piece.values()), default=0)
        for name in (name for name in piece if name not in coders.by_name):
            if matching_name(name, ignore) is not None:
                ignored.add(name)
            elif not as_written or matching_name(name, [id_column]):
                as_written[name] = [None] * coders.size
        for name, column in as_written.items():
            written = piece.get(name, [None] * rows)
            column += (cell.strip() if isinstance(cell, str) else cell for cell in written)
        coders.add({n: [None] * rows if n in ignored else c for n, c in piece.items()}, rows)
    return coders, as_written


def _json_pieces(text: Sequence[str], path: Path) -> Iterator[Piece]:
    return map(piece_of, batches(_json_rows(text, path)))


def _json_rows(text: Sequence[str], path: Path) -> Iterator[dict[str, Any]]:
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


def _text_pieces(text: Sequence[str], path: Path, notes: list[str]) -> Iterator[Piece]:
    table = Rows(text, path)
    header = table.header
    check_size(0, len(header))
    rows: Iterable[Row]
    if _is_data(header, [row for _, row in itertools.islice(table, _SAMPLE_ROWS)]):
        notes.append("The table has no header, so its columns are named by their place")
        header, rows = [""] * len(header), itertools.chain([(table.header_line, header)], table)
    else:
        # Files that were joined end to end repeat it.
        rows = (row for row in table if row[1] != table.header)
    names = [name or f"column {place}" for place, name in enumerate(header, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise UserError(f"{path} has two columns named {repeated[0]!r}")
    width, short = len(names), []
    for some in batches(rows):
        for line, row in some:
            if len(row) < width:
                short.append(line)
                row += [""] * (width - len(row))
            elif len(row) > width and any(map(str.strip, row[width:])):
                raise UserError(
                    f"{path}, line {line}: {len(row)} cells, but the header has {width}"
                )
        yield dict(zip(names, zip(*(row for _, row in some), strict=False), strict=False))
    if short:
        notes.append(f"Line {short[0]} ends early ({len(short):,} in all); the rest is missing")


def _is_data(header: list[str], rows: list[list[str]]) -> bool:
    """Whether each cell of the first row is a number, missing, or found again below itself."""
    below = [row for row in rows if row != header]
    if not below or header == [str(place) for place in range(len(header))]:
        return False
    return all(
        (value := cells.tidy(cell)) is None
        or cells.is_number(value)
        or any(row[place].strip() == cell for row in below if place < len(row))
        for place, cell in enumerate(header)
    )


def _id_column(
    names: list[str], as_written: Piece, taken: list[str], notes: list[str]
) -> str | None:
    free = [name for name in names if matching_name(name, taken) is None]
    if named := matching_name("id", free):
        return named
    if len(free) < 2 or free[0] != names[0] or free[0] not in as_written:
        return None
    first = as_written[free[0]]
    start = 1 if cells.tidy(first[0]) not in (0, "0") else 0
    numbered = (cells.identity(str(cell)) == str(n) for n, cell in enumerate(first, start))
    if len(first) < _FEWEST_ROW_NUMBERS or not all(numbered):
        return None
    notes.append(f"{free[0]!r} numbers the rows, so it is their id and no attribute")
    return free[0]

"""Tables from files: rows of cells, or JSON objects that are rows or rules.records."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

from siftstream.errors import UserError
from siftstream.records import fields, values
from siftstream.records.fields import find, required
from siftstream.records.options import TableReading
from siftstream.records.source import Source
from siftstream.records.times import is_time
from siftstream.rules.engine import cells
from siftstream.rules.engine.column import Column
from siftstream.rules.engine.table import Coders, Piece, Table, batches, check_size, piece_of
from siftstream.rules.settings import listed

_FEWEST_ROW_NUMBERS = 4
_DECISION_NAMES = ("decision", "class", "label", "target", "outcome")
_USUAL_DECISIONS = 30


def read_table(
    path: str | PathLike[str],
    decision: str | bool = True,
    *,
    id_column: str | None = None,
    ignore: Collection[str] = (),
    **flags: Any,
) -> Table:
    """`decision` is a column's name, True for the last column, or False for none.

    The column of ids is no attribute. Unless named, it is `id`, one like `order_id` whose values
    all differ, or a first column that numbers the rows; an empty name says that there is none.
    `flags` are the fields of `TableReading`.
    """
    named = decision if isinstance(decision, str) else None
    flags = {"id": id_column, "decision": named} | flags
    reading = TableReading(**flags)
    return table_of(Source(path, reading), reading, bool(decision), ignore)


def table_of(
    source: Source,
    reading: TableReading,
    has_decision: bool = True,
    ignore: Collection[str] = (),
    needed: Collection[str] = (),
    kept: Collection[str] = (),
) -> Table:
    """Columns that are `needed` are never taken for ids, nor values that are `kept` for gaps."""
    reading.columns("id", "label", "decision")
    notes, ignore, id_column = list[str](), [*ignore, *listed(reading.ignore)], reading.id
    has_objects, path = source.format in ("json", "xml"), source.path
    pieces = map(piece_of, batches(_object_rows(source))) if has_objects else _pieces(source, notes)
    marks = None if reading.missing is None else frozenset(["", *listed(reading.missing)])
    coders, as_written = _coded(pieces, Coders(marks, kept), ignore, id_column or "id")
    if not coders.size:
        raise UserError(f"{path} has no rows")
    columns = coders.by_name
    for name in {required(columns, name) for name in ignore}:
        del columns[name]
    if has_objects and "decision" in columns:
        columns["decision"] = columns.pop("decision")
    decision = reading.decision or reading.label
    last = list(columns)[-1:] if has_decision and not decision else []
    chosen = [required(columns, decision)] if decision else last
    free = [name for name in columns if name not in chosen and not find([name], needed)]
    is_numbered = False
    if id_column is None and not (id_column := _id_column(free, as_written, notes)):
        first = next(iter(columns), "")
        if is_numbered := first in free[:-1] and _numbers_rows(as_written.get(first, [])):
            notes.append(f"{first!r} numbers the rows, so it is their id and no attribute")
            id_column = first
    ids = as_written[columns.pop(required(columns, id_column)).name] if id_column else None
    if chosen and len(columns) < 2:
        raise UserError(
            f"{path} needs a column beside the decision; use commas, semicolons or tabs"
        )
    table = Table.from_coders(columns.values(), coders.size, reading.dates)
    table = table.deciding(chosen[0]) if chosen else table
    if last and table.decision and (doubt := _doubt(table.decision, columns)):
        notes.append(f"The last column, {last[0]!r}, {doubt}; is another one the decision?")
    return replace(table, ids=ids, is_numbered=is_numbered, notes=(*notes, *table.notes))


def _doubt(decision: Column, names: Collection[str]) -> str | None:
    """Why a column may not be the decision that the user has in mind."""
    if len(decision.values) == 1:
        return "has one value"
    if (named := find(names, _DECISION_NAMES)) and not find([decision.name], _DECISION_NAMES):
        return f"is predicted, and not {named!r}"
    if len(decision.values) > _USUAL_DECISIONS:
        return f"has {len(decision.values)} different values"
    return None


def is_record(record: dict[str, Any]) -> bool:
    """Whether an object is a rules.records record, and not a plain row."""
    return isinstance(record.get("attributes"), dict) or record.get("deleted") is True


def _coded(
    pieces: Iterable[Piece], coders: Coders, ignore: Collection[str], id_column: str
) -> tuple[Coders, dict[str, list[Any]]]:
    """Also the cells of the columns that may be ids, whose spelling counts."""
    as_written, ignored = dict[str, list[Any]](), set[str]()
    for piece in pieces:
        rows = max(map(len, piece.values()), default=0)
        for name in (name for name in piece if name not in coders.by_name):
            if name in ignore:
                ignored.add(name)
            elif not as_written or find([name], [id_column]) or fields.id_column([name]):
                as_written[name] = [None] * coders.size
        for name, column in as_written.items():
            written = piece.get(name, [None] * rows)
            column += (cell.strip() if isinstance(cell, str) else cell for cell in written)
        coders.add({n: [None] * rows if n in ignored else c for n, c in piece.items()}, rows)
    return coders, as_written


def _object_rows(source: Source) -> Iterator[dict[str, Any]]:
    collections = set()
    for line, record in source.objects():
        if not is_record(record):
            yield record
            continue
        collections.add(str(record.get("collection") or "default"))
        if record.get("deleted") or len(collections) > 1:
            raise UserError(
                f"{source.path}, record {line}: a table is one collection without deletions"
            )
        own = {name: record[name] for name in ("id", "decision") if name in record}
        if clash := own.keys() & record["attributes"].keys():
            raise UserError(f"{source.path}, record {line}: rename the attribute {min(clash)!r}")
        yield record["attributes"] | own


def _pieces(source: Source, notes: list[str]) -> Iterator[Piece]:
    table = source.table()
    check_size(0, len(table.header))
    has_header = source.format == "arff" or not _is_data(table.header, table.sample)
    if not has_header:
        notes.append("The table has no header, so its columns are named by their place")
    names = table.names(has_header)
    for some in batches(row for _, row in table.full_rows(has_header)):
        yield dict(zip(names, zip(*some, strict=False), strict=False))


def _is_data(header: list[str], rows: list[list[str]]) -> bool:
    """Whether each cell of the first row is a number, missing, or found again below itself."""
    below = [row for row in rows if row != header]
    if not below or header == [str(place) for place in range(len(header))]:
        return False
    return all(
        (value := cells.tidy(cell)) is None
        or values.is_number(values.amount(cell)[0])
        or is_time(value)
        or any(row[place].strip() == cell for row in below if place < len(row))
        for place, cell in enumerate(header)
    )


def _id_column(names: list[str], as_written: Piece, notes: list[str]) -> str | None:
    if named := find(names, ["id"]):
        return named
    ids = as_written.get(named := fields.id_column(names) or "", [])
    if len(names) < 2 or len(set(ids) - {None, ""}) < max(len(ids), _FEWEST_ROW_NUMBERS):
        return None
    notes.append(f"{named!r} is the rows' id and no attribute; --id names another column")
    return named


def _numbers_rows(column: Sequence[Any]) -> bool:
    if len(column) < _FEWEST_ROW_NUMBERS:
        return False
    start = 1 if cells.tidy(column[0]) not in (0, "0") else 0
    return all(cells.identity(str(cell)) == str(n) for n, cell in enumerate(column, start))

"""Tables from files: rows of cells, or JSON objects that are rows or rules.records."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from os import PathLike
from typing import Any

from siftstream.errors import UserError
from siftstream.records import fields, libraries, tables, values
from siftstream.records.fields import find, required
from siftstream.records.options import TableReading
from siftstream.records.source import Source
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
    ignore = [*ignore, *listed(reading.ignore)]
    marks = None if reading.missing is None else frozenset(["", *listed(reading.missing)])
    with source:
        as_written = _fill(coders := Coders(marks, kept), source, ignore)
        if not coders.size:
            raise UserError("the table has no rows")
        columns, given = coders.by_name, reading.decision or reading.label
        decision = required(columns, given) if given else None
        for name in {required(columns, name) for name in ignore}:
            del columns[name]
        if is_default := has_decision and not decision:
            is_record = source.format == "json" and "decision" in columns
            decision = "decision" if is_record else next(reversed(columns), None)
        free = [name for name in columns if name != decision and not find([name], needed)]
        id_column, is_numbered = _id_column(free, as_written, source)
        ids = as_written[columns.pop(id_column).name] if id_column else None
        if has_decision and len(columns) < 2:
            raise UserError("it needs a column beside the decision; use commas, semicolons or tabs")
        table = Table.from_coders(columns.values(), coders.size, reading.dates)
        table = replace(table, attributes=[_dated(each, source) for each in table.attributes])
        table = table.deciding(decision) if decision else table
        if is_default and table.decision and (doubt := _doubt(table.decision, columns)):
            source.note(f"the last column, {decision!r}, {doubt}; is another one the decision?")
    return replace(table, ids=ids, is_numbered=is_numbered)


def is_record(record: dict[str, Any]) -> bool:
    """Whether an object is a rules.records record, and not a plain row."""
    return isinstance(record.get("attributes"), dict) or record.get("deleted") is True


def _fill(coders: Coders, source: Source, ignore: Collection[str]) -> Piece:
    """Returns the cells of the columns that may be ids, whose spelling counts."""
    as_written = dict[str, list[Any]]()
    for piece in _pieces(source):
        rows = max(map(len, piece.values()), default=0)
        for place, name in enumerate(piece, 1):
            if name in coders.by_name:
                continue
            is_named = find([name], [source.reading.id or "id"]) or fields.id_column([name])
            if is_named or not as_written or source.reading.id == str(place):
                as_written[name] = [None] * coders.size
        for name, column in as_written.items():
            written = piece.get(name, [None] * rows)
            column += (cell.strip() if isinstance(cell, str) else cell for cell in written)
        coders.add({n: [None] * rows if n in ignore else c for n, c in piece.items()}, rows)
    return as_written


def _pieces(source: Source) -> Iterator[Piece]:
    if source.format in ("json", "xml"):
        yield from map(piece_of, batches(_object_rows(source)))
        return
    table = tables.Table.of(source)
    check_size(0, len(table.names))
    if source.format != "arff" and _is_data(table):
        source.note("the table has no header, so its columns are named by their place")
        table = replace(table, has_header=False)
    for some in batches(table.full_rows()):
        yield dict(zip(table.names, zip(*some, strict=False), strict=False))


def _object_rows(source: Source) -> Iterator[dict[str, Any]]:
    collections = set()
    for record in libraries.objects(source):
        if not is_record(record):
            yield record
            continue
        collections.add(str(record.get("collection") or "default"))
        if record.get("deleted") or len(collections) > 1:
            raise UserError("a table is one collection without deletions")
        own = {name: record[name] for name in ("id", "decision") if name in record}
        if clash := own.keys() & record["attributes"].keys():
            raise UserError(f"rename the attribute {min(clash)!r}")
        yield record["attributes"] | own


def _is_data(table: tables.Table) -> bool:
    """Whether each cell of the first row is a number, missing, or found again below itself."""
    header = table.top[table.titles]
    below = [row for row in table.sample if row != header]
    if not below or header == [str(place) for place in range(len(header))]:
        return False
    return all(
        cells.tidy(cell) is None
        or values.is_amount(cell)
        or values.is_time(cell)
        or any([cell] == row[place : place + 1] for row in below)
        for place, cell in enumerate(header)
    )


def _id_column(names: list[str], as_written: Piece, source: Source) -> tuple[str | None, bool]:
    """Its name, and whether it only numbers the rows."""
    if (given := source.reading.id) == "":
        return None, False
    if name := required(names, given) if given else find(names, ["id"]):
        return name, False
    first = next(iter(as_written))
    if len(names) < 2 or len(as_written[first]) < _FEWEST_ROW_NUMBERS:
        return None, False
    if (name := fields.id_column(names)) and fields.are_ids(as_written[name]):
        source.note(f"{name!r} is the rows' id and no attribute; --id names another column")
        return name, False
    numbered = enumerate(as_written[first], cells.tidy(as_written[first][0]) not in (0, "0"))
    if first in names and all(cells.identity(str(cell)) == f"{n:d}" for n, cell in numbered):
        source.note(f"{first!r} numbers the rows, so it is their id and no attribute")
        return first, True
    return None, False


def _dated(column: Column, source: Source) -> Column:
    if not column.values or not values.are_spreadsheet_days(column.name, column.numbers[1:]):
        return column
    source.note(f"took the numbers in {column.name!r} for a spreadsheet's dates")
    return replace(column, numbers=column.numbers - values.SPREADSHEET_DAYS_IN_1970, is_dates=True)


def _doubt(decision: Column, names: Collection[str]) -> str | None:
    """Why a column may not be the decision that the user has in mind."""
    if len(decision.values) == 1:
        return "has one value"
    if (named := find(names, _DECISION_NAMES)) and not find([decision.name], _DECISION_NAMES):
        return f"is predicted, and not {named!r}"
    if len(decision.values) > _USUAL_DECISIONS:
        return f"has {len(decision.values)} different values"
    return None

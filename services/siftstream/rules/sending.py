"""A file as records for rules.records."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from siftstream.records import fields, libraries
from siftstream.records.files import note
from siftstream.records.options import TableReading
from siftstream.records.source import Source
from siftstream.records.values import iso_date
from siftstream.rules.engine.column import DAY_SECONDS, Column
from siftstream.rules.reading import is_record, table_of


def keyed_records(path: Path, reading: TableReading | None = None) -> Iterator[tuple[bytes, bytes]]:
    """A row without an id is known by its table and its place, since tables share equal rows."""
    reading = reading or TableReading()
    records = list(_records(Source(path, reading), reading))
    fields.note_repeated_ids((r["id"] for r in records if "id" in r and "decision" in r), path)
    table = fields.fingerprint(records) if any(r.get("id") is None for r in records) else ""
    for place, record in enumerate(records, 1):
        if record.get("id") is None:
            record["id"] = f"{table}-{place}"
        yield str(record["id"]).encode(), msgspec.json.encode(record)


def _records(source: Source, reading: TableReading) -> Iterator[dict[str, Any]]:
    with source:
        if source.format == "json" and is_record(next(libraries.objects(source), {})):
            yield from libraries.objects(source)
            return
    whole = table_of(source, reading)
    table, decision = whole.decided()
    # The next file's rows are numbered from 1 too.
    ids = table.row_ids() if whole.ids and not whole.is_numbered else [None] * table.size
    for remark in table.notes:
        note(remark)
    names = [column.name for column in table.attributes]
    rows = zip(*map(_cells, table.attributes), strict=True)
    for row_id, row, code in zip(ids, rows, decision.codes.tolist(), strict=True):
        known = {name: cell for name, cell in zip(names, row, strict=True) if cell is not None}
        record = {"attributes": known, "decision": decision.values[code - 1]}
        yield record if row_id in (None, "") else {"id": row_id} | record


def _cells(column: Column) -> Iterator[Any]:
    """Numbers go as numbers, since one row alone does not show its decimal mark."""
    values: list[Any] = [None, *column.values]
    if column.is_dates:
        for code, days in enumerate(column.numbers.tolist()):
            values[code] = values[code] if math.isnan(days) else iso_date(days * DAY_SECONDS)
    elif column.is_numeric():
        for code, number in enumerate(column.numbers.tolist()):
            # Digits alone may be a code, whose leading zeros and last digits count.
            is_code = str(values[code]).isdigit() and str(values[code]) != f"{number:.0f}"
            if abs(number) < 2**53 and not is_code:
                values[code] = int(number) if number.is_integer() else number
    return map(values.__getitem__, column.codes.tolist())

"""A file as records for rules.records."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from siftstream.program.terminal import note
from siftstream.records import files
from siftstream.records.tables import read_whole
from siftstream.rules import reading
from siftstream.rules.engine.column import Column


def keyed_records(path: Path) -> Iterator[tuple[bytes | None, bytes | None]]:
    for record in _records(read_whole(path), path):
        row_id = record.get("id")
        yield None if row_id is None else str(row_id).encode(), msgspec.json.encode(record)


def _records(text: Sequence[str], path: Path) -> Iterator[dict[str, Any]]:
    if reading.is_json(text) and reading.is_record(next(files.json_objects(text, path))[1]):
        yield from (fields for _, fields in files.json_objects(text, path))
        return
    whole = reading.table_of(text, path)
    table, decision = whole.decided()
    ids = table.row_ids() if whole.ids else [None] * table.size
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
    if column.is_numeric():
        for code, number in enumerate(column.numbers.tolist()):
            # Digits alone may be a code, whose leading zeros and last digits count.
            is_code = str(values[code]).isdigit() and str(values[code]) != f"{number:.0f}"
            if abs(number) < 2**53 and not is_code:
                values[code] = int(number) if number.is_integer() else number
    return map(values.__getitem__, column.codes.tolist())

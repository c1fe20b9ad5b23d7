"""A collection's members as rows of CSV or JSON Lines."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec

from siftstream.records.values import iso_date

# A spreadsheet runs a cell that starts like this, unless it is just a number.
_FORMULA = re.compile(r"[\t\r\n]|\s*(?!-\d+(?:\.\d+)?\Z)[-=+@＝＋－＠]")


def json_lines(members: Iterable[Mapping[str, Any]]) -> Iterator[bytes]:
    return (msgspec.json.encode(member) + b"\n" for member in members)


def csv_lines(members: Iterable[Mapping[str, Any]]) -> Iterator[bytes]:
    """With a byte-order mark, without which Excel does not read UTF-8."""
    rows = list(map(flat_row, members))
    names = list(dict.fromkeys(name for row in rows for name in row)) or ["id", "cluster"]
    text = io.StringIO()
    # Quotes keep a text in one cell where the spreadsheet's separator is a semicolon.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_cell, names))
    writer.writerows([_cell(row.get(name)) for name in names] for row in rows)
    yield codecs.BOM_UTF8 + text.getvalue().encode()


def flat_row(member: Mapping[str, Any]) -> dict[str, Any]:
    """Metadata and attributes become columns, with a prefix where their name is taken."""
    row = {name: value for name, value in member.items() if not isinstance(value, dict)}
    if isinstance(row.get("time"), int | float):
        row["time"] = iso_date(row["time"])
    for group, inner in member.items():
        for name, value in inner.items() if isinstance(inner, dict) else ():
            row[f"{group}.{name}" if name in row else name] = value
    return row


def _cell(value: object) -> object:
    if isinstance(value, list | dict | bool):
        value = msgspec.json.encode(value).decode()
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value

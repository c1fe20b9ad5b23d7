"""Records' own times."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from siftstream.errors import UserError
from siftstream.records import values
from siftstream.records.fields import column, find, key
from siftstream.records.files import note
from siftstream.records.options import Reading

_TIME_NAMES = (
    *("time", "timestamp", "datetime", "date", "createdat", "created", "publishedat"),
    *("published", "sentat", "sent", "receivedat", "received", "ts"),
)
_DAYS_IN_1970 = 25_569
_SECONDS_IN_1990, _SECONDS_IN_2100 = 631_152_000, 4_102_444_800


def is_time(value: object) -> bool:
    """Whether it is a date, or a number that makes a likely one."""
    is_likely = _SECONDS_IN_1990 < values.seconds(value) < _SECONDS_IN_2100
    return is_likely or not math.isnan(values.date_seconds(value))


def _are_spreadsheet_days(written: Sequence[object]) -> bool:
    """Days since 1900, with the time of day as a long fraction."""
    is_in_range = all(30_000 < values.number(each) < 60_000 for each in written)
    return is_in_range and any(re.search(r"\.\d{5}", str(each)) for each in written)


def _own_times(
    records: Sequence[Mapping[str, Any]], path: Path, reading: Reading
) -> Iterator[float | None]:
    """Each record's time in seconds since 1970, from the first field with a time's name."""
    given = reading.time
    names = dict.fromkeys(name for record in records for name in record)
    name, day = column(names, given, _TIME_NAMES), find(names, ["date"])
    written = [record.get(name or "") for record in records]
    if day and re.match(r"\d\d?:\d\d", str(next(filter(None, written), ""))):
        written = [
            f"{each.get(day)} {time or ''}" for each, time in zip(records, written, strict=True)
        ]
    orders = [reading.dates] if reading.dates else values.date_orders(written)
    if len(orders) > 1:
        raise UserError(
            f"{path}: the dates in {name!r} may start with the day or the month; "
            "give --dates dmy or --dates mdy"
        )
    if _are_spreadsheet_days(written):
        note(f"{path}: took the numbers in {name!r} for a spreadsheet's dates")
        written = [round((values.number(days) - _DAYS_IN_1970) * 86_400) for days in written]
    unread = []
    for each in written:
        seconds = values.seconds(each.strip() if isinstance(each, str) else each, orders[0])
        # Under a vaguer name, a small number is a year or a count.
        is_clear = given or key(name or "") == "time" or not values.is_number(each)
        is_read = not math.isnan(seconds) and (is_clear or is_time(each))
        if not is_read and each not in (None, ""):
            unread.append(each)
        yield seconds if is_read else None
    if unread:
        note(f"{path}: in {name!r}, {str(unread[0])[:40]!r} is no time ({len(unread):,} in all)")


def add_times(records: Sequence[dict[str, Any]], path: Path, reading: Reading) -> None:
    """Give each record that has a time of its own the field `time`, in a form that lanes read."""
    for record, seconds in zip(records, _own_times(records, path, reading), strict=True):
        if seconds is not None:
            record["time"] = seconds

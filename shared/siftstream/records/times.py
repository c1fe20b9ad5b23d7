"""Records' own times."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from siftstream.errors import UserError
from siftstream.records import values
from siftstream.records.fields import find, key, required
from siftstream.records.files import note
from siftstream.records.options import Reading

_TIME_NAMES = (
    *("time", "timestamp", "datetime", "date", "createdat", "created", "publishedat"),
    *("published", "sentat", "sent", "receivedat", "received", "ts"),
)


def add_times(records: Sequence[dict[str, Any]], path: Path, reading: Reading) -> None:
    """Give each record that has a time of its own the field `time`, in seconds since 1970."""
    names = dict.fromkeys(name for record in records for name in record)
    name = required(names, reading.time) if reading.time else find(names, _TIME_NAMES)
    if name is None or reading.time == "":
        return
    timed = [record for record in records if record.get(name) not in (None, "")]
    written = [str(record[name]).strip() for record in timed]
    if written and re.match(r"\d\d?:\d\d", written[0]) and (day := find(names, ["date"])):
        written = [f"{record.get(day)} {record[name]}" for record in timed]
    order, *others = [reading.dates] if reading.dates else values.date_orders(written)
    if others:
        raise UserError(
            f"{path}: the dates in {name!r} may start with the day or the month; "
            "give --dates dmy or --dates mdy"
        )
    times = [values.seconds(each, order) for each in written]
    if times and values.are_spreadsheet_days(name, times):
        note(f"{path}: took the numbers in {name!r} for a spreadsheet's dates")
        times = [round((days - values.SPREADSHEET_DAYS_IN_1970) * 86_400) for days in times]
    elif not reading.time and key(name) != "time":
        # Under a vaguer name, a small number is a year or a count.
        is_small = (values.is_number(each) and not values.is_time(each) for each in written)
        times = [math.nan if small else each for each, small in zip(times, is_small, strict=True)]
    unread = [text for text, each in zip(written, times, strict=True) if math.isnan(each)]
    if unread:
        note(f"{path}: in {name!r}, {unread[0][:40]!r} is no time ({len(unread):,} in all)")
    for record, seconds in zip(timed, times, strict=True):
        if not math.isnan(seconds):
            record["time"] = seconds

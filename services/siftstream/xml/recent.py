"""A page of a collection's latest changes. A cursor is a history offset and a count to skip."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from siftstream.xml.engine import timeline
from siftstream.xml.engine.paths import Step
from siftstream.xml.library import Held, Recent

CURSOR = r"^\d{1,19}-\d{1,9}$"
START = f"{2**63 - 1}-0"


def read_cursor(cursor: str) -> tuple[int, int]:
    offset, skipped = cursor.split("-")
    return int(offset), int(skipped)


def page(
    recent: Recent, runs: Sequence[timeline.Run], steps: Sequence[Step], cursor: str, limit: int
) -> dict[str, Any]:
    first, skipped = read_cursor(cursor)
    each = (_placed(held, run, steps) for (held, _), run in zip(recent.runs, runs, strict=True))
    rows: list[dict[str, Any]] = []
    for offset, place, row in heapq.merge(*each, key=itemgetter(0), reverse=True):
        if len(rows) == limit:
            return {"changes": rows, "next": f"{offset}-{place}"}
        if offset != first or place >= skipped:
            rows.append(row)
    return {"changes": rows, "next": None if recent.following is None else f"{recent.following}-0"}


def _placed(
    held: Held, run: timeline.Run, steps: Sequence[Step]
) -> Iterator[tuple[int, int, dict[str, Any]]]:
    for version, rows in groupby(timeline.changes_at(run, steps, held.keys), itemgetter("version")):
        for place, row in enumerate(rows):
            yield held.offsets[version - 1], place, row

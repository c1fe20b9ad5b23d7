"""What `xml.changes` says of a version or a deletion."""

from contextlib import suppress
from typing import Any

import orjson

from siftstream.errors import UserError
from siftstream.xml.engine.changes import Change, changes
from siftstream.xml.engine.comparison import Comparison
from siftstream.xml.engine.ids import Move

MOST_CHANGES, MOST_CHANGE_BYTES, LONGEST_VALUE = 500, 2**16, 1000


def cluster_fields(name: str, version: int, move: Move) -> dict[str, Any]:
    return {
        "id": name,
        "version": version,
        "cluster": move.cluster,
        "previous_cluster": move.previous_cluster,
        "merges": list(move.merges),
        "splits": [{"cluster": cluster, "documents": count} for cluster, count in move.splits],
    }


def change_fields(comparison: Comparison) -> dict[str, Any]:
    """The first changes that fit, and how many do not. A first version lists none."""
    listed, room = [], MOST_CHANGE_BYTES
    is_first = not len(comparison.unchanged)
    due = 0 if is_first else comparison.tally.changes
    # Paths too long to be listed at all are counted as omitted.
    with suppress(UserError):
        for change in changes(comparison, MOST_CHANGES) if due else ():
            fields = _shortened(change)
            if (room := room - len(orjson.dumps(fields)) - len(",")) <= 0:
                break
            listed.append(fields)
    return comparison.tally._asdict() | {"changes": listed, "omitted": due - len(listed)}


def _shortened(change: Change) -> dict[str, Any]:
    fields = change.describe()
    if len(change.old or "") <= LONGEST_VALUE >= len(change.new or ""):
        return fields
    for values in fields, *fields.get("words", ()):
        for name in "old", "new", "before", "after":
            if len(values.get(name) or "") > LONGEST_VALUE:
                values[name], fields["cut"] = values[name][:LONGEST_VALUE], True
    return fields

"""What `xml.changes` says of a version or a deletion."""

from contextlib import suppress
from typing import Any

import orjson

from siftstream.collections.metadata import metadata_fields
from siftstream.errors import UserError
from siftstream.xml.engine.changes import Change, changes
from siftstream.xml.engine.comparison import Comparison
from siftstream.xml.engine.history import Entry
from siftstream.xml.engine.ids import Move

MOST_CHANGES, MOST_CHANGE_BYTES, LONGEST_VALUE = 500, 2**16, 1000


def of_version(
    name: str, version: int, move: Move, entry: Entry, comparison: Comparison | None
) -> dict[str, Any]:
    """A first version, which has no comparison, lists no changes."""
    listed = _first_changes(comparison) if comparison else []
    return _cluster_fields(name, version, move) | {
        "time": entry.time,
        "metadata": metadata_fields(entry.metadata),
        "bytes": entry.bytes,
        "delta_bytes": len(entry.way_back),
        "inserts": entry.inserts,
        "deletes": entry.deletes,
        "updates": entry.updates,
        "size": entry.size,
        "moves": entry.moves,
        "changes": listed,
        "omitted": comparison.tally.changes - len(listed) if comparison else 0,
    }


def of_deletion(name: str, version: int, move: Move) -> dict[str, Any]:
    return _cluster_fields(name, version, move) | {"deleted": True}


def _cluster_fields(name: str, version: int, move: Move) -> dict[str, Any]:
    return {
        "id": name,
        "version": version,
        "cluster": move.cluster,
        "previous_cluster": move.previous_cluster,
        "merges": list(move.merges),
        "splits": [{"cluster": cluster, "documents": count} for cluster, count in move.splits],
    }


def _first_changes(comparison: Comparison) -> list[dict[str, Any]]:
    """As many as fit."""
    listed, room = [], MOST_CHANGE_BYTES
    # Paths too long to be listed at all are counted as omitted.
    with suppress(UserError):
        for change in changes(comparison, MOST_CHANGES) if comparison.tally.changes else ():
            fields = _shortened(change)
            if (room := room - len(orjson.dumps(fields)) - len(",")) <= 0:
                break
            listed.append(fields)
    return listed


def _shortened(change: Change) -> dict[str, Any]:
    fields = change.describe()
    if len(change.old or "") <= LONGEST_VALUE >= len(change.new or ""):
        return fields
    for values in fields, *fields.get("words", ()):
        for name in "old", "new", "before", "after":
            if len(values.get(name) or "") > LONGEST_VALUE:
                values[name], fields["cut"] = values[name][:LONGEST_VALUE], True
    return fields

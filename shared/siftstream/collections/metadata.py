"""What a record says besides its content: its own time, and any fields that its lane ignores."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import orjson

from siftstream.errors import Refused

COMMON_FIELDS = frozenset({"collection", "deleted"})
# As seconds this is the year 5138, so a larger number counts milliseconds.
_MOST_SECONDS = 10**11


def own_time(fields: Mapping[str, Any]) -> float | None:
    """A record's `time` in seconds, if that is one. Without a zone it is in UTC.

    >>> [own_time({"time": time}) for time in ("1970-01-02", "1970-01-01T02:00+01:00", 7, "noon")]
    [86400.0, 3600.0, 7.0, None]
    """
    time = fields.get("time")
    if isinstance(time, str):
        try:
            moment = datetime.fromisoformat(time)
        except ValueError:
            return None
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if time is None or type(time) not in (int, float) or not abs(time) < 1000 * _MOST_SECONDS:
        return None
    return float(time if abs(time) < _MOST_SECONDS else time / 1000)


def metadata_of(fields: Mapping[str, Any], known: frozenset[str]) -> bytes:
    """The other fields as JSON that is equal when they are, or nothing.

    >>> metadata_of({"id": 1, "url": "u", "by": "b", "time": 7}, frozenset({"id"}))
    b'{"by":"b","url":"u"}'
    """
    others = {name: fields[name] for name in fields.keys() - known - COMMON_FIELDS}
    if own_time(others) is not None:
        del others["time"]
    try:
        # A copy, since each of orjson's results takes 4 KB or more.
        return (
            bytes(memoryview(orjson.dumps(others, option=orjson.OPT_SORT_KEYS))) if others else b""
        )
    except orjson.JSONEncodeError as error:
        raise Refused("invalid_field", f"the record's other fields: {error}") from None


def metadata_fields(metadata: bytes) -> dict[str, Any]:
    return orjson.loads(metadata) if metadata else {}

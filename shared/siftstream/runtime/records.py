"""Records as stages see them, and the checks that all lanes make of their JSON."""

from collections.abc import Mapping
from typing import Any

import msgspec
import orjson

from siftstream.errors import Refused
from siftstream.kafka.records import Headers

DEFAULT_COLLECTION = "default"
MAX_NAME_LENGTH = 1024
# Those that any lane can give; a lane may add its own.
CAUSES = (
    *("null", "empty", "not_utf8", "not_json", "not_object", "missing_field", "invalid_field"),
    *("too_large", "over_budget", "superseded", "crash", "not_avro", "unknown_schema"),
)


class Forwarded(msgspec.Struct, array_like=True, gc=False):
    """A record on a work topic: as its user sent it, with where it came from."""

    route: str
    key: bytes | None
    value: bytes | None
    headers: Headers
    timestamp: int
    origin_topic: str
    origin_partition: int
    origin_offset: int
    # A replayed record may be older than what the stage already holds under its id.
    replayed: bool = False
    # Its pack's offset on the work topic, and its place in that pack.
    offset: int = 0
    place: int = 0


def too_large(size: int, limit: int) -> Refused:
    return Refused("too_large", f"the record has {size:,} bytes; the limit is {limit:,}")


def json_value(fields: object) -> bytes:
    """A copy, since each of orjson's results takes 4 KB or more, and records come in bulk."""
    return bytes(memoryview(orjson.dumps(fields)))


def parse_object(value: bytes | None) -> dict[str, Any]:
    """Decode a record's JSON object, or raise `Refused`."""
    if value is None:
        raise Refused("null", "the record has no value")
    try:
        fields = orjson.loads(value)
    except orjson.JSONDecodeError as error:
        raise _why_unreadable(value, error) from None
    if type(fields) is not dict:
        raise Refused("null" if fields is None else "not_object", "expected a JSON object")
    return fields


def _why_unreadable(value: bytes, error: orjson.JSONDecodeError) -> Refused:
    if not value.strip():
        return Refused("empty", "the record's value is empty")
    try:
        value.decode()
    except UnicodeDecodeError as undecodable:
        return Refused("not_utf8", f"byte {undecodable.start} is not UTF-8")
    return Refused("not_json", f"{error.msg} at character {error.pos}")


def string_field(fields: Mapping[str, Any], name: str) -> str:
    value = fields.get(name)
    if type(value) is not str:
        raise _wrong_field(name, value, "a string")
    return value


def identifier(fields: Mapping[str, Any], name: str = "id") -> str:
    """A field that names something. 7 and "7" name the same thing."""
    value = fields.get(name)
    if type(value) is str and 0 < len(value) <= MAX_NAME_LENGTH:
        return value
    if type(value) is int:
        return str(value)
    raise _wrong_field(name, value, f"a string of 1 to {MAX_NAME_LENGTH} characters or an integer")


def collection_of(fields: Mapping[str, Any]) -> str:
    if fields.get("collection") is None:
        return DEFAULT_COLLECTION
    return identifier(fields, "collection")


def is_deletion(fields: Mapping[str, Any]) -> bool:
    deleted = fields.get("deleted")
    if deleted is not None and type(deleted) is not bool:
        raise _wrong_field("deleted", deleted, "true or false")
    return bool(deleted)


def _wrong_field(name: str, value: object, expected: str) -> Refused:
    if value is None:
        return Refused("missing_field", f"`{name}` is missing")
    return Refused("invalid_field", f"`{name}` must be {expected}")

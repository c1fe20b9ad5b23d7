"""Records of rules.records, and what the state topic keeps of one."""

from typing import Any

import orjson

from siftstream.collections.job import Item
from siftstream.collections.metadata import COMMON_FIELDS
from siftstream.errors import Refused
from siftstream.rules.engine import cells
from siftstream.rules.engine.table import MAX_ATTRIBUTES
from siftstream.runtime import identifier, is_deletion
from siftstream.runtime.records import MAX_NAME_LENGTH, json_value
from siftstream.verdicts.sample import SMS_SAMPLE
from siftstream.verdicts.topics import SMS_HAM, SMS_SPAM

PROBE = b'{"attributes":{"size":1,"colour":null},"decision":"yes"}'
FIELDS = COMMON_FIELDS | {"id", "attributes", "decision", "sample"}
_PLAIN = {str, int, float, bool, type(None)}
_NOT_PLAIN = "`attributes` must be an object of strings, numbers, booleans or null"
_OPENING = len(b'{"attributes":')


def parse(fields: dict[str, Any]) -> tuple[str | None, bytes | None]:
    """The payload is the record itself, with no field that a run does not use."""
    if is_deletion(fields):
        return identifier(fields), None
    row_id = None if fields.get("id") is None else identifier(fields)
    attributes, decision = _given_attributes(fields), fields.get("decision")
    if type(decision) not in _PLAIN or len(str(decision)) > MAX_NAME_LENGTH:
        raise Refused("invalid_field", "`decision` must be a short string, a number or a boolean")
    if cells.tidy(decision) is None:
        raise Refused("missing_field", "`decision` is missing")
    row = {"attributes": attributes, "decision": decision}
    if "sample" in fields:
        row["sample"] = fields["sample"]
    try:
        payload = json_value(row)
    except orjson.JSONEncodeError as error:
        raise Refused("invalid_field", str(error)) from None
    # A short payload with no brackets but its own two has nothing wrong in its attributes.
    if len(payload) > MAX_NAME_LENGTH or payload.rfind(b"{") > _OPENING or b"[" in payload:
        attributes_of(fields)
    return row_id, payload


def attributes_of(fields: dict[str, Any]) -> dict[str, Any]:
    attributes = _given_attributes(fields)
    if not _PLAIN.issuperset(map(type, attributes.values())):
        raise Refused("invalid_field", _NOT_PLAIN)
    texts = [*attributes, *(value for value in attributes.values() if type(value) is str)]
    if len(attributes) > MAX_ATTRIBUTES or max(map(len, texts), default=0) > MAX_NAME_LENGTH:
        raise Refused(
            "too_large",
            f"a row takes {MAX_ATTRIBUTES:,} attributes, and a name or value "
            f"{MAX_NAME_LENGTH:,} characters",
        )
    return attributes


def _given_attributes(fields: dict[str, Any]) -> dict[str, Any]:
    attributes = fields.get("attributes")
    if attributes is None:
        raise Refused("missing_field", "`attributes` is missing")
    if type(attributes) is not dict:
        raise Refused("invalid_field", _NOT_PLAIN)
    return attributes


def users_record(row: Item) -> dict[str, Any] | None:
    if row.id.startswith(tuple(f"{topic.name}/" for topic in (SMS_SAMPLE, SMS_HAM, SMS_SPAM))):
        return None
    return {"id": row.id, **orjson.loads(row.payload)}

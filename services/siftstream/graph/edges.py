"""Records of `graph.edges`, and the items that a collection keeps them as."""

import struct
from typing import Any

from siftstream.collections.job import Item
from siftstream.collections.metadata import COMMON_FIELDS, metadata_of
from siftstream.errors import Refused
from siftstream.graph.engine.kinds import LINK, NUMBER, SENDER
from siftstream.graph.engine.weights import MAX_WEIGHT
from siftstream.runtime.records import identifier, is_deletion

# An item's id is its two nodes in order with this between; its payload is the weight.
SEPARATOR = "\0"
WEIGHT = struct.Struct("<d")
_UNIT = WEIGHT.pack(1)
LABEL_FIELDS = "source_label", "target_label"
FIELDS = COMMON_FIELDS | {"source", "target", "weight"}
_SWAPPED = dict(zip(LABEL_FIELDS, reversed(LABEL_FIELDS), strict=True))


def parse_edge(fields: dict[str, Any]) -> tuple[str, bytes | None]:
    source, target = identifier(fields, "source"), identifier(fields, "target")
    if SEPARATOR in source or SEPARATOR in target:
        raise Refused("invalid_field", "a node's name must not hold U+0000")
    edge = f"{source}{SEPARATOR}{target}" if source < target else f"{target}{SEPARATOR}{source}"
    if "deleted" in fields and is_deletion(fields):
        return edge, None
    weight = fields.get("weight")
    if weight is None:
        return edge, _UNIT
    if type(weight) not in (int, float) or not 0 <= weight <= MAX_WEIGHT:
        raise Refused("invalid_field", f"`weight` must be a number from 0 to {MAX_WEIGHT:g}")
    return edge, WEIGHT.pack(weight)


def edge_metadata(fields: dict[str, Any], known: frozenset[str]) -> bytes:
    """Labels follow their nodes into the order of the item's id."""
    if identifier(fields, "source") > identifier(fields, "target"):
        fields = {_SWAPPED.get(name, name): value for name, value in fields.items()}
    return metadata_of(fields, known)


def users_record(tie: Item) -> dict[str, Any] | None:
    source, target = tie.id.split(SEPARATOR)
    if source.startswith((LINK, NUMBER)) and target.startswith(SENDER):
        return None
    return {"source": source, "target": target, "weight": WEIGHT.unpack(tie.payload)[0]}

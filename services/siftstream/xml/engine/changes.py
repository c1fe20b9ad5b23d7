"""A comparison as people read it: path, old value, new value."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from siftstream.errors import UserError
from siftstream.xml.engine.comparison import MOVE, NEW_PIECE, OPERATION, Comparison
from siftstream.xml.engine.listing import (
    MAX_LISTING_BYTES,
    RAW_ATTRIBUTE,
    RAW_END,
    RAW_TEXT,
    write_listing,
)
from siftstream.xml.engine.paths import literal
from siftstream.xml.engine.primitives import SALT
from siftstream.xml.engine.values import parsed_value
from siftstream.xml.engine.words import changed_words

LONG_TEXT = 120
_CHARACTERS_AT_ONCE = 2**20
_OPERATIONS = "insert", "delete", "update", "move"
_RAW_KEY = re.compile(f"([{RAW_ATTRIBUTE:c}{RAW_TEXT:c}])(.*?){RAW_END:c}", re.DOTALL)


class Change(NamedTuple):
    """A delete's path is in the old version, any other in the new.

    Values are as written. Those of a move are its two places.
    """

    op: str
    path: str
    old: str | None
    new: str | None

    def describe(self) -> dict[str, Any]:
        """Its fields, and for the update of a long text the `words` that changed."""
        op, path, old, new = self
        fields: dict[str, Any] = {"op": op, "path": path, "old": old, "new": new}
        if op == "update" and old and new and max(len(old), len(new)) > LONG_TEXT:
            fields["words"] = changed_words(old, new)
        return fields


def changes(comparison: Comparison, limit: int | None = None, offset: int = 0) -> Iterator[Change]:
    """In the order of the new version, but with the moves last: they seldom matter as much."""
    operations = comparison.operations
    order = operations[:, NEW_PIECE]
    if comparison.tally.moves:
        order = order + (operations[:, OPERATION] == MOVE) * len(comparison.origins)
    operations = operations.take(order.argsort(kind="stable")[offset:][:limit], axis=0)
    if not len(operations):
        return
    keys = comparison.old_keys, comparison.new_keys
    written = write_listing(comparison.old, comparison.new, *keys, operations, SALT)
    if not len(written):
        raise UserError(f"listing these changes would take over {MAX_LISTING_BYTES:,} bytes")
    listing = str(written.data, "utf-8")
    if chr(RAW_END) in listing:
        listing = _RAW_KEY.sub(_key_literal, listing)
    fields = chain.from_iterable(_fields(listing))
    names = map(_OPERATIONS.__getitem__, operations[:, OPERATION].tolist())
    for op, path, before, after in zip(names, fields, fields, fields, strict=True):
        yield Change(
            op, path, None if op == "insert" else before, None if op == "delete" else after
        )


def _key_literal(raw: re.Match[str]) -> str:
    return literal(parsed_value(raw[2], is_attribute=ord(raw[1]) == RAW_ATTRIBUTE))


def _fields(listing: str) -> Iterator[list[str]]:
    """In parts, since millions of strings at once would take gigabytes."""
    start = 0
    while start < len(listing):
        end = listing.index("\0", min(start + _CHARACTERS_AT_ONCE, len(listing) - 1))
        yield listing[start:end].split("\0")
        start = end + 1

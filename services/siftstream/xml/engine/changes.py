"""A comparison as people read it: path, old value, new value."""

import re
from typing import NamedTuple

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine import coding
from siftstream.xml.engine.coding import CLOSE, EMPTY, FILLER, NAMESPACE, OPEN, TEXT, VALUE
from siftstream.xml.engine.comparison import DELETE, INSERT, UPDATE, Comparison
from siftstream.xml.engine.primitives import SALT, Ints, mix, slot_of, table_size, wide
from siftstream.xml.engine.tree import AFTER, ENTRY, KIND, LENGTH, OFFSET, START, Tree, name_key

_NAME = re.compile(rb"[\s<]*([^\s/>=]*)")
_STEPS = {
    TEXT: "text()",
    coding.COMMENT: "comment()",
    coding.INSTRUCTION: "processing-instruction()",
    coding.DOCTYPE: "doctype()",
}
_OPERATIONS = {INSERT: "insert", DELETE: "delete", UPDATE: "update"}


class Change(NamedTuple):
    """A delete's path is in the old version, any other in the new. Values are as written."""

    op: str
    path: str
    old: str | None
    new: str | None


def changes(comparison: Comparison, limit: int | None = None) -> list[Change]:
    """In the order of the new version."""
    operations = comparison.operations
    old, new = _Reader(comparison.old), _Reader(comparison.new)
    found = []
    for operation, before, after in operations[
        operations[:, 2].argsort(kind="stable")[:limit]
    ].tolist():
        whole = operation != UPDATE
        found.append(
            Change(
                _OPERATIONS[operation],
                old.path(before) if operation == DELETE else new.path(after),
                None if operation == INSERT else old.value(before, whole),
                None if operation == DELETE else new.value(after, whole),
            )
        )
    return found


def name_of(tree: Tree, piece: int) -> str:
    """An element's or attribute's name, with its prefix."""
    entry = tree.pieces.item(piece, ENTRY)
    start = tree.entries.item(entry, START)
    name = _NAME.match(tree.coded.data, start, start + tree.entries.item(entry, LENGTH))
    return name[1].decode() if name else ""


class _Reader:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._text = b""
        self._places: Ints | None = None
        self._paths = {-1: ""}

    def path(self, piece: int) -> str:
        if (path := self._paths.get(piece)) is not None:
            return path
        kind = self._tree.pieces.item(piece, KIND)
        if kind == VALUE:
            return self.path(piece - 1)
        if self._places is None:
            self._places = _places(self._tree, SALT)
        parent, position = self._places[piece].tolist()
        step = _STEPS.get(kind) or "@" * (kind > EMPTY) + name_of(self._tree, piece)
        path = f"{self.path(parent)}/{step}{f'[{position}]' if position else ''}"
        self._paths[piece] = path
        return path

    def value(self, piece: int, whole: bool) -> str:
        """A whole node's XML or value; or, for an update, just the name or value that changed."""
        field = self._tree.pieces.item
        kind = field(piece, KIND)
        if kind <= NAMESPACE and not whole:
            return name_of(self._tree, piece)
        if EMPTY < kind <= NAMESPACE:
            piece, kind = piece + 1, VALUE
        self._text = self._text or self._tree.text()
        text = self._text[field(piece, OFFSET) : field(field(piece, AFTER), OFFSET)]
        return (text[1:-1] if kind == VALUE else text if kind == TEXT else text.lstrip()).decode()


@kernel
def _places(tree: Tree, salt: int) -> Ints:
    """Each node's parent, and its place among siblings of its name: from 1, or 0 if alone."""
    coded, pieces, entries, digests = tree
    places = np.zeros((len(digests), 2), np.int32)
    size = table_size(len(digests))
    table, latest = np.zeros(size, np.int64), np.zeros(size, np.int32)
    parent = wide(-1)
    for piece in range(len(digests)):
        kind = pieces[piece, KIND]
        places[piece, 0] = parent
        if kind == CLOSE:
            parent = wide(places[parent, 0])
        elif kind != FILLER and kind != VALUE:
            key = mix(parent, name_key(coded, pieces, entries, piece)) | 1
            slot = slot_of(table, size, key, salt)
            if table[slot]:
                places[latest[slot], 1] = max(places[latest[slot], 1], 1)
                places[piece, 1] = places[latest[slot], 1] + 1
            table[slot], latest[slot] = key, piece
            if kind == OPEN:
                parent = piece
    return places

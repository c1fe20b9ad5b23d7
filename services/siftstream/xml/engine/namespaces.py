"""Which namespace each name is in, so that a change of prefix alone is formatting."""

from siftstream.kernels import kernel
from siftstream.xml.engine.primitives import Longs, helper, slot_of, table_size, wide, zeros
from siftstream.xml.engine.scanner import ATTRIBUTE, CLOSE, COLON, EMPTY, NAMESPACE, OPEN
from siftstream.xml.engine.spans import hash_bytes
from siftstream.xml.engine.tree import AFTER, KIND, Tree, is_attribute, span_of

_NO_PREFIX = 1


@kernel
def namespaces(tree: Tree, salt: int) -> Longs:
    """For each element, attribute and declaration, a hash of its namespace; 0 for none."""
    _, pieces, entries, digests = tree
    size = table_size(len(entries) + 1)
    prefixes, bound, spaces = zeros(size), zeros(size), zeros(len(digests))
    # For each declaration in force: its prefix's slot, what it hides, and where its element ends.
    slots, hidden, ends, count = zeros(len(digests)), zeros(len(digests)), zeros(len(digests)), 0
    for piece in range(len(digests)):
        kind = pieces[piece, KIND]
        while kind == CLOSE and count and ends[count - 1] == piece + 1:
            count -= 1
            bound[slots[count]] = hidden[count]
        inside = piece + 1
        while kind == OPEN and is_attribute(pieces[inside, KIND]):
            if pieces[inside, KIND] == NAMESPACE:
                prefix = _prefix(tree, inside)
                slot = slots[count] = slot_of(prefixes, size, prefix, salt)
                hidden[count], ends[count], count = bound[slot], pieces[piece, AFTER], count + 1
                start, end = span_of(tree, inside + 1)
                spaces[inside] = digests[inside + 1] if end > start else 0
                prefixes[slot], bound[slot] = prefix, spaces[inside]
            inside += 2
        if kind <= ATTRIBUTE:
            prefix = _prefix(tree, piece)
            slot = slot_of(prefixes, size, prefix, salt)
            if prefix != _NO_PREFIX:
                # `xml` needs no declaration.
                spaces[piece] = bound[slot] if prefixes[slot] else prefix
            elif kind <= EMPTY:
                spaces[piece] = bound[slot]
    return spaces


@kernel
def declared(tree: Tree, spaces: Longs, salt: int) -> Longs:
    """A hash table of the namespaces that the tree declares."""
    table = zeros(table_size(len(tree.entries)))
    for piece in range(len(spaces)):
        if tree.pieces[piece, KIND] == NAMESPACE:
            table[slot_of(table, len(table), spaces[piece] | 1, salt)] = spaces[piece] | 1
    return table


@helper
def is_declared(table: Longs, space: int, salt: int) -> bool:
    return bool(table[slot_of(table, len(table), space | 1, salt)])


@helper
def _prefix(tree: Tree, piece: int) -> int:
    """A hash of the prefix that a name has, or that a declaration binds."""
    start, end = span_of(tree, piece)
    for at in range(start, end):
        if tree.text[at] == COLON:
            first, stop = (at + 1, end) if tree.pieces[piece, KIND] == NAMESPACE else (start, at)
            return hash_bytes(tree.text, first, stop, wide(0)) | 1
    return _NO_PREFIX

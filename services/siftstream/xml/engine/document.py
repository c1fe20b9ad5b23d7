"""One version, checked and coded."""

import re
from functools import cache
from typing import NamedTuple

from siftstream.errors import UserError
from siftstream.formats import Format
from siftstream.xml.engine import coding, wellformed
from siftstream.xml.engine.comparison import Comparison, compare
from siftstream.xml.engine.features import Bag, bag_of
from siftstream.xml.engine.given_keys import NO_KEYS
from siftstream.xml.engine.outline import outline
from siftstream.xml.engine.primitives import Longs
from siftstream.xml.engine.source import Source, read_source
from siftstream.xml.engine.tree import KIND, OFFSET, Tree, read_tree

CODED = Format("xml-coded", 1)
_NAME = re.compile(rb"[^\s</>]+")


class Document(NamedTuple):
    source: Source
    tree: Tree

    def bag(self, by_content: bool) -> Bag:
        text = self.source.text
        if text.find(b"<!ENTITY", 0, self._root_offset()) >= 0:
            return bag_of(tree_of(wellformed.expand_entities(text)), by_content)
        return bag_of(self.tree, by_content)

    def root(self) -> str:
        name = _NAME.search(self.source.text, self._root_offset())
        return name[0].decode() if name else ""

    def _root_offset(self) -> int:
        piece = 0
        while self.tree.pieces.item(piece, KIND) > coding.EMPTY:
            piece += 1
        return int(self.tree.pieces.item(piece, OFFSET))


def tree_of(text: bytes) -> Tree:
    return read_tree(coding.encode(text))


@cache
def empty_tree() -> Tree:
    """What a first version is compared with."""
    return tree_of(b"")


def coded(source: Source) -> Document:
    """For a version that was checked when it arrived."""
    return Document(source, tree_of(source.text))


def checked(xml: bytes | str) -> Document:
    """Raises `BadXml`."""
    source = read_source(xml)
    wellformed.check(source.text)
    return coded(source)


def succeeding(old: Tree, xml: bytes | str, keys: Longs = NO_KEYS) -> tuple[Document, Comparison]:
    """Check a version and compare it with an earlier one, which was checked. Raises `BadXml`."""
    source = read_source(xml)
    try:
        document = coded(source)
        comparison = compare(old, document.tree, keys)
        wellformed.check(_unproven(document, comparison))
    except UserError:
        # Only the whole text has the true line and column.
        document = checked(xml)
        comparison = compare(old, document.tree, keys)
    return document, comparison


def _unproven(document: Document, comparison: Comparison) -> bytes:
    # Under another parent, an element may have lost the declaration of a prefix.
    if comparison.has_reparented or not len(comparison.unchanged):
        return document.source.text
    return outline(
        comparison.old, document.tree, comparison.unchanged, comparison.origins
    ).tobytes()


def compress(xml: bytes | str) -> bytes:
    """A document's homomorphic form. It holds the text, in UTF-8 whatever the encoding was."""
    return bytes([CODED.version]) + checked(xml).tree.coded.tobytes()


def decompress(compressed: bytes) -> bytes:
    if compressed:
        CODED.check_version(compressed[0])
    return read_tree(compressed[1:]).text()

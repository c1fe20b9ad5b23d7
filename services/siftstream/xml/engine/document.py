"""One version, checked and coded."""

from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from siftstream.xml.engine import wellformed
from siftstream.xml.engine.features import Bag, bag_of
from siftstream.xml.engine.outline import outline
from siftstream.xml.engine.primitives import Bytes
from siftstream.xml.engine.source import BadXml, Source, read_source
from siftstream.xml.engine.tree import Tree, read_tree, root_span

# The documents of a feed mostly have the same few outlines.
_check_once, _SHORT_OUTLINE_BYTES = lru_cache(512)(wellformed.check), 2048


class Document(NamedTuple):
    source: Source
    tree: Tree
    # Where the root's name is in the text.
    root_start: int
    root_end: int

    def bag(self, by_content: bool) -> Bag:
        if self.declares_entities():
            return bag_of(read_tree(wellformed.expand_entities(self.source.text)), by_content)
        return bag_of(self.tree, by_content)

    def declares_entities(self) -> bool:
        return self.source.text.find(b"<!ENTITY", 0, self.root_start) >= 0

    def root(self) -> str:
        return self.source.text[self.root_start : self.root_end].decode()


def coded(source: Source) -> Document:
    """For a version that was checked when it arrived."""
    tree = read_tree(source.text)
    return Document(source, tree, *root_span(tree))


def checked(xml: bytes | str) -> Document:
    """Raises `BadXml`."""
    source = read_source(xml)
    with suppress(BadXml):
        document = coded(source)
        if is_well_formed(outline(document.tree)):
            return document
    # Only the whole text has the true line and column.
    wellformed.check(source.text)
    return coded(source)


def is_well_formed(shown: Bytes) -> bool:
    check = _check_once if len(shown) <= _SHORT_OUTLINE_BYTES else wellformed.check
    try:
        check(shown.tobytes())
    except BadXml:
        return False
    return True

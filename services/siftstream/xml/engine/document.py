"""One version, checked and coded."""

from functools import lru_cache
from typing import NamedTuple

from siftstream.xml.engine import wellformed
from siftstream.xml.engine.features import Bag, bag_of
from siftstream.xml.engine.outline import outline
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
        text = self.source.text
        if text.find(b"<!ENTITY", 0, self.root_start) >= 0:
            return bag_of(read_tree(wellformed.expand_entities(text)), by_content)
        return bag_of(self.tree, by_content)

    def root(self) -> str:
        return self.source.text[self.root_start : self.root_end].decode()


def coded(source: Source) -> Document:
    """For a version that was checked when it arrived."""
    tree = read_tree(source.text)
    return Document(source, tree, *root_span(tree))


def checked(xml: bytes | str) -> Document:
    """Raises `BadXml`."""
    source = read_source(xml)
    try:
        document = coded(source)
        shown = outline(document.tree).tobytes()
        (_check_once if len(shown) <= _SHORT_OUTLINE_BYTES else wellformed.check)(shown)
    except BadXml:
        # Only the whole text has the true line and column.
        wellformed.check(source.text)
        return coded(source)
    return document

"""A version that is ready for a collection: all the work on it that needs no other version."""

from typing import NamedTuple

from siftstream.xml.engine.document import Document, checked
from siftstream.xml.engine.features import Bag
from siftstream.xml.engine.neighbours import sketch_of


class Candidate(NamedTuple):
    document: Document
    # As it was sent.
    size: int
    bag: Bag
    sketch: bytes


def candidate_of(xml: bytes | str, by_content: bool) -> Candidate:
    """Raises `BadXml`."""
    document = checked(xml)
    size = len(document.source.text if isinstance(xml, str) else xml)
    return Candidate(document, size, document.bag(by_content), sketch_of(document.tree))

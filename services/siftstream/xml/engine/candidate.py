"""Makes versions ready for a collection: all the work on them that needs no other version."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from siftstream.kernels import kernel
from siftstream.xml.engine.comparison import Tally, count_nodes
from siftstream.xml.engine.document import Document, checked, is_well_formed
from siftstream.xml.engine.features import Bag, find_features
from siftstream.xml.engine.neighbours import least_hashes
from siftstream.xml.engine.outline import outline
from siftstream.xml.engine.primitives import NONE, SALT, Bytes, Longs, view
from siftstream.xml.engine.source import BadXml, Source, read_source
from siftstream.xml.engine.tree import Tree, root_span, scan


class Candidate(NamedTuple):
    document: Document
    # As it was sent.
    size: int
    # None if the document declares entities: expanded, a batch of them might not fit in memory.
    bag: Bag | None
    sketch: bytes
    # As a first version, which inserts all that it has.
    tally: Tally


def candidate_of(xml: bytes | str, by_content: bool) -> Candidate:
    """Raises `BadXml`."""
    [found] = candidates([xml], [by_content])
    if isinstance(found, BadXml):
        raise found
    return found


def candidates(xmls: Sequence[bytes | str], by_content: Sequence[bool]) -> list[Candidate | BadXml]:
    """One kernel reads them all, so other threads have the interpreter for most of the time."""
    sources = list(map(_source, xmls))
    texts = [source.text if isinstance(source, Source) else b"" for source in sources]
    bounds = np.array([0, *accumulate(map(len, texts))])
    found = _examine(view(b"".join(texts)), bounds, np.array(by_content, np.bool_), SALT)
    return list(map(_candidate, xmls, sources, by_content, found))


def _source(xml: bytes | str) -> Source | BadXml:
    try:
        return read_source(xml)
    except BadXml as error:
        return error.with_traceback(None)


def _candidate(
    xml: bytes | str, source: Source | BadXml, by_content: bool, found: tuple[Any, ...]
) -> Candidate | BadXml:
    if isinstance(source, BadXml):
        return source
    arrays, root, shown, features, sketch, (inserts, nodes) = found
    document = Document(source, Tree(view(source.text), *arrays), *root)
    try:
        if not is_well_formed(shown):
            document = checked(xml)
    except BadXml as error:
        return error.with_traceback(None)
    bag = None if document.declares_entities() else Bag(*features)
    size = len(source.text if isinstance(xml, str) else xml)
    return Candidate(document, size, bag, sketch.tobytes(), Tally(inserts, 0, 0, nodes))


@kernel
def _examine(texts: Bytes, bounds: Longs, by_content: Bytes, salt: int) -> list[tuple[Any, ...]]:
    found = []
    for place in range(len(by_content)):
        tree, fault = scan(texts[bounds[place] : bounds[place + 1]], salt)
        if fault != NONE:
            # Its outline is empty too, and so is not well-formed.
            tree, _ = scan(texts[:0], salt)
        features = find_features(tree, by_content[place], salt)
        sketch, counts = least_hashes(tree.entries), count_nodes(tree.pieces)
        arrays = tree.pieces, tree.entries, tree.digests
        found.append((arrays, root_span(tree), outline(tree), features, sketch, counts))
    return found

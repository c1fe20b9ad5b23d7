"""The picture of a clustering, for Python's users."""

from siftstream.formats.notebooks import SvgBytes
from siftstream.graph.engine import drawing
from siftstream.graph.engine.clustering import Clustering


def svg(result: Clustering) -> SvgBytes:
    """The bytes of an SVG file, which a notebook draws."""
    return SvgBytes(drawing.svg(result))

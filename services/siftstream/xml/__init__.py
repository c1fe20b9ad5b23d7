"""XML versions, stored as compressed deltas and re-clustered exactly."""

from typing import TYPE_CHECKING

from siftstream.program.lazy import lazy_exports

if TYPE_CHECKING:
    from siftstream.xml.engine.archive import pack, unpack
    from siftstream.xml.engine.coding import compress, decompress
    from siftstream.xml.engine.collection import Collection
    from siftstream.xml.engine.delta import Delta, diff
    from siftstream.xml.engine.grouping import cluster
    from siftstream.xml.engine.source import BadXml
    from siftstream.xml.engine.version import Version

__all__ = [
    "BadXml",
    "Collection",
    "Delta",
    "Version",
    "cluster",
    "compress",
    "decompress",
    "diff",
    "pack",
    "unpack",
]
__getattr__ = lazy_exports(
    __name__,
    BadXml=".engine.source",
    Collection=".engine.collection",
    Delta=".engine.delta",
    Version=".engine.version",
    cluster=".engine.grouping",
    compress=".engine.coding",
    decompress=".engine.coding",
    diff=".engine.delta",
    pack=".engine.archive",
    unpack=".engine.archive",
)

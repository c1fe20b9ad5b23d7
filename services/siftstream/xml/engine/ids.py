"""Which cluster keeps which id when a document's change merges or splits them.

An id stays with most of its documents, and of ids that meet, the largest cluster's stays. Ties
never hang on the shape of the forest, so a worker that restarted decides as any other would.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from siftstream.xml.engine.primitives import Longs


class Move(NamedTuple):
    previous_cluster: int | None
    cluster: int | None
    # Clusters that have become part of `cluster`, and so ended.
    merges: Sequence[int] = ()
    # For each part that broke off `previous_cluster`: where it is now, and its documents.
    splits: Sequence[tuple[int, int]] = ()


class Part(NamedTuple):
    """What is left together of a document's old cluster."""

    # Not counting that document.
    documents: int
    # Whether that document is in this part now.
    joined: bool
    # Not needed while the cluster is whole: one of its documents, the least if another part is as
    # large, and its vertices.
    first: str = ""
    vertices: Longs | None = None


class ClusterIds:
    def __init__(self) -> None:
        # The documents in each cluster.
        self.sizes: dict[int, int] = {}
        self.next_id = 1
        # One member of each cluster: all that must be stored for the ids to outlast a restart.
        self.anchors: dict[int, str] = {}
        # Documents that became, or ceased to be, an anchor. Whoever stores them clears this.
        self.reanchored: set[str] = set()

    def settle(
        self, document: str, previous: int | None, parts: list[Part], met: list[int] | None
    ) -> tuple[Move, list[tuple[Part, int]]]:
        """`met` has the other clusters that the document is now linked to; None if it is deleted.

        Also returns the parts that have a new id.
        """
        if met is not None and not any(part.joined for part in parts):
            parts = [*parts, Part(0, True)]
        parts = [part for part in parts if part.documents or part.joined]
        parts.sort(key=lambda part: (-part.documents - part.joined, part.joined, part.first))
        if previous:
            del self.sizes[previous]
        cluster, merges = None, list[int]()
        if met is not None:
            cluster, merges = self._merge(met, previous if parts[0].joined else None, parts[0])
        renamed, splits = [], []
        for rank, part in enumerate(parts):
            name = (cluster if part.joined else None if rank else previous) or self._new_id()
            self.sizes[name] = self.sizes.get(name, 0) + part.documents + part.joined
            if name not in self.anchors:
                self.anchor(name, document if part.joined else part.first)
            if name != previous and part.documents:
                renamed.append((part, name))
            # A document that goes alone from one cluster to another splits neither.
            if rank and (part.documents or not met):
                splits.append((name, part.documents + part.joined))
        return Move(previous, cluster, merges, splits), renamed

    def found(self, anchor: str, documents: int) -> None:
        """Give the next id to a cluster that was not known."""
        cluster = self._new_id()
        self.sizes[cluster] = documents
        self.anchor(cluster, anchor)

    def anchor(self, cluster: int, document: str | None) -> None:
        if cluster in self.anchors:
            self.reanchored.add(self.anchors.pop(cluster))
        if document is not None:
            self.anchors[cluster] = document
            self.reanchored.add(document)

    def adopt(self, stored: Mapping[int, tuple[int, str]], next_id: int) -> dict[int, int]:
        """Take stored ids and anchors in place of the present ones. Returns the id of each."""
        present, self.anchors, self.next_id = self.anchors, {}, next_id
        names = {}
        for cluster, document in present.items():
            names[cluster], anchor = stored.get(cluster) or (self._new_id(), document)
            self.anchors[names[cluster]] = anchor
        self.sizes = {names[cluster]: size for cluster, size in self.sizes.items()}
        return names

    def _merge(self, met: list[int], own: int | None, part: Part) -> tuple[int, list[int]]:
        """The id that stays and those that end. `own` comes along with the document's part."""
        claims = [(-self.sizes[other], False, other) for other in met]
        claims += [(-part.documents - 1, True, own)] if own else []
        cluster = min(claims)[2] if claims else self._new_id()
        for other in met:
            if other != cluster:
                self.sizes[cluster] = self.sizes.get(cluster, 0) + self.sizes.pop(other)
                self.anchor(other, None)
        return cluster, sorted(name for _, _, name in claims if name != cluster)

    def _new_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

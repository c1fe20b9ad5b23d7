"""The result of a run."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from siftstream.graph.engine.graph import Graph
from siftstream.graph.engine.network import Floats, Labels, Points
from siftstream.records.frames import Library, to_frame

_CENTRAL_NODES = 5


@dataclass(frozen=True, eq=False)
class Clustering:
    graph: Graph
    # Each node's cluster id, in the order of `graph.names`.
    labels: Labels
    layout: Points
    # The share of each node's edges that changed since its component was last searched in full.
    drift: Floats
    modularity: float
    # Of the largest component, or with the paper's method of the whole graph; None if not split.
    davies_bouldin: float | None
    # Whether the largest component's clusters say more than chance would.
    significant: bool
    components: int
    # No earlier run has used this id, or any above it.
    next_id: int
    objective: str

    def __repr__(self) -> str:
        return (
            f"<Clustering of {len(self.labels):,} nodes into {len(np.unique(self.labels)):,} "
            f"clusters, modularity {self.modularity:.3f}>"
        )

    def to_frame(self, library: Library | None = None) -> Any:
        """A row for each `node`, with its `cluster`, and its `label` if nodes have them."""
        names, captions = self.graph.names, self.graph.captions
        labels = {"label": [captions.get(name, name) for name in names]} if captions else {}
        return to_frame({"node": names, "cluster": self.labels.tolist(), **labels}, library)

    def assignments(self) -> dict[str, int]:
        return dict(zip(self.graph.names, self.labels.tolist(), strict=True))

    def ranked_members(self, most: int | None = None) -> list[NDArray[np.intp]]:
        """The nodes of the largest clusters; first in each, those with most weight inside it."""
        order = self._ranking
        _, firsts, sizes = np.unique(self.labels[order], return_index=True, return_counts=True)
        largest = np.argsort(-sizes, kind="stable")[:most]
        return [order[firsts[place] : firsts[place] + sizes[place]] for place in largest]

    def summary(self, most_clusters: int | None = None) -> dict[str, Any]:
        names = self.graph.names
        return {
            "nodes": len(names),
            "edges": self.graph.network.edges,
            "components": self.components,
            "cluster_count": len(np.unique(self.labels)),
            "modularity": self.modularity,
            "davies_bouldin": self.davies_bouldin,
            "significant": self.significant,
            "clusters": [
                {
                    "id": int(self.labels[members[0]]),
                    "size": len(members),
                    "central": [names[node] for node in members[:_CENTRAL_NODES]],
                }
                for members in self.ranked_members(most_clusters)
            ],
        }

    @cached_property
    def _ranking(self) -> NDArray[np.intp]:
        inside = self.graph.network.within(self.labels).strengths()
        return np.lexsort((-inside, self.labels))

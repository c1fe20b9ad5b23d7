"""Communities in graphs, by Bat-Cluster."""

from typing import TYPE_CHECKING

from siftstream.program.lazy import lazy_exports

if TYPE_CHECKING:
    from siftstream.graph.engine.clustering import Clustering
    from siftstream.graph.engine.drawing import gexf
    from siftstream.graph.engine.graph import Graph
    from siftstream.graph.engine.pipeline import cluster
    from siftstream.graph.notebook import svg
    from siftstream.graph.reading import read_graph

__all__ = ["Clustering", "Graph", "cluster", "gexf", "read_graph", "svg"]
__getattr__ = lazy_exports(
    __name__,
    Clustering=".engine.clustering",
    Graph=".engine.graph",
    cluster=".engine.pipeline",
    gexf=".engine.drawing",
    read_graph=".reading",
    svg=".notebook",
)

"""The graph lane beside igraph's Leiden."""

from benchmarks.graph import quality, scale, stream


def run(data):
    quality.communities(data)
    quality.planted()
    quality.paper(data)
    scale.large_graph()
    stream.ingestion()

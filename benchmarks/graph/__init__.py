"""The graph lane beside igraph's Leiden and NetworKit's PLM."""

from benchmarks.graph import quality, scale, similarity, stream


def run(data):
    quality.communities(data)
    quality.planted()
    similarity.neighbours(data)
    quality.paper(data)
    scale.large_graph()
    scale.noisy_graphs()
    stream.ingestion()

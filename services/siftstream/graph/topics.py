"""The graph lane's topics."""

from siftstream.kafka.topics import Topic

GRAPH_EDGES = Topic("graph.edges")
GRAPH_ASSIGNMENTS = Topic("graph.assignments")
GRAPH_CLUSTERS = Topic("graph.clusters", compacted=True)

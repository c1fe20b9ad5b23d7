"""The document lane's topics."""

from siftstream.kafka.topics import Topic

DOCS_INBOUND = Topic("docs.inbound")
DOCS_ASSIGNMENTS = Topic("docs.assignments")
DOCS_CLUSTERS = Topic("docs.clusters", compacted=True)
DOCS_EVENTS = Topic("docs.events")

# The collection that the lane fills with sampled spam.
CAMPAIGNS = "campaigns"

"""Metrics of the XML lane."""

from collections.abc import Mapping

from prometheus_client import Counter, Gauge

VERSIONS = Counter(
    "siftstream_xml_versions", "Records by outcome: stored, repeat or deleted.", ["outcome"]
)
CLUSTER_EVENTS = Counter(
    "siftstream_xml_cluster_events",
    "Clusters that ended in a merge or broke off in a split.",
    ["kind"],
)
XML_BYTES = Counter("siftstream_xml_accepted_bytes", "Bytes of XML in the versions stored.")
HISTORY_BYTES = Counter("siftstream_xml_history_bytes", "Bytes that they added to the history.")
DOCUMENTS = Gauge("siftstream_xml_documents", "XML documents held by this worker.")
CLUSTERS = Gauge("siftstream_xml_clusters", "Clusters of those documents.")

_COUNTERS = {
    **{outcome: VERSIONS.labels(outcome) for outcome in ("stored", "repeat", "deleted")},
    **{kind: CLUSTER_EVENTS.labels(kind) for kind in ("merge", "split")},
    "xml_bytes": XML_BYTES,
    "history_bytes": HISTORY_BYTES,
}


def count(amounts: Mapping[str, int]) -> None:
    for name, amount in amounts.items():
        _COUNTERS[name].inc(amount)

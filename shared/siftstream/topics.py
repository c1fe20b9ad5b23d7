"""The public topics, on which users and lanes meet, and how a missing one is created."""

from dataclasses import dataclass

MIB = 2**20
DAY_MS = 24 * 3600 * 1000
# A 16 MiB document may triple in size when JSON escapes it.
DOCUMENT_BYTES = 50 * MIB


@dataclass(frozen=True)
class Topic:
    name: str
    compacted: bool = False
    retention_days: int = 7
    max_bytes: int = 8 * MIB
    partitions: int | None = None

    @property
    def holds_state(self) -> bool:
        return self.compacted and self.name.startswith("siftstream.")

    def config(self) -> dict[str, str]:
        config: dict[str, object] = {"max.message.bytes": self.max_bytes}
        if self.compacted:
            # Small segments keep a restore short; the lag bounds how long deleted data lingers.
            config |= {
                "cleanup.policy": "compact",
                "segment.bytes": max(64 * MIB, 2 * self.max_bytes),
                "max.compaction.lag.ms": DAY_MS,
            }
        else:
            config |= {"cleanup.policy": "delete", "retention.ms": self.retention_days * DAY_MS}
        return {name: str(value) for name, value in config.items()}


SMS_INBOUND = Topic("sms.inbound")
SMS_HAM = Topic("sms.ham")
SMS_SPAM = Topic("sms.spam")
SMS_FEEDBACK = Topic("sms.feedback", partitions=1)
XML_VERSIONS = Topic("xml.versions", max_bytes=DOCUMENT_BYTES)
XML_CHANGES = Topic("xml.changes")
DOCS_INBOUND = Topic("docs.inbound")
DOCS_ASSIGNMENTS = Topic("docs.assignments")
DOCS_CLUSTERS = Topic("docs.clusters", compacted=True)
GRAPH_EDGES = Topic("graph.edges")
GRAPH_ASSIGNMENTS = Topic("graph.assignments")
GRAPH_CLUSTERS = Topic("graph.clusters", compacted=True)
RULES_RECORDS = Topic("rules.records")
RULES_MINED = Topic("rules.mined", compacted=True)
DEAD_LETTERS = Topic("dead-letters", retention_days=30, partitions=1)

INPUTS = (SMS_INBOUND, SMS_FEEDBACK, XML_VERSIONS, DOCS_INBOUND, GRAPH_EDGES, RULES_RECORDS)

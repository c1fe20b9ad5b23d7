"""The XML lane's topics."""

from siftstream.kafka.topics import (
    DOCUMENT_BYTES,
    MIB,
    Topic,
    shared_topic,
    state_topic,
    work_topic,
)

XML_VERSIONS = Topic("xml.versions", max_bytes=DOCUMENT_BYTES)
XML_CHANGES = Topic("xml.changes")

WORK = work_topic("xml", DOCUMENT_BYTES + MIB)
STATE = state_topic("xml", DOCUMENT_BYTES)
HISTORY = Topic("siftstream.xml.history", compacted=True, max_bytes=DOCUMENT_BYTES)
# A summary of each collection, so that any worker can list them.
COLLECTIONS = shared_topic("xml")

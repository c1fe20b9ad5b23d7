"""The lane's private topics."""

from siftstream.stream import shared_topic, state_topic, work_topic
from siftstream.topics import DOCUMENT_BYTES, MIB, Topic

WORK = work_topic("xml", DOCUMENT_BYTES + MIB)
STATE = state_topic("xml", DOCUMENT_BYTES)
HISTORY = Topic("siftstream.xml.history", compacted=True, max_bytes=DOCUMENT_BYTES)
# A summary of each collection, so that any worker can list them.
COLLECTIONS = shared_topic("xml")

"""The rules lane's topics."""

from siftstream.kafka.topics import Topic

RULES_RECORDS = Topic("rules.records")
RULES_MINED = Topic("rules.mined", compacted=True)

"""Metrics that every lane has. Counters count what was committed; no label is a user's value."""

from prometheus_client import Counter, Gauge, disable_created_metrics

from siftstream.runtime.histogram import BulkHistogram

disable_created_metrics()  # type: ignore[no-untyped-call]

RECORDS = Counter("siftstream_records", "Input records handled, dead letters included.", ["lane"])
DEAD_LETTERS = Counter("siftstream_dead_letters", "Records refused.", ["lane", "cause"])
EXPIRED = Counter(
    "siftstream_expired_records", "Input that Kafka deleted before it was read.", ["lane"]
)
FAILURES = Counter(
    "siftstream_partition_failures", "Times a partition had to be taken over again.", ["lane"]
)
TOPIC_RESETS = Counter(
    "siftstream_topic_resets",
    "Times a topic or partition was found recreated or truncated.",
    ["lane", "cause"],
)
WEAK_TOPICS = Gauge(
    "siftstream_weak_topics", "Topics with fewer replicas, or fewer in sync, than intended."
)
UNCONFIRMED_WRITES = Counter(
    "siftstream_unconfirmed_writes", "Writes for HTTP callers that Kafka did not confirm."
)
UNATTENDED = Gauge(
    "siftstream_unattended_records", "Input that waits for a lane that no worker runs.", ["lane"]
)
LAG = Gauge("siftstream_lag_records", "Records waiting on this worker's partitions.", ["lane"])
PARTITIONS = Gauge("siftstream_partitions", "Partitions that this worker owns.", ["lane"])
READY = Gauge("siftstream_lane_ready", "1 while the lane is at work on this worker.", ["lane"])
LAST_SUCCESS = Gauge(
    "siftstream_last_success_timestamp_seconds", "When a batch was last committed.", ["lane"]
)
RECORD_AGE = BulkHistogram(
    "siftstream_record_age_seconds",
    "Time from a record's timestamp to the commit of its result.",
    ["lane"],
    [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 3600],
)

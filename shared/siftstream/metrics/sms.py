"""Metrics of the SMS filter."""

from prometheus_client import Counter

from siftstream.metrics.bulk import BulkHistogram

VERDICTS = Counter("siftstream_sms_verdicts", "Messages judged on the stream.", ["verdict"])
SCORES = BulkHistogram(
    "siftstream_sms_score",
    "The spam probability of messages judged on the stream.",
    [],
    [0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99],
)

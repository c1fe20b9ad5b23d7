"""Metrics of the SMS filter."""

from prometheus_client import Counter, Gauge

from siftstream.runtime.histogram import BulkHistogram

VERDICTS = Counter("siftstream_sms_verdicts", "Messages judged on the stream.", ["verdict"])
CLASSIFIED = Counter("siftstream_sms_classified", "Messages judged inline.", ["verdict"])
UNRECORDED = Counter(
    "siftstream_sms_unrecorded", "Inline verdicts that did not reach `sms.inline`."
)
SCORES = BulkHistogram(
    "siftstream_sms_score",
    "The spam probability of messages that no policy entry or correction decided.",
    [],
    [0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99],
)
OVERRIDES = Counter(
    "siftstream_sms_overrides", "Verdicts decided by a policy entry or a correction.", ["reason"]
)
FEEDBACK = Counter("siftstream_sms_feedback", "Corrections received, repeats included.", ["label"])
RETRIES = Counter("siftstream_sms_retries_dropped", "Gateways' retries that were dropped.")
PARTS = Counter(
    "siftstream_sms_parts",
    "Parts of long messages: joined with all siblings, incomplete, or malformed.",
    ["outcome"],
)
CORRECTIONS = Gauge(
    "siftstream_sms_corrections", "Corrections in force; the same on every worker.", ["label"]
)
LISTED = Gauge(
    "siftstream_sms_listed_senders", "Senders on each list; the same on every worker.", ["list"]
)
ENTRIES = Gauge(
    "siftstream_sms_policy_entries", "Policy entries; the same on every worker.", ["action"]
)
INCIDENTS = Counter("siftstream_sms_incidents", "Incidents that this worker raised.", ["kind"])
OPEN_INCIDENTS = Gauge(
    "siftstream_sms_open_incidents",
    "Incidents that wait for an operator; the same on every worker.",
    ["kind"],
)
RELEASED = Counter("siftstream_sms_released", "Blocked messages that operators released.")
MODEL = Gauge("siftstream_sms_model_info", "1 for the model that this worker uses.", ["model"])
UNREADABLE = Gauge(
    "siftstream_sms_unreadable_state",
    "Corrections, listings and published models that this worker cannot read and leaves out.",
)

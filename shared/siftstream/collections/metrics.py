"""Metrics of the lanes with collections."""

from prometheus_client import Counter, Gauge

from siftstream.collections.budget import BUDGET

RUNS = Counter(
    "siftstream_periodic_runs", "Runs by outcome: success, failed or timeout.", ["lane", "outcome"]
)
EVENTS = Counter(
    "siftstream_periodic_events",
    "Topics that runs found to be `new` or `surging`.",
    ["lane", "event"],
)
LAST_RUN = Gauge(
    "siftstream_periodic_last_success_timestamp_seconds",
    "When a result was last published.",
    ["lane"],
)
RUN_SECONDS = Gauge("siftstream_periodic_run_seconds", "How long the last good run took.", ["lane"])
OVERDUE = Gauge(
    "siftstream_periodic_overdue_seconds",
    "How long the most overdue changed collection has waited beyond its schedule.",
    ["lane"],
)
ITEMS = Gauge("siftstream_collection_items", "Documents, edges or rows held here.", ["lane"])
HELD_BYTES = Gauge(
    "siftstream_collection_bytes", "Estimated memory of the collections held here.", ["lane"]
)
UNLOADED = Gauge(
    "siftstream_collections_unloaded", "Collections that did not fit this worker.", ["lane"]
)
BUDGET_BYTES = Gauge(
    "siftstream_collection_budget_bytes", "What all lanes' collections may hold on this worker."
)
BUDGET_BYTES.set_function(lambda: BUDGET.held_limit)

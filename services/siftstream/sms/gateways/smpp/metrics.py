"""Metrics of the SMPP proxy. Its verdicts are counted with the other inline ones."""

from prometheus_client import Counter, Gauge

BINDS = Gauge("siftstream_smpp_binds", "Connections whose bind the SMS centre has accepted.")
UNJUDGED = Counter(
    "siftstream_smpp_unjudged", "Messages passed on unjudged: the filter failed or was not ready."
)
INCOMPLETE = Counter(
    "siftstream_smpp_incomplete", "Long messages of which only some parts came, and were passed on."
)
FAILURES = Counter(
    "siftstream_smpp_connection_failures", "Connections that the proxy had to end.", ["cause"]
)
CENTRE_UNREACHABLE, CENTRE_LOST, BAD_PDU, NO_BIND, TOO_MANY = (
    "centre_unreachable", "centre_lost", "bad_pdu", "no_bind", "too_many",
)  # fmt: skip
for _cause in (CENTRE_UNREACHABLE, CENTRE_LOST, BAD_PDU, NO_BIND, TOO_MANY):
    FAILURES.labels(_cause)

"""A default worker, with all five lanes, under long or heavy load. It takes half an hour."""

from pathlib import Path

from benchmarks.load import bad_records, restart, scaling, soak, submissions
from benchmarks.report import data_file, kafka, table
from benchmarks.stream import measure
from benchmarks.stream.messages import labelled_texts

BACKLOG = 5_000_000


def run(data: Path) -> None:
    _, texts = labelled_texts(data_file(data, "sms", "SMSSpamCollection"))
    soak.report(texts, 0.7 * backlog(texts))
    scaling.report(texts)
    submissions.report(texts)
    bad_records.report()
    restart.report(data)


def backlog(texts) -> float:
    """Returns the default worker's rate, which is its peak."""
    rows = []
    for name, command in [("SMS alone", measure.SMS_WORKER), ("all five lanes", measure.WORKER)]:
        with kafka() as deployment, deployment() as site:
            rate, megabytes, _ = measure.drain(site, command, texts, BACKLOG, 4)
        rows.append({"lanes": name, "messages/s": rate, "peak MB": megabytes})
    table(f"A backlog of {BACKLOG:,}", rows)
    return rate

"""A default worker, with all five lanes, under long or heavy load. It takes half an hour."""

from pathlib import Path

from benchmarks.load import bad_records, restart, scaling, soak, submissions
from benchmarks.report import data_file, kafka
from benchmarks.stream import measure
from benchmarks.stream.messages import labelled_texts

BACKLOG = 5_000_000


def run(data: Path) -> None:
    _, texts = labelled_texts(data_file(data, "sms", "SMSSpamCollection"))
    soak.report(texts, 0.7 * peak_rate(texts))
    scaling.report(texts)
    submissions.report(texts)
    bad_records.report()
    restart.report(data)


def peak_rate(texts) -> float:
    with kafka() as deployment, deployment() as site:
        return measure.drain(site, measure.WORKER, texts, BACKLOG, 4).rate

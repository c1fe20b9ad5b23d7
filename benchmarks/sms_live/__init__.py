"""The running SMS filter: what answers and history add, what they cost, and HTTP's latency."""

from pathlib import Path

from benchmarks.report import data_file, kafka
from benchmarks.sms_live import cost, draining, history, learning, serving
from benchmarks.sms_live.corpora import labelled


def run(data: Path) -> None:
    folder = data_file(data, "sms")
    learning.report(folder)
    history.report(folder)
    texts, _ = labelled(folder, "UCI")
    reports = list(zip(*labelled(folder, "DS_latest"), strict=True))
    cost.report(texts, reports)
    with kafka() as deployment:
        draining.report(deployment, texts, reports)
        with deployment() as site:
            serving.report(site, texts, reports)

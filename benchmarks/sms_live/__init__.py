"""The running SMS filter: what corrections teach, what they cost, and how fast HTTP answers."""

from pathlib import Path

from benchmarks.report import data_file, kafka
from benchmarks.sms_live import cost, draining, learning, serving
from benchmarks.sms_live.corpora import labelled


def run(data: Path) -> None:
    folder = data_file(data, "sms")
    learning.report(folder)
    texts, _ = labelled(folder, "UCI")
    reports = list(zip(*labelled(folder, "DS_latest"), strict=True))
    cost.report(texts, reports)
    with kafka() as deployment:
        draining.report(deployment, texts, reports)
        with deployment() as site:
            serving.report(site, texts, reports)

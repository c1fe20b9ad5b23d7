"""The policy's cost, and how quickly a change is in force and a message is found."""

from pathlib import Path

from benchmarks.firewall import cost, incidents, operating
from benchmarks.report import data_file, kafka
from benchmarks.sms_live.corpora import labelled


def run(data: Path) -> None:
    texts, _ = labelled(data_file(data, "sms"), "UCI")
    cost.report(texts)
    incidents.report(texts)
    with kafka() as deployment, deployment() as site:
        operating.report(site, texts)

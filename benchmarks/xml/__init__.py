"""The XML lane beside xmldiff, lxml, zstd, git and a full comparison."""

from pathlib import Path

from benchmarks.report import data_file, kafka
from benchmarks.xml import accuracy, restore, scale, scenarios, speed, storage, stream
from benchmarks.xml.corpus import read_corpus


def run(data: Path) -> None:
    corpus = read_corpus(data_file(data, "xml", "versions.jsonl.xz"))
    for part in accuracy, speed, storage, scenarios, scale:
        part.run(corpus)
    with kafka() as deployment:
        stream.run(corpus, deployment)
        restore.run(corpus, deployment)

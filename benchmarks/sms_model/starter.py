"""The starter model on sources that it was not trained on."""

import csv
from pathlib import Path

import numpy as np

from benchmarks.report import data_file, table
from benchmarks.sms_model.corpora import labelled, nus_chat
from siftstream.sms import Model
from siftstream.sms.engine.grouping import near_duplicate_groups
from siftstream.sms.starter.recipe import samples, train_starter

MEASURED = ("banks", "banks-asia", "philippines", "china", "tanzania", "reported")


def row(model, name, texts):
    flagged = model.score(texts) >= model.threshold
    return {"messages": name, "count": len(texts), "% blocked": 100 * flagged.mean()}


def unseen_only(texts, training):
    groups = near_duplicate_groups([*training, *texts])
    return texts[~np.isin(groups[len(training) :], groups[: len(training)])]


def column(path: Path, name: str) -> np.ndarray:
    with path.open(encoding="utf-8", newline="") as stream:
        return np.array([row[name].lower() for row in csv.DictReader(stream)])


def outside_sets(data: Path) -> dict[str, np.ndarray]:
    """Real messages that play no part in building the starter."""
    mendeley, _ = labelled(data, "Dataset_5971.csv")
    is_smishing = column(data_file(data, "sms", "Dataset_5971.csv"), "LABEL") == "smishing"
    indonesian, _ = labelled(data, "dataset_sms_spam_v1.csv")
    kind = column(data_file(data, "sms", "dataset_sms_spam_v1.csv"), "label")
    sets = {
        "ham: NUS chat": nus_chat(data),
        "ham: Indonesian": indonesian[kind == "0"],
        "offers: Indonesian": indonesian[kind == "2"],
        "spam: Indonesian fraud": indonesian[kind == "1"],
        "spam: Dataset_5971 smishing": mendeley[is_smishing],
    }
    for name in MEASURED:
        texts, spam = labelled(data, f"world/{name}.tsv.xz")
        sets |= {f"ham: {name}": texts[~spam], f"spam: {name}": texts[spam]}
    return {name: texts for name, texts in sorted(sets.items()) if len(texts)}


def measured(data: Path, model: Model) -> None:
    training = [sample.text for sample in samples(data)]
    sets = outside_sets(data).items()
    rows = [row(model, name, unseen_only(texts, training)) for name, texts in sets]
    table("The starter on other sources", rows)


def left_out(data: Path) -> None:
    """Without the GA, which would take an hour."""
    everything, rows = samples(data), []
    for source in ("India", "Philippines", "SmishX", "Thailand"):
        model = train_starter([s for s in everything if s.source != source], method="ga-off")
        groups = {}
        for sample in (s for s in everything if s.source == source):
            sort = "offers" if sample.kind == "customer-offer" else sample.label
            groups.setdefault(f"{sort}: {source}", []).append(sample.text)
        rows += [row(model, name, texts) for name, texts in groups.items()]
    table("Training sources, each left out whole", sorted(rows, key=lambda r: r["messages"]))


def run(data: Path) -> None:
    measured(data, Model.starter())
    left_out(data)

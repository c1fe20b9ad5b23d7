"""The starter model on messages that it was not trained on."""

import csv
from pathlib import Path

import numpy as np

from benchmarks.report import data_file, table
from benchmarks.sms_model.corpora import labelled, nus_chat
from benchmarks.sms_model.filters import linear_svc
from siftstream.sms import Model
from siftstream.sms.engine.evaluation import make_folds, splits
from siftstream.sms.engine.grouping import near_duplicate_groups
from siftstream.sms.starter.recipe import samples, train_starter

FOLDS = 5
NOT_SCAMS = ("marketing", "political")


def flagger(model):
    return lambda texts: model.score(texts) >= model.threshold


def unseen_only(texts, training):
    groups = near_duplicate_groups([*training, *texts])
    return texts[~np.isin(groups[len(training) :], groups[: len(training)])]


def column(path: Path, name: str) -> np.ndarray:
    with path.open(encoding="utf-8", newline="") as stream:
        return np.array([row[name].lower() for row in csv.DictReader(stream)])


def outside_sets(data: Path) -> dict[str, np.ndarray]:
    """Real messages that play no part in building the starter."""
    reports, reported = labelled(data, "DS_latest.csv.gz")
    is_whole = np.array([not text.islower() for text in reports])
    mendeley, _ = labelled(data, "Dataset_5971.csv")
    is_smishing = column(data_file(data, "sms", "Dataset_5971.csv"), "LABEL") == "smishing"
    indonesian, _ = labelled(data, "dataset_sms_spam_v1.csv")
    kind = column(data_file(data, "sms", "dataset_sms_spam_v1.csv"), "label")
    return {
        "ham: NUS chat": nus_chat(data),
        "ham: DS_latest": reports[~reported],
        "ham: Indonesian": indonesian[kind == "0"],
        "spam: Dataset_5971 smishing": mendeley[is_smishing],
        "spam: DS_latest": reports[reported],
        "spam: DS_latest, not reduced to lower case": reports[reported & is_whole],
        "spam: Indonesian fraud": indonesian[kind == "1"],
    }


def run(data: Path) -> None:
    everything = np.array(samples(data), object)
    texts = np.array([sample.text for sample in everything], object)
    spam = np.array([sample.label == "spam" for sample in everything])
    source = np.array([sample.source for sample in everything])
    kind = np.array([sample.kind for sample in everything])
    business, uci = source == "business-ph.tsv", source == "SMSSpamCollection"
    stock = linear_svc(texts[uci], spam[uci])

    def row(name, chosen, flagged):
        return {
            "messages": name,
            "count": len(chosen),
            "starter, % flagged": 100 * flagged.mean(),
            "SVC trained on UCI": 100 * stock(chosen).mean(),
        }

    folds = make_folds(texts, spam, FOLDS)
    written_spam = spam & (kind != "")
    kinds, kind_places = np.unique(kind[written_spam], return_inverse=True)
    folds[written_spam] = kind_places % FOLDS
    flagged = np.zeros_like(spam)
    for seen, unseen in splits(folds):
        flagged[unseen] = flagger(train_starter(everything[seen]))(texts[unseen])
    whole = np.zeros_like(spam)
    whole[business] = flagger(train_starter(everything[~business]))(texts[business])
    scams = written_spam & ~np.isin(kind, NOT_SCAMS)
    cases = [
        ("ham: business-ph, folds", business & ~spam, flagged),
        ("ham: business-ph, left out whole", business & ~spam, whole),
        ("spam: business-ph, folds", business & spam, flagged),
        ("spam: business-ph, left out whole", business & spam, whole),
        ("ham: model-written, folds", ~spam & (kind != ""), flagged),
        ("spam: model-written scams, their kind left out", scams, flagged),
    ]
    rows = [row(name, texts[chosen], verdicts[chosen]) for name, chosen, verdicts in cases]
    shipped = flagger(Model.starter())
    for name, outside in outside_sets(data).items():
        unseen = unseen_only(outside, texts)
        rows.append(row(name, unseen, shipped(unseen)))
    table("The starter model", sorted(rows, key=lambda found: found["messages"].split(":")[0]))
    table(
        "Model-written spam caught with its kind left out",
        [{"kind": str(name), "%": 100 * flagged[kind == name].mean()} for name in kinds],
    )

"""Errors under grouped folds, recall under disguise, and what each part of the method adds."""

from functools import partial
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.report import table
from benchmarks.sms_model.corpora import labelled, uci_folds
from benchmarks.sms_model.disguises import DISGUISES
from benchmarks.sms_model.filters import FILTERS, siftstream
from siftstream.sms.engine.evaluation import VARIANTS, make_folds, measures, splits

OTHER_SETS = {
    "Indonesian": "dataset_sms_spam_v1.csv",
    "India": "spam_ham_india.csv",
    "business-ph": "business-ph.tsv",
}


def held_out(learn, texts, spam, folds, disguises=()):
    """The verdict on each message by a filter that never saw its fold, plain and disguised."""
    flagged = {name: np.zeros_like(spam) for name in ("plain", *disguises)}
    for seen, unseen in splits(folds):
        flag, random = learn(texts[seen], spam[seen]), Random(0)
        flagged["plain"][unseen] = flag(list(texts[unseen]))
        chat, targets = list(texts[unseen[~spam[unseen]]]), unseen[spam[unseen]]
        for name in disguises:
            flagged[name][targets] = flag(
                [DISGUISES[name](t, chat, random) for t in texts[targets]]
            )
    return flagged


def summary(spam, flagged):
    found = measures(spam, flagged)
    return {
        "errors": found["fp"] + found["fn"],
        "error %": 100 * found["error"],
        "recall %": 100 * found["recall"],
        "false positives %": 100 * (1 - found["specificity"]),
    }


def run(data: Path) -> None:
    uci = (*labelled(data, "uci-folds.tsv"), uci_folds(data))
    spam = uci[1]
    results = {name: held_out(learn, *uci, DISGUISES) for name, learn in FILTERS.items()}
    table("UCI folds", [{"filter": n, **summary(spam, r["plain"])} for n, r in results.items()])
    table(
        "Recall % on disguised UCI spam",
        [
            {"filter": name, **{way: 100 * flagged[spam].mean() for way, flagged in found.items()}}
            for name, found in results.items()
        ],
    )

    rows = []
    for name, file in OTHER_SETS.items():
        texts, other_spam = labelled(data, file)
        folds = make_folds(texts, other_spam, 5)
        errors = {
            peer: int((held_out(learn, texts, other_spam, folds)["plain"] != other_spam).sum())
            for peer, learn in FILTERS.items()
        }
        rows.append({"set": name, "messages": len(texts), **errors})
    table("Errors on other sets", rows)

    rows = []
    for name, options in VARIANTS.items():
        found = held_out(partial(siftstream, **options), *uci) if options else results["siftstream"]
        rows.append({"method": name, **summary(spam, found["plain"])})
    table("Parts of the method, on the UCI folds", rows)

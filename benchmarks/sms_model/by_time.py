"""Trained on one inbox's older messages, and tested on its later ones."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.report import table
from benchmarks.sms_model.corpora import labelled
from benchmarks.sms_model.filters import linear_svc, siftstream
from siftstream.sms.starter.recipe import samples, train_starter

OLDER_SHARES = (0.25, 0.5, 0.75)


def run(data: Path) -> None:
    texts, spam = labelled(data, "world/inbox-log.csv")
    # The shipped starter has learnt this inbox, so one is built without it.
    base = train_starter([s for s in samples(data) if s.source != "Philippines"], method="ga-off")
    filters = {
        "siftstream": siftstream,
        "on top of the starter": partial(siftstream, base=base),
        "TF-IDF + LinearSVC": linear_svc,
    }
    rows = []
    for cut in (int(share * len(texts)) for share in OLDER_SHARES):
        errors = {
            name: int(np.sum(learn(texts[:cut], spam[:cut])(list(texts[cut:])) != spam[cut:]))
            for name, learn in filters.items()
        }
        rows.append({"older": cut, "later": len(texts) - cut, **errors})
    table("Errors on an inbox's later messages", rows)

"""How well a model, or a way of training, does on messages that it has not seen."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from siftstream.errors import UserError
from siftstream.sms.engine.compiled import Flags, Ints
from siftstream.sms.engine.families import SWITCHES
from siftstream.sms.engine.grouping import grouped_folds, near_duplicate_groups
from siftstream.sms.engine.model import Model
from siftstream.sms.engine.training import spam_flags, train

Measures = dict[str, float | None]

# Options for `train` that show what each part of the method adds.
VARIANTS: dict[str, dict[str, Any]] = {
    "plain bayes": {"method": "bayes"},
    "ga alone": {"method": "ga"},
    "ga off": {"method": "ga-off"},
    "ga-bayes": {},
    **{f"{name} off": {"switches": {name: False}} for name in SWITCHES},
}


def measures(spam: Flags, flagged: Flags) -> Measures:
    """Shares from 0 to 1 (None with nothing to divide by), then the confusion matrix."""
    cases = (spam & flagged, ~spam & flagged, spam & ~flagged, ~spam & ~flagged)
    caught, blocked, missed, passed = (int(case.sum()) for case in cases)
    spread = (caught + blocked) * (caught + missed) * (passed + blocked) * (passed + missed)
    fractions = {
        "accuracy": (caught + passed, len(spam)),
        "recall": (caught, caught + missed),
        "error": (blocked + missed, len(spam)),
        "specificity": (passed, passed + blocked),
        "precision": (caught, caught + blocked),
        "mcc": (caught * passed - blocked * missed, math.sqrt(spread)),
    }
    shares = {name: part / whole if whole else None for name, (part, whole) in fractions.items()}
    return shares | {"tp": caught, "fp": blocked, "fn": missed, "tn": passed}


def assess(model: Model, texts: Sequence[str], labels: Sequence[str]) -> Measures:
    return measures(np.array(labels) == "spam", model.score(texts) >= model.threshold)


def cross_validate(
    texts: Sequence[str],
    labels: Sequence[str],
    folds: int = 5,
    *,
    seed: int = 0,
    report: Callable[[float], None] = lambda _: None,
    **options: Any,
) -> Measures:
    """Judge each fold by a model that `train` made of the others, and pool the verdicts."""
    spam = spam_flags(texts, labels)
    flagged, done = np.zeros_like(spam), 0

    def report_fold(share: float) -> None:
        report((done + share) / folds)

    for seen, unseen in splits(make_folds(texts, spam, folds, seed)):
        known = [texts[n] for n in seen], [labels[n] for n in seen]
        model = train(*known, seed=seed, report=report_fold, **options)
        flagged[unseen] = model.score([texts[n] for n in unseen]) >= model.threshold
        done += 1
    return measures(spam, flagged)


def make_folds(texts: Sequence[str], spam: Flags, count: int, seed: int = 0) -> Ints:
    """Each text's fold. Near duplicates share one."""
    folds = grouped_folds(near_duplicate_groups(texts), spam, count, np.random.default_rng(seed))
    if min(len(set(folds[spam])), len(set(folds[~spam]))) < 2:
        raise UserError("folds need at least two unlike messages of ham, and two of spam")
    return folds


def splits(folds: Ints) -> Iterator[tuple[Ints, Ints]]:
    """For each fold, the places outside it and those in it."""
    return ((np.flatnonzero(folds != n), np.flatnonzero(folds == n)) for n in np.unique(folds))

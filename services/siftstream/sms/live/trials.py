"""Tests of a filter, and of a model, on labels that it was not taught."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from siftstream.sms.engine.compiled import Flags
from siftstream.sms.engine.model import Model
from siftstream.sms.live.anchors import anchors
from siftstream.sms.live.corrections import LEARNED_FROM, Correction, Corrections
from siftstream.sms.live.judge import Judge
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.scoring import Scorer

_TESTED_ANSWERS, _FOLDS = 500, 5
# A model is clearly worse if it errs on this share more, and chance is no excuse: the surplus is
# this many standard deviations of McNemar's test.
_CLEARLY_WORSE, _DEVIATIONS = 0.05, 2


class Progress(NamedTuple):
    """Of the newest answers, how many the model alone gets right, and how many the filter."""

    tested: int
    model_right: int
    filter_right: int


class Comparison(NamedTuple):
    on: str
    messages: int
    errors_in_use: int
    errors_new: int
    clearly_worse: bool


def progress(corrections: Corrections) -> Progress:
    """Each answer is judged by a filter that was taught four fifths of the others."""
    learner, taught = corrections.learner, corrections.items[-LEARNED_FROM:]
    older, tested = taught[:-_TESTED_ANSWERS], taught[-_TESTED_ANSWERS:]
    right = 0
    for fold in range(min(_FOLDS, len(tested))):
        others = [*older, *(c for n, c in enumerate(tested) if n % _FOLDS != fold)]
        scorer = Scorer(learner.model, Corrections(learner, others) if others else None)
        right += int(_right(scorer, tested[fold::_FOLDS]).sum())
    return Progress(len(tested), int(_right(Scorer(learner.model), tested).sum()), right)


def compare(new: Model, in_use: Model, corrections: Sequence[Correction]) -> list[Comparison]:
    """The two models alone, on the corrections and on the starter's corpus."""
    corpus = [Correction(text, spam) for text, spam in zip(*anchors()[:2], strict=True)]
    comparisons = []
    for name, labelled in (("the corrections", corrections), ("the starter's corpus", corpus)):
        was, now = (_right(Scorer(model), labelled) for model in (in_use, new))
        surplus, disputed = int(was.sum() - now.sum()), int((was != now).sum())
        worse = surplus > max(_CLEARLY_WORSE * len(labelled), _DEVIATIONS * math.sqrt(disputed))
        errors = int((~was).sum()), int((~now).sum())
        comparisons.append(Comparison(name, len(labelled), *errors, worse))
    return comparisons


def _right(scorer: Scorer, labelled: Sequence[Correction]) -> Flags:
    verdicts = Judge(scorer).judge(Messages.of_texts(each.text for each in labelled)).spam
    return np.asarray(verdicts == np.array([each.spam for each in labelled], np.bool_))

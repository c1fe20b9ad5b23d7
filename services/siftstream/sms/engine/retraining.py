"""Teaches a trained model a site's messages, while the shipped corpus holds the rest in place."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from siftstream.sms.engine.compiled import Flags, Floats
from siftstream.sms.engine.corpus import written_messages
from siftstream.sms.engine.examples import Examples, prepare
from siftstream.sms.engine.model import Model
from siftstream.sms.engine.scoring import SCALE_BITS, scan, with_words
from siftstream.sms.engine.storage import Parts, with_weights
from siftstream.sms.engine.weighting import count

# In log-odds: how far on its own side of the threshold each new message should be.
_MARGIN = 10.0
_ANCHOR_WEIGHT = 0.3
_PASSES = 20


def retrain(
    base: Model,
    texts: Sequence[str],
    spam: Flags,
    weights: Floats,
    threshold: float,
    random: np.random.Generator,
) -> Parts:
    """Only the weights of features and the vocabulary change."""
    start = Model(replace(base.parts, context=with_words(texts, base.tables).context))
    site, anchors = prepare(texts, spam, weights, start.tables, random), written_messages()
    every = [*site.texts, *(anchor.text for anchor in anchors)]
    found = scan(every, start.tables, keep_features=True)
    examples = Examples(
        texts=every,
        rows=found.rows,
        spam=np.r_[site.spam, [anchor.label == "spam" for anchor in anchors]],
        weights=np.r_[site.weights, np.full(len(anchors), _ANCHOR_WEIGHT)],
        folds=np.zeros(len(every), np.int64),
        real=len(every),
    )
    odds = np.clip(threshold, 0.01, 0.99)
    boundary = np.log(odds / (1 - odds))
    lacking = 1 - np.where(examples.spam, 1, -1) * (start.log_odds(found) - boundary) / _MARGIN
    # An anchor need not improve; it must only not get worse than it is, or than the margin.
    lacking[len(site.texts) :] = np.minimum(lacking[len(site.texts) :], 0)
    statistics = count(examples, np.arange(len(every)), bayesian=True)
    factors = start.units(found) / base.parts.weight_unit
    change = statistics.adjust(np.array(base.parts.emphasis), factors, lacking, _PASSES) * _MARGIN
    before = (base.parts.weights >> SCALE_BITS) * base.parts.weight_unit
    return replace(with_weights(start.parts, before + change), threshold=threshold)

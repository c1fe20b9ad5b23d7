"""Labelled messages made ready for learning: grouped, put in folds, varied, and hashed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from siftstream.sms.engine.compiled import Flags, Floats, Ints, Rows
from siftstream.sms.engine.context import Findings
from siftstream.sms.engine.grouping import grouped_folds, near_duplicate_groups
from siftstream.sms.engine.limits import MAX_TEXT_CHARACTERS
from siftstream.sms.engine.scoring import Tables, scan, with_words

_FOLDS = 4
_MAX_VARIED = 10_000
_PADDED_WEIGHT = 0.07
_THINNED_WEIGHT = 0.3
_WORDS_KEPT = 0.6
_LEAST_WORDS_TO_THIN = 9
_MAX_PADDING = 200


@dataclass(frozen=True)
class Examples:
    """The first `real` rows are the user's messages; the others are variations on them."""

    texts: list[str]
    rows: Rows
    spam: Flags
    weights: Floats
    folds: Ints
    real: int
    folds_are_sources: bool = False


def prepare(
    texts: Sequence[str],
    spam: Flags,
    weights: Floats,
    tables: Tables,
    random: np.random.Generator,
    folds: Ints | None = None,
) -> Examples:
    groups = near_duplicate_groups(texts)
    given = folds is not None
    if folds is None:
        folds = grouped_folds(groups, spam, _FOLDS, random)
    # A campaign sent a hundred times teaches little more than one sent ten times.
    weights = weights / np.sqrt(np.bincount(groups)[groups])
    varied = _variations(texts, spam, folds, random)
    sources = np.array([*range(len(texts)), *(source for source, _, _ in varied)])
    shares = np.array([1.0] * len(texts) + [share for _, _, share in varied])
    every = [*texts, *(text for _, text, _ in varied)]
    rows = scan(every, tables, keep_features=True).rows
    return Examples(
        every, rows, spam[sources], weights[sources] * shares, folds[sources], len(texts), given
    )


def held_out_findings(texts: Sequence[str], folds: Ints, tables: Tables) -> Findings:
    """What is found in each text with only the other folds' words in the vocabulary."""
    every = np.array(texts, object)
    found = Findings(np.empty_like(folds), np.empty_like(folds), np.empty(len(folds)))
    for fold in np.unique(folds):
        others = with_words(every[folds != fold].tolist(), tables)
        held_out = scan(every[folds == fold].tolist(), others).findings
        for column, values in zip(found, held_out, strict=True):
            column[folds == fold] = values
    return found


def _variations(
    texts: Sequence[str], spam: Flags, folds: Ints, random: np.random.Generator
) -> list[tuple[int, str, float]]:
    """Padding with ham teaches that it excuses nothing; thinning, to lean on no single word."""
    count = min(spam.sum(), _MAX_VARIED)
    sources = [random.permutation(np.flatnonzero(side))[:count] for side in (spam, ~spam)]
    # Padding comes from the message's own fold, so that a fold held out stays unseen.
    ham_of_fold = [np.flatnonzero(~spam & (folds == fold)) for fold in range(folds.max() + 1)]
    varied = []
    for source in np.concatenate(sources).tolist():
        if len(ham := ham_of_fold[folds[source]]):
            parts = [texts[n][:_MAX_PADDING] for n in random.choice(ham, random.integers(1, 4))]
            parts.insert(random.integers(len(parts) + 1), texts[source])
            varied.append((source, " ".join(parts)[:MAX_TEXT_CHARACTERS], _PADDED_WEIGHT))
        if len(words := texts[source].split()) >= _LEAST_WORDS_TO_THIN:
            kept = np.flatnonzero(random.random(len(words)) < _WORDS_KEPT)
            varied.append((source, " ".join(words[n] for n in kept), _THINNED_WEIGHT))
    return varied

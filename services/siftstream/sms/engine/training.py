"""From labelled messages to a model."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from siftstream.errors import UserError
from siftstream.sms.engine.features import SLOTS, code_points, message_features
from siftstream.sms.engine.model import Model


def train(texts: Sequence[str], labels: Sequence[str], seed: int = 0) -> Model:
    """Weighted Bayes: features scaled by their log-ratio, then a squared-hinge fit."""
    if set(labels) != {"ham", "spam"}:
        raise UserError("training needs both ham and spam")
    seen, slots = np.zeros(SLOTS, np.uint8), np.empty(SLOTS + 1, np.int32)
    rows = [slots[: message_features(code_points([t])[0], seen, slots)].copy() for t in texts]
    signs = np.where(np.array(labels) == "spam", 1, -1)
    ratio = np.log(_shares(rows, signs > 0) / _shares(rows, signs < 0))
    values = [ratio[row] / (np.linalg.norm(ratio[row]) + 1e-9) for row in rows]
    weights, duals, random = np.zeros(SLOTS), np.zeros(len(rows)), np.random.default_rng(seed)
    for _ in range(10):
        for n in random.permutation(len(rows)):
            slope = signs[n] * (weights[rows[n]] @ values[n] - 0.5) - 1 + 0.1 * duals[n]
            step = max(-duals[n], -slope / 1.1)
            duals[n] += step
            weights[rows[n]] += step * signs[n] * values[n]
    table = np.column_stack([weights * ratio, ratio**2])
    return Model(table.astype(np.float16).astype(np.float32))


def _shares(rows: list[NDArray[np.int32]], chosen: NDArray[np.bool_]) -> NDArray[np.float64]:
    slots = np.concatenate([rows[n] for n in np.flatnonzero(chosen)])
    counts = np.bincount(slots, minlength=SLOTS) + 1.0
    return np.asarray(counts / counts.sum())

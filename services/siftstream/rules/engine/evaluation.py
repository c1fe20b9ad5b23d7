"""Stratified cross-validation of the miner."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from siftstream.errors import UserError
from siftstream.rules.engine import cells
from siftstream.rules.engine.mining import mine
from siftstream.rules.engine.table import as_table


@dataclass(frozen=True)
class Evaluation:
    rows: int
    folds: int
    # Over all held-out rows, and the mean of that over the decisions.
    accuracy: float
    balanced_accuracy: float
    # The accuracy of always giving the commonest decision.
    baseline: float
    # Means over the folds. The last rule, `otherwise`, counts.
    rules: float
    conditions: float
    notes: tuple[str, ...]


def evaluate(
    data: Any,
    decision: str | None = None,
    *,
    folds: int = 10,
    seed: int = 0,
    progress: Callable[[float], None] = lambda _: None,
    **options: Any,
) -> Evaluation:
    """`options` go to `mine`, which sees nothing of a fold's held-out rows."""
    table, outcome = as_table(data, decision).decided()
    if not 2 <= folds <= table.size:
        raise UserError(f"folds must be from 2 to the number of rows, which is {table.size:,}")
    shuffle = np.random.default_rng(seed).permutation(table.size)
    fold_of = np.empty(table.size, np.intp)
    fold_of[np.lexsort((shuffle, outcome.codes))] = np.arange(table.size) % folds
    right, lists = np.zeros(table.size, bool), []
    for fold in range(folds):
        held_out = np.flatnonzero(fold_of == fold)
        mined = mine(table.take(np.flatnonzero(fold_of != fold)), seed=seed, **options)
        codes = np.array([outcome.code_of[cells.identity(rule.decision)] for rule in mined.rules])
        right[held_out] = codes[mined.fired(table.take(held_out))] == outcome.codes[held_out]
        lists.append(mined)
        progress((fold + 1) / folds)
    counts = outcome.counts()[1:]
    return Evaluation(
        rows=table.size,
        folds=folds,
        accuracy=float(right.mean()),
        balanced_accuracy=float(np.mean(np.bincount(outcome.codes, right)[1:] / counts)),
        baseline=float(counts.max() / table.size),
        rules=sum(len(mined.rules) for mined in lists) / folds,
        conditions=sum(len(rule.conditions) for mined in lists for rule in mined.rules) / folds,
        notes=max((mined.notes for mined in lists), key=len),
    )

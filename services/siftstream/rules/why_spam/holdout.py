"""Mines one half of the sample, and keeps the rules that hold on the other."""

import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from siftstream.collections.job import Job
from siftstream.rules.engine.rule_list import Rule, RuleList
from siftstream.rules.engine.table import Table
from siftstream.rules.why_spam import metadata

Floats = NDArray[np.float64]

# Standard errors by which a rule's confidence must exceed a half.
_MARGIN = 2.5
_OTHERWISE = Rule((), "ham")


class _Stamp(msgspec.Struct):
    stride: float = 1


class _Row(msgspec.Struct):
    decision: str
    sample: _Stamp = msgspec.field(default_factory=_Stamp)


def summary_of(
    job: Job, table_of: Callable[[Sequence[bytes]], Table], mine: Callable[[Table], RuleList]
) -> dict[str, Any]:
    rows = list(map(msgspec.json.Decoder(_Row).decode, job.payloads))
    weights = np.array([row.sample.stride for row in rows], float)
    verdicts = np.array([row.decision for row in rows])
    # By id, so that rules change only with the traffic.
    lots = np.array([zlib.crc32(row_id.encode()) * 2654435761 % 2**32 for row_id in job.ids])
    tested, mined = np.array_split(np.argsort(lots, kind="stable"), 2)
    found = RuleList("decision", {}, (_OTHERWISE,))
    if len(mined):
        found = mine(table_of([job.payloads[p] for p in mined[_in_proportion(weights[mined])]]))
    table = table_of([job.payloads[place] for place in tested])
    shares, verdicts = weights[tested] / weights[tested].mean(), verdicts[tested]
    summary = _holding(found, table, verdicts, shares).to_dict(metadata.wording)
    sample = {
        "verdicts": round(weights.sum()),
        "sampled": len(rows),
        "tested": len(tested),
        "one_in": float(weights.sum() / len(tested)),
        "since": min(job.times),
        "until": max(job.times),
    }
    decisions = {v: round(shares[verdicts == v].sum()) for v in np.unique(verdicts).tolist()}
    return summary | {"decisions": decisions, "sample": sample}


def _in_proportion(weights: Floats) -> NDArray[np.intp]:
    """Systematic resampling: each place comes up as often as its weight deserves."""
    marks: Floats = (np.arange(len(weights)) + 0.5) * weights.mean()
    return np.searchsorted(np.cumsum(weights), marks)


def _holding(found: RuleList, table: Table, verdicts: NDArray[Any], weights: Floats) -> RuleList:
    """Each rule is measured on the rows that the kept rules before it leave."""
    kept, left = [], np.ones(len(weights), bool)
    for rule in found.rules:
        fires = left & (replace(found, rules=(rule, _OTHERWISE)).fired(table) == 0)
        own = weights[fires]
        share = float(own[verdicts[fires] == rule.decision].sum() / own.sum()) if len(own) else 0.0
        if not rule.conditions or _is_majority(share, own):
            kept.append(Rule(rule.conditions, rule.decision, round(own.sum()), min(share, 1.0)))
            left &= ~fires
    used = {condition.attribute for rule in kept for condition in rule.conditions}
    attributes = {name: kind for name, kind in found.attributes.items() if name in used}
    return replace(found, rules=tuple(kept), attributes=attributes)


def _is_majority(share: float, weights: Floats) -> bool:
    """A score test, with Kish's effective sample size."""
    size = weights.sum() ** 2 / (weights**2).sum() if len(weights) else 0
    return (2 * share - 1) * math.sqrt(size) > _MARGIN

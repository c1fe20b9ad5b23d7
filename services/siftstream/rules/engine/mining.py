"""The practical miner: from a table to a short ordered list of rules."""

import itertools
import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from siftstream.errors import UserError
from siftstream.rules.engine import cells
from siftstream.rules.engine.cells import Value
from siftstream.rules.engine.classes import AGREEMENT, check_method
from siftstream.rules.engine.column import Column
from siftstream.rules.engine.grid import MISSING, OTHER, Flags, Grid, Scale
from siftstream.rules.engine.rule_list import Condition, Rule, RuleList
from siftstream.rules.engine.search import Draft, DraftList, Search
from siftstream.rules.engine.seeds import Seeds
from siftstream.rules.engine.table import Table, as_table

MAX_DECISIONS = 256
# A column of whole numbers that spans no more than this holds codes or flags.
_FEW_VALUES = 5


def mine(
    data: Any,
    decision: str | None = None,
    *,
    nominal: Collection[str] = (),
    otherwise: Value | None = None,
    max_rules: int = 100,
    penalty: float = 1,
    method: int = AGREEMENT,
    seed: int = 0,
) -> RuleList:
    """Mine rules from greedy reducts of rows, each seen through its optimal compatible class.

    After Xu, Zhang, Sun, Lin and Cheng, TELKOMNIKA 12(8), 2014.

    >>> rows = [{"link": "short", "is": "spam"}] * 20 + [{"link": None, "is": "ham"}] * 30
    >>> print(mine(rows, "is"))
    1. link = short: spam, 100% of 20
    2. otherwise: ham, 100% of 30
    """
    check_method(method)
    if max_rules < 1 or not 0 <= penalty < math.inf:
        raise UserError("max_rules must be 1 or more, and the penalty 0 or more")
    table, outcome = as_table(data, decision).decided()
    _check_decisions(outcome)
    grid, decisions = Grid(table, nominal), outcome.codes.astype(np.intp) - 1
    notes, defaults = [*table.notes, *grid.notes], _defaults(outcome, otherwise)
    rules, cut_short = [Rule((), outcome.values[defaults[0]])], False
    if table.attributes:
        seeds = Seeds(grid, decisions, method)
        found = Search(grid, decisions, seeds, penalty, seed).best(defaults, max_rules - 1)
        rules = [_rule(draft, grid, outcome) for draft in _largest_first(found)]
        rest = np.bincount(decisions[found.fired == len(rules)], minlength=len(outcome.values))
        keep_default = otherwise is not None or rest[found.default] == rest.max()
        rules.append(Rule((), outcome.values[found.default if keep_default else rest.argmax()]))
        if cut_short := seeds.cut_short > 0:
            notes.append(
                f"Budget reached: {seeds.cut_short:,} of {len(seeds):,} seed rows have too many "
                "compatible classes to list, so the best one found stood for the optimal class"
            )
        if len(rules) == max_rules and found.errors:
            notes.append(f"The search stopped at the limit of {max_rules:,} rules")
    used = {condition.attribute for rule in rules for condition in rule.conditions}
    mined = RuleList(
        outcome.name,
        {
            scale.column.name: "nominal" if scale.cuts is None else "numeric"
            for scale in grid.scales
            if scale.column.name in used
        },
        tuple(rules),
        tuple(notes),
        cut_short,
    )
    return _measured(mined, table, outcome)


def _check_decisions(outcome: Column) -> None:
    if len(outcome.values) > MAX_DECISIONS:
        raise UserError(
            f"the decision {outcome.name!r} has {len(outcome.values):,} different values, over "
            f"the limit of {MAX_DECISIONS}; choose a column of categories"
        )


def _defaults(outcome: Column, otherwise: Value | None) -> list[int]:
    """The decisions to try for the last rule. Either of two may be the simpler to describe."""
    if otherwise is not None:
        if not (code := outcome.code_of.get(cells.identity(otherwise))):
            raise UserError(f"no row has the decision {otherwise!r}")
        return [code - 1]
    commonest: list[int] = np.argsort(-outcome.counts()[1:], kind="stable").tolist()
    return commonest if len(commonest) == 2 else commonest[:1]


def _largest_first(found: DraftList) -> Iterator[Draft]:
    """Neighbours with the same decision can change places freely."""
    for _, run in itertools.groupby(enumerate(found.rules), lambda placed: placed[1].decision):
        places, rules = zip(*run, strict=True)
        reached = found.fired >= places[0]
        yield from sorted(rules, key=lambda rule: -np.count_nonzero(reached & rule.covered))


def _rule(draft: Draft, grid: Grid, outcome: Column) -> Rule:
    conditions = (_conditions(grid.scales[place], mask) for place, mask in draft.masks.items())
    return Rule(tuple(itertools.chain(*conditions)), outcome.values[draft.decision])


def _conditions(scale: Scale, mask: Flags) -> list[Condition]:
    column, bins = scale.column, scale.bin_of_code
    if mask[MISSING]:
        return [Condition(column.name, "missing")]
    if scale.cuts is None:
        named = np.flatnonzero(mask[bins[1:]] != mask[OTHER])
        values = tuple(sorted((column.values[code] for code in named), key=cells.identity))
        operator: Any = "known" if not values else "not in" if mask[OTHER] else "in"
        return [Condition(column.name, operator, values)]
    low, high = np.flatnonzero(mask)[[0, -1]]
    bounds = [Condition(column.name, ">", threshold=scale.threshold(low - 2))] if low > 1 else []
    if high <= len(scale.cuts):
        bounds.append(Condition(column.name, "<=", threshold=scale.threshold(high - 1)))
    inside, numbers = column.numbers[mask[bins]], column.numbers[bins != MISSING]
    if bounds and not column.is_dates and len(inside) == 1 and np.all(numbers % 1 == 0):
        between_neighbours = np.isin(inside + [-1, 1], numbers).all()  # noqa: RUF005
        if between_neighbours or numbers.max() < numbers.min() + _FEW_VALUES:
            return [Condition(column.name, "in", (float(inside[0]),))]
    return bounds or [Condition(column.name, "known")]


def _measured(mined: RuleList, table: Table, outcome: Column) -> RuleList:
    """Support and confidence come from the rules as users will apply them."""
    fired, count = mined.fired(table), len(mined.rules)
    codes = np.array([outcome.code_of[cells.identity(rule.decision)] for rule in mined.rules])
    supports = np.bincount(fired, minlength=count).tolist()
    rights = np.bincount(fired[codes[fired] == outcome.codes], minlength=count).tolist()
    rules = (
        Rule(rule.conditions, rule.decision, support, right / support if support else 0.0)
        for rule, support, right in zip(mined.rules, supports, rights, strict=True)
    )
    return replace(mined, rules=tuple(rules))

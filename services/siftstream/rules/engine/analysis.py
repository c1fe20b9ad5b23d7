"""The exact theory of a small table. What a budget cuts off is left out, never guessed."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from siftstream.errors import UserError
from siftstream.rules.engine import cells, reducts
from siftstream.rules.engine.bitsets import members
from siftstream.rules.engine.budget import Budget
from siftstream.rules.engine.cells import Value
from siftstream.rules.engine.classes import PROBABILITY, Relation, best_class, check_method
from siftstream.rules.engine.column import Column, Indices
from siftstream.rules.engine.table import Table, as_table, find_name

MAX_OBJECTS = 2000
MAX_ATTRIBUTES = 64
DEFAULT_BUDGET = 1_500_000


@dataclass
class ObjectAnalysis:
    id: Value
    tolerance_class: list[Value]
    # For each maximal class that holds the object: its place in `maximal_classes`, and its score.
    scores: list[tuple[int, Fraction | None]] | None = None
    optimal_class: list[Value] | None = None
    generalised_decision: list[Value] | None = None
    # An AND of ORs of attributes, without the clauses that others absorb.
    discernibility: list[list[str]] | None = None
    # Objects with a decision outside the generalised one that no attribute tells from this one.
    skipped: list[Value] | None = None
    reducts: list[list[str]] | None = None


@dataclass
class Approximation:
    decision: Value
    lower: list[Value]
    upper: list[Value]
    accuracy: Fraction


@dataclass
class ExactRule:
    conditions: dict[str, Value]
    decisions: list[Value]
    # The objects whose reducts give it.
    objects: list[Value]
    # The objects known to meet the conditions, and the share of them with one of the decisions.
    support: int
    confidence: Fraction
    # The objects that are compatible with the conditions and have another decision.
    counter_examples: list[Value]


@dataclass
class Analysis:
    """A part is None if the table has no decision, or if the budget ended before it."""

    method: int
    domains: dict[str, list[Value]]
    objects: list[ObjectAnalysis]
    maximal_classes: list[list[Value]] = field(default_factory=list)
    approximations: list[Approximation] | None = None
    discernibility: list[list[str]] | None = None
    # The prime implicants of `discernibility`.
    reducts: list[list[str]] | None = None
    # The minimal sets of attributes that keep every generalised decision.
    preserving_reducts: list[list[str]] | None = None
    rules: list[ExactRule] | None = None
    # The parts that the budget cut short. What they do list is right.
    budget_reached: list[str] = field(default_factory=list)
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Analysis of {len(self.objects):,} objects, with {len(self.rules or ()):,} rules>"


def analyse(
    data: Any,
    decision: str | None = None,
    *,
    method: int = PROBABILITY,
    domains: Mapping[str, Sequence[Value]] | None = None,
    budget: int = DEFAULT_BUDGET,
) -> Analysis:
    """Classes, approximations, reducts and all rules. `budget` is the steps of each enumeration.

    After Xu, Zhang, Sun, Lin and Cheng, TELKOMNIKA 12(8), 2014. Numbers are values like any other.

    >>> rows = [{"a": 1, "d": "x"}, {"a": None, "d": "x"}, {"a": 2, "d": "y"}]
    >>> analyse(rows, "d").maximal_classes
    [[1, 2], [2, 3]]
    """
    check_method(method)
    table = as_table(data, decision)
    if not 0 < table.size <= MAX_OBJECTS or len(table.attributes) > MAX_ATTRIBUTES:
        raise UserError(
            f"the exact analysis takes 1 to {MAX_OBJECTS:,} rows and up to {MAX_ATTRIBUTES} "
            f"attributes, not {table.size:,} by {len(table.attributes):,}; use `mine` for more"
        )
    if table.decision:
        table = table.decided()[0]
    analyser = _Analyser(table, _domains(table, domains or {}), method, budget)
    if analyser.find_classes() and table.decision:
        analyser.find_rules(table.decision)
    return analyser.result


def _domains(table: Table, declared: Mapping[str, Sequence[Value]]) -> dict[str, list[Value]]:
    domains = {column.name: column.values for column in table.attributes}
    for name, values in declared.items():
        name = find_name(name, domains)
        distinct = {cells.identity(v): v for v in map(cells.tidy, values) if v is not None}
        for value in domains[name]:
            if cells.identity(value) not in distinct:
                raise UserError(f"{name!r} has the value {value!r}, which its domain lacks")
        domains[name] = list(distinct.values())
    return domains


class _Analyser:
    def __init__(
        self, table: Table, domains: dict[str, list[Value]], method: int, steps: int
    ) -> None:
        self._table, self._method, self._steps = table, method, steps
        self._ids = np.array(table.row_ids(), object)
        self._cells = np.zeros((table.size, len(domains)), np.int32)
        for place, column in enumerate(table.attributes):
            self._cells[:, place] = column.codes
        self._sizes = list(map(len, domains.values()))
        self._relation = relation = Relation(self._cells, self._sizes)
        self._optimal: list[Indices] = []
        objects = [
            ObjectAnalysis(id_, self._named(relation.objects(relation.tolerance_class(pattern))))
            for id_, pattern in zip(self._ids, relation.pattern_of, strict=True)
        ]
        self.result = Analysis(method, domains, objects, notes=table.notes)

    def find_classes(self) -> bool:
        """Whether every object got its optimal class."""
        relation, budget = self._relation, Budget(self._steps)
        found = relation.maximal_classes(np.arange(len(relation.patterns)), budget)
        classes = sorted((relation.objects(each).tolist(), each) for each in found)
        self.result.maximal_classes = [self._named(objects) for objects, _ in classes]
        if not self._within(budget, "maximal_classes"):
            return False
        places = defaultdict(list)
        for place, (_, patterns) in enumerate(classes):
            for pattern in patterns:
                places[pattern].append(place)
        budget, chosen = Budget(self._steps), {}
        for each, pattern in zip(self.result.objects, relation.pattern_of.tolist(), strict=True):
            if pattern not in chosen:
                own = [classes[place][1] for place in places[pattern]]
                if not budget.spend(sum(3 + len(patterns) // 4 for patterns in own)):
                    break
                scores = relation.scores(pattern, own, self._method)
                optimal = relation.objects(best_class(own, scores))
                chosen[pattern] = list(zip(places[pattern], scores, strict=True)), optimal
            each.scores, optimal = chosen[pattern]
            each.optimal_class = self._named(optimal)
            self._optimal.append(optimal)
        return self._within(budget, "optimal_classes")

    def find_rules(self, decision: Column) -> None:
        # Whether each object's generalised decision has each code.
        possible = np.zeros((self._table.size, len(decision.values) + 1), bool)
        for row, (each, optimal) in enumerate(zip(self.result.objects, self._optimal, strict=True)):
            possible[row, decision.codes[optimal]] = True
            each.generalised_decision = [decision.values[k] for k in possible[row, 1:].nonzero()[0]]
        certain, self.result.approximations = possible.sum(axis=1) == 1, []
        for code, value in enumerate(decision.values, 1):
            lower, upper = self._named(possible[:, code] & certain), self._named(possible[:, code])
            accuracy = Fraction(len(lower), len(upper))
            self.result.approximations.append(Approximation(value, lower, upper, accuracy))
        functions = self._discernibility(possible[:, decision.codes])
        self._object_reducts(functions, possible, decision)
        if len(functions) == self._table.size:
            self._table_reducts(functions)
        budget = Budget(self._steps)
        self.result.preserving_reducts = self._listed(self._preserving(possible, decision, budget))
        self._within(budget, "preserving_reducts")

    def _discernibility(self, agrees: Any) -> list[list[int]]:
        budget, functions = Budget(self._steps), []
        for row, each in enumerate(self.result.objects):
            others = np.flatnonzero(~agrees[row])
            clauses = reducts.discerning(self._cells[row], self._cells[others])
            if (function := reducts.absorbed(clauses, budget)) is None:
                break
            each.skipped = self._named(others[clauses == 0])
            each.discernibility = self._listed(function)
            functions.append(function)
        self._within(budget, "discernibility")
        return functions

    def _object_reducts(self, functions: list[list[int]], possible: Any, decision: Column) -> None:
        rules: dict[object, ExactRule] = {}
        left = self._steps
        for row, function in enumerate(functions):
            # An equal share each, so that one object with countless reducts starves no other.
            each, share = self.result.objects[row], left // (len(functions) - row)
            budget, found = Budget(share), []
            for reduct in reducts.prime_implicants(function, budget):
                found.append(reduct)
                attributes = list(members(reduct))
                key = reduct, self._cells[row, attributes].tobytes(), possible[row].tobytes()
                if key not in rules:
                    rules[key] = self._rule(row, attributes, possible[row][decision.codes])
                    budget.steps -= 30 + len(self._cells) * len(attributes) // 100
                rules[key].objects.append(each.id)
            each.reducts = self._listed(found)
            self._within(budget, "object_reducts")
            left -= share - budget.steps
        self.result.rules = list(rules.values())

    def _rule(self, row: int, attributes: list[int], agrees: Any) -> ExactRule:
        own, everyone = self._cells[row, attributes], self._cells[:, attributes]
        meets = (everyone == own).all(axis=1)
        compatible = ((everyone == own) | (everyone == 0)).all(axis=1)
        columns, support = [self._table.attributes[a] for a in attributes], int(meets.sum())
        return ExactRule(
            {column.name: column.values[k - 1] for column, k in zip(columns, own, strict=True)},
            self.result.objects[row].generalised_decision or [],
            [],
            support,
            Fraction(int((meets & agrees).sum()), support),
            self._named(compatible & ~agrees),
        )

    def _table_reducts(self, functions: list[list[int]]) -> None:
        budget = Budget(self._steps)
        function = reducts.absorbed(np.fromiter(itertools.chain(*functions), np.uint64), budget)
        if function is not None:
            self.result.discernibility = self._listed(function)
            self.result.reducts = self._listed(reducts.prime_implicants(function, budget))
        self._within(budget, "reducts")

    def _preserving(self, possible: Any, decision: Column, budget: Budget) -> Iterator[int]:
        """More attributes can also change a generalised decision, so every subset is tried."""
        width, found = len(self._sizes), list[int]()
        for size in range(width + 1):
            all_held_one = True
            for subset in itertools.combinations(range(width), size):
                bitset = sum(1 << attribute for attribute in subset)
                if not budget.spend(2 + len(found) // 10):
                    return
                if all(bitset & smaller != smaller for smaller in found):
                    all_held_one = False
                    if self._preserves(list(subset), possible, decision, budget):
                        found.append(bitset)
                        yield bitset
            if all_held_one:
                return

    def _preserves(
        self, subset: list[int], possible: Any, decision: Column, budget: Budget
    ) -> bool:
        budget.spend(50 + len(self._cells) // 2)
        relation = Relation(self._cells[:, subset], [self._sizes[a] for a in subset])
        for pattern in range(len(relation.patterns)):
            among = relation.tolerance_class(pattern)
            budget.spend(80 + len(self._cells) // 20 + len(among) ** 2 // 100)
            optimal = relation.optimal_class(pattern, among, self._method, budget)
            codes = np.bincount(decision.codes[relation.objects(optimal)], None, possible.shape[1])
            if budget.reached or (possible[relation.pattern_of == pattern] != (codes > 0)).any():
                return False
        return True

    def _within(self, budget: Budget, part: str) -> bool:
        if budget.reached and part not in self.result.budget_reached:
            self.result.budget_reached.append(part)
        return not budget.reached

    def _named(self, objects: Any) -> list[Value]:
        ids: list[Value] = self._ids[objects].tolist()
        return ids

    def _listed(self, bitsets: Iterable[int]) -> list[list[str]]:
        ordered = sorted((each.bit_count(), list(members(each))) for each in bitsets)
        return [[self._table.attributes[a].name for a in each] for _, each in ordered]

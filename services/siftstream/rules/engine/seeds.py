"""The rows that rules grow from, each seen through its optimal class."""

import numpy as np

from siftstream.rules.engine.budget import Budget
from siftstream.rules.engine.classes import Relation
from siftstream.rules.engine.column import Indices
from siftstream.rules.engine.grid import Cells, Grid

_MAX_NEIGHBOURS = 64
_STEPS_FOR_A_ROW = 1500


class Seeds:
    def __init__(self, grid: Grid, decisions: Indices, method: int) -> None:
        self._relation = Relation(grid.cells, (grid.sizes - 2 + grid.ordered).tolist())
        self._decisions, self._method = decisions, method
        self._classes: dict[int, tuple[Cells, Indices]] = {}
        self.cut_short = 0
        # Every row, in an order that does not depend on the table's.
        self.rows = np.lexsort((decisions, self._relation.pattern_of))

    def __len__(self) -> int:
        return len(self._classes)

    def description(self, row: int) -> Cells:
        """The row's cells, with gaps filled from its optimal class unless that outvotes it."""
        pattern = int(self._relation.pattern_of[row])
        if pattern not in self._classes:
            self._classes[pattern] = self._describe(pattern)
        description, votes = self._classes[pattern]
        own: Cells = self._relation.patterns[pattern]
        return description if votes[self._decisions[row]] == votes.max() else own

    def _describe(self, pattern: int) -> tuple[Cells, Indices]:
        relation, budget = self._relation, Budget(_STEPS_FOR_A_ROW)
        among = relation.tolerance_class(pattern)
        crowded = len(among) > _MAX_NEIGHBOURS
        if crowded:
            likest = np.argsort(-relation.agreement(pattern, among), kind="stable")
            among = np.union1d(among[likest[: _MAX_NEIGHBOURS - 1]], pattern)
        optimal = relation.optimal_class(pattern, among, self._method, budget)
        self.cut_short += crowded or budget.reached
        # Members are pairwise compatible, so an attribute has at most one known value among them.
        description = relation.patterns[optimal].max(axis=0)
        return description, np.bincount(self._decisions[relation.objects(optimal)])

"""The compatible relation: tolerance classes, maximal classes and the optimal class."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from siftstream.errors import UserError
from siftstream.rules.engine.bitsets import bitsets, members
from siftstream.rules.engine.budget import Budget
from siftstream.rules.engine.column import Indices

PROBABILITY, AGREEMENT = 1, 2


def check_method(method: int) -> None:
    if method not in (PROBABILITY, AGREEMENT):
        raise UserError("the method is 1 (probability of being equal) or 2 (equal known values)")


class Relation:
    """Objects with the same cells share every class, so classes hold *patterns*: distinct rows."""

    def __init__(self, cells: NDArray[Any], domain_sizes: Sequence[int]) -> None:
        """`cells` has a row for each object, and 0 for missing."""
        # The constant column lets a table without attributes have its one pattern.
        padded = np.zeros((len(cells), cells.shape[1] + 1), cells.dtype)
        padded[:, 1:] = cells
        _, first, self.pattern_of, self.copies = np.unique(
            padded.view(f"V{padded.strides[0]}").ravel(),
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        self.patterns = cells[first]
        self._columns = np.ascontiguousarray(self.patterns.T)
        self._domain_sizes = np.array([max(size, 1) for size in domain_sizes], object)

    def objects(self, patterns: Sequence[int] | Indices) -> Indices:
        chosen = np.zeros(len(self.patterns), bool)
        chosen[patterns] = True
        return np.flatnonzero(chosen[self.pattern_of])

    def tolerance_class(self, x: int) -> Indices:
        own = self.patterns[x]
        known = np.flatnonzero(own)
        possible = np.ones(len(self.patterns), bool)
        # A few whole columns leave so few patterns that the rest is quicker row by row.
        for attribute in known[:8]:
            column = self._columns[attribute]
            possible &= (column == own[attribute]) | (column == 0)
        candidates = np.flatnonzero(possible)
        rows = self.patterns[candidates]
        compatible: Indices = candidates[((rows == own) | (rows == 0) | (own == 0)).all(axis=1)]
        return compatible

    def maximal_classes(self, among: Indices, budget: Budget) -> Iterator[list[int]]:
        """The maximal cliques, by Bron and Kerbosch's search with a pivot."""
        neighbours, patterns = self._neighbours(among), among.tolist()
        stack = [(0, (1 << len(among)) - 1, 0)]
        while stack:
            clique, open_, closed = stack.pop()
            if not budget.spend(2 + (open_ | closed or clique).bit_count()):
                return
            if not open_ | closed:
                yield [patterns[place] for place in members(clique)]
                continue
            degrees = {p: (open_ & neighbours[p]).bit_count() for p in members(open_ | closed)}
            # Whatever is compatible with all that is open belongs to every class from here on.
            certain = [p for p in members(open_) if degrees[p] == open_.bit_count() - 1]
            for place in certain:
                clique, open_ = clique | 1 << place, open_ & neighbours[place]
                closed &= neighbours[place]
            if certain:
                stack.append((clique, open_, closed))
                continue
            for place in members(open_ & ~neighbours[max(degrees, key=degrees.__getitem__)]):
                near = neighbours[place]
                stack.append((clique | 1 << place, open_ & near, closed & near))
                open_, closed = open_ ^ 1 << place, closed | 1 << place

    def agreement(self, x: int, others: Sequence[int] | Indices) -> Indices:
        """The number of attributes on which each pattern and x are known and equal."""
        own = self.patterns[x]
        counts: Indices = ((self.patterns[others] == own) & (own != 0)).sum(axis=1)
        return counts

    def scores(self, x: int, classes: Sequence[list[int]], method: int) -> list[Fraction | None]:
        """Each class's mean likeness to x over its other objects; None if there are none."""
        others = sorted(set().union(*classes))
        if method == AGREEMENT:
            scale, likenesses = 1, self.agreement(x, others).tolist()
        else:
            unknowns = (self.patterns[others] == 0).astype(int) + (self.patterns[x] == 0)
            scale = math.prod(self._domain_sizes) ** 2
            likenesses = [
                math.prod(row) for row in self._domain_sizes ** (2 - unknowns).astype(object)
            ]
        copies = dict(zip(others, self.copies[others].tolist(), strict=True))
        copies[x] -= 1
        weights = {y: copies[y] * like for y, like in zip(others, likenesses, strict=True)}
        sizes = [sum(map(copies.__getitem__, each)) for each in classes]
        return [
            Fraction(sum(map(weights.__getitem__, each)), size * scale) if size else None
            for each, size in zip(classes, sizes, strict=True)
        ]

    def optimal_class(self, x: int, among: Indices, method: int, budget: Budget) -> list[int]:
        """The best that the budget finds within x's tolerance class, or a part of it."""
        if len(among) == 1:
            return [x]
        classes = list(self.maximal_classes(among, budget))
        if len(classes) < 2:
            return classes[0] if classes else [x]
        return best_class(classes, self.scores(x, classes, method))

    def _neighbours(self, among: Indices) -> list[int]:
        rows = self.patterns[among]
        contested = ((rows != rows.max(axis=0)) & (rows != 0)).any(axis=0)
        compatible = ~np.eye(len(among), dtype=bool)
        for column in np.ascontiguousarray(rows.T[contested]):
            missing = column == 0
            compatible &= (column[:, None] == column) | missing[:, None] | missing
        return bitsets(compatible)


def best_class(classes: Sequence[list[int]], scores: Sequence[Fraction | None]) -> list[int]:
    """The class with the highest score, or the intersection of those that tie."""
    highest = max(score or 0 for score in scores)
    tied = [set(c) for c, score in zip(classes, scores, strict=True) if (score or 0) == highest]
    return sorted(set.intersection(*tied))

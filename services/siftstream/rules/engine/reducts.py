"""Discernibility functions and their prime implicants. Sets of attributes are bitsets."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from siftstream.rules.engine.bitsets import members
from siftstream.rules.engine.budget import Budget

Clauses = NDArray[np.uint64]


def discerning(own: NDArray[np.int32], others: NDArray[np.int32]) -> Clauses:
    """For each other row, the attributes on which both are known and differ."""
    differs = (others != own) & (others != 0) & (own != 0)
    clauses: Clauses = differs @ (np.uint64(1) << np.arange(len(own), dtype=np.uint64))
    return clauses


def absorbed(clauses: Clauses, budget: Budget) -> list[int] | None:
    """The clauses that hold no other, shortest first. An empty one counts as true."""
    clauses = np.unique(clauses[clauses != 0])
    clauses, kept = clauses[np.argsort(np.bitwise_count(clauses), kind="stable")], []
    while len(clauses):
        if not budget.spend(4 + len(clauses) // 500):
            return None
        kept.append(int(clauses[0]))
        clauses = clauses[clauses & clauses[0] != clauses[0]]
    return kept


def prime_implicants(clauses: list[int], budget: Budget) -> Iterator[int]:
    """The minimal sets that meet every clause, by Murakami and Uno's depth-first search.

    Each is minimal when it is found, so those found before the budget ends are true reducts.
    """
    meets = [0] * 64
    for place, clause in enumerate(clauses):
        for attribute in members(clause):
            meets[attribute] |= 1 << place

    def extend(chosen: int, allowed: int, unmet: int, sole: list[int]) -> Iterator[int]:
        """`sole` has, for each chosen attribute, the clauses that it alone meets."""
        if not unmet:
            yield chosen
            return
        options = clauses[next(members(unmet))] & allowed
        allowed &= ~options
        for attribute in members(options):
            if not budget.spend(2 + len(sole) // 4):
                return
            still_sole = [each & ~meets[attribute] for each in sole]
            if all(still_sole):
                still_sole.append(unmet & meets[attribute])
                rest = unmet & ~meets[attribute]
                yield from extend(chosen | 1 << attribute, allowed, rest, still_sole)
            allowed |= 1 << attribute

    return extend(0, -1, (1 << len(clauses)) - 1, [])

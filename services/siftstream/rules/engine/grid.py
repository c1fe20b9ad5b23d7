"""The table as the miner sees it: every cell one of at most 256 bins."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from siftstream.records.values import iso_date
from siftstream.rules.engine.cells import name_identity
from siftstream.rules.engine.column import DAY_SECONDS, Column
from siftstream.rules.engine.table import Table, find_name

Flags = NDArray[np.bool_]
Cells = NDArray[np.uint8]

BINS = 256
MISSING = 0
# In a nominal column: values too rare for a bin of their own, and those not seen yet.
OTHER = 1


@dataclass(frozen=True)
class Scale:
    """What one column's bins stand for."""

    column: Column
    # Numeric: bin k holds what is above cuts[k - 2] and at most cuts[k - 1].
    cuts: list[float] | None
    bin_of_code: NDArray[np.uint8]

    def threshold(self, place: int) -> float | str:
        """A cut as a rule shows it."""
        cut = (self.cuts or [])[place]
        return iso_date(math.floor(cut * DAY_SECONDS + 1e-3)) if self.column.is_dates else cut


class Grid:
    def __init__(self, table: Table, nominal: Collection[str] = ()) -> None:
        names = [column.name for column in table.attributes]
        forced = {find_name(name, names) for name in nominal}
        self.notes: list[str] = []
        self.scales = [
            self._numeric(column)
            if column.name not in forced and column.is_numeric()
            else _nominal(column)
            for column in sorted(table.attributes, key=lambda column: name_identity(column.name))
        ]
        self.cells = np.zeros((table.size, len(self.scales)), np.uint8)
        for place, scale in enumerate(self.scales):
            self.cells[:, place] = scale.bin_of_code[scale.column.codes]
        self.ordered = np.array([scale.cuts is not None for scale in self.scales], bool)
        self.sizes = np.array([int(s.bin_of_code.max()) + 1 for s in self.scales], np.intp)

    def _numeric(self, column: Column) -> Scale:
        counts, is_number = column.counts(), ~np.isnan(column.numbers)
        if len(words := np.flatnonzero(~is_number[1:])):
            self.notes.append(
                f"{column.name!r} is numeric, so cells such as {column.values[words[0]]!r} count "
                f"as missing ({counts[1:][words].sum():,} in all)"
            )
        distinct, places = np.unique(column.numbers[is_number], return_inverse=True)
        cuts = _cuts(distinct, np.bincount(places, counts[is_number]))
        bins = np.where(is_number, np.searchsorted(cuts, column.numbers) + 1, MISSING)
        return Scale(column, cuts, bins.astype(np.uint8))


def _nominal(column: Column) -> Scale:
    commonest = np.argsort(-column.counts()[1:], kind="stable")[: BINS - 2] + 1
    bins = np.full(len(column.values) + 1, OTHER, np.uint8)
    bins[0], bins[commonest] = MISSING, np.arange(2, len(commonest) + 2)
    return Scale(column, None, bins)


def _cuts(distinct: NDArray[np.float64], counts: NDArray[np.number[Any]]) -> list[float]:
    """A round number in each of up to 254 stretches, so that thresholds read well."""
    if len(distinct) >= BINS:
        # Half by rows and half by values: a long, thin tail gets its share of cuts.
        rank = np.cumsum(counts / counts.sum() + 1 / len(counts))
        marks = np.searchsorted(rank, np.linspace(0, rank[-1], BINS - 1))
        distinct = distinct[np.unique(marks)]
    ends = distinct.tolist()
    return list(map(_roundest, ends, ends[1:]))


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` up to but without `high`, near the middle."""
    middle = low / 2 + high / 2
    coarsest = -math.floor(math.log10(min(high - low, 1e300))) - 1
    for digits in range(coarsest, coarsest + 3):
        for near in (middle, low):
            if abs(near) < 1e300 and low <= (cut := round(near, digits)) < high:
                return cut + 0.0
    return low

"""One column, with each cell as the code of its value."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from siftstream.errors import UserError
from siftstream.rules.engine import cells
from siftstream.rules.engine.cells import Value

Indices = NDArray[np.intp]
_FEW_VALUES = 500


@dataclass(frozen=True)
class Column:
    name: str
    # The distinct values. Code 0 is missing and code k is values[k - 1].
    values: list[Value]
    codes: NDArray[np.int32]
    # Each code's number; NaN where it is none.
    numbers: NDArray[np.float64]

    @cached_property
    def code_of(self) -> dict[str, int]:
        """By `cells.identity`."""
        return {cells.identity(value): code for code, value in enumerate(self.values, 1)}

    def counts(self) -> Indices:
        """The number of rows with each code."""
        return np.bincount(self.codes, minlength=len(self.values) + 1)

    def is_numeric(self) -> bool:
        """A few words among many numbers are notes or typing errors; `2, 3, 5more` is nominal."""
        is_word, counts = np.isnan(self.numbers[1:]), self.counts()[1:]
        numbers, words = int((~is_word).sum()), int(is_word.sum())
        rare = bool(counts[is_word].sum() <= max(1, counts.sum() / 50))
        return numbers > 0 and numbers >= (4 if rare else 10) * words

    def take(self, rows: Indices) -> "Column":
        """These rows, and no trace of values that only other rows have."""
        present = np.zeros(len(self.numbers), bool)
        present[self.codes[rows]] = present[0] = True
        codes = (np.cumsum(present, dtype=np.int32) - 1)[self.codes[rows]]
        values = [self.values[place] for place in np.flatnonzero(present[1:]).tolist()]
        return Column(self.name, values, codes, self.numbers[present])


class Coder:
    """Builds a column piece by piece. Only distinct cells are looked at: most columns have few."""

    def __init__(self, name: str, rows_before: int = 0) -> None:
        self.name = name
        self._distinct: defaultdict[Any, int] = defaultdict(count(1).__next__, {None: 0})
        self._places = [np.zeros(rows_before, np.int32)]

    def add(self, piece: Sequence[Any]) -> "Coder":
        try:
            self._places.append(np.fromiter(map(self._distinct.__getitem__, piece), np.int32))
        except TypeError:
            raise UserError(f"{self.name!r} holds a list or an object, not a plain value") from None
        return self

    def sample(self) -> list[Value | None]:
        return [cells.tidy(c) for c, _ in zip(self._distinct, range(_FEW_VALUES), strict=False)]

    def finish(self, decimal_mark: str) -> Column:
        distinct, places = list(self._distinct), np.concatenate(self._places)
        self._distinct.clear()
        if len(distinct) > _FEW_VALUES:
            numbers = cells.plain_numbers(distinct, decimal_mark)
            if numbers is not None:
                return self._of_numbers(distinct, numbers, places)
        values: list[Value] = []
        code_of: dict[str, int] = {}
        codes = [0] * len(distinct)
        for place, value in enumerate(map(cells.tidy, distinct)):
            if value is not None:
                codes[place] = code_of.setdefault(cells.identity(value), len(values) + 1)
                if codes[place] > len(values):
                    values.append(value)
        numbers = np.array([np.nan, *(cells.number(value, decimal_mark) for value in values)])
        return Column(self.name, values, np.array(codes, np.int32)[places], numbers)

    def _of_numbers(
        self, distinct: list[Any], numbers: NDArray[np.float64], places: NDArray[np.int32]
    ) -> Column:
        known = np.flatnonzero(~np.isnan(numbers))
        unique, first, inverse = np.unique(numbers[known], return_index=True, return_inverse=True)
        codes = np.zeros(len(distinct), np.int32)
        codes[known] = inverse + 1
        values = [distinct[place] for place in known[first].tolist()]
        return Column(self.name, values, codes[places], np.append(np.nan, unique))

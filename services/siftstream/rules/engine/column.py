"""One column, with each cell as the code of its value."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, count, islice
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
        # Places in `_distinct`, or the numbers themselves once the column has shown many.
        self._pieces: list[NDArray[Any]] = [np.zeros(rows_before, np.int32)]

    def add(self, piece: Sequence[Any]) -> "Coder":
        try:
            mark = self._mark_of_measurements if len(self._distinct) > _FEW_VALUES else None
            coded: NDArray[Any] | None = cells.plain_numbers(piece, mark) if mark else None
            if coded is None:
                coded = np.fromiter(map(self._distinct.__getitem__, piece), np.int32, len(piece))
        except TypeError:
            raise UserError(f"{self.name!r} holds a list or an object, not a plain value") from None
        self._pieces.append(coded)
        return self

    def sample(self) -> list[Value | None]:
        return list(map(cells.tidy, islice(self._distinct, _FEW_VALUES)))

    @cached_property
    def _mark_of_measurements(self) -> str | None:
        """The decimal mark, if it is beyond doubt and no spelling matters, as that of 007 does."""
        sample = self.sample()
        texts = [value for value in sample if isinstance(value, str)]
        if not all(cells.is_number(text) and not re.match(r"\+|0\d", text) for text in texts):
            return None
        unmarked = not any("." in text or "," in text for text in texts)
        return "." if unmarked else cells.decimal_mark(sample)

    def finish(self, decimal_mark: str) -> Column:
        """Values are sorted and take their commonest spelling, so the rows' order never shows."""
        coded = np.concatenate([piece for piece in self._pieces if piece.dtype == np.int32])
        tidied = list(map(cells.tidy, self._distinct))
        identities = [None if value is None else cells.identity(value) for value in tidied]
        rarest_first = np.argsort(np.bincount(coded, minlength=len(tidied)), kind="stable").tolist()
        spellings = {identities[place]: tidied[place] for place in rarest_first}
        ordered = sorted(each for each in spellings if each is not None)
        code_of = {identity: code for code, identity in enumerate([None, *ordered])}
        code_of_place = np.array([code_of[identity] for identity in identities], np.int32)
        values = [value for each in ordered if (value := spellings[each]) is not None]
        numbers = np.array([np.nan, *(cells.number(value, decimal_mark) for value in values)])
        if len(coded) == sum(map(len, self._pieces)):
            return Column(self.name, values, code_of_place[coded], numbers)
        return self._with_numbers(values, numbers, code_of_place)

    def _with_numbers(
        self, values: list[Value], numbers: NDArray[np.float64], code_of_place: NDArray[np.int32]
    ) -> Column:
        """Words keep the first codes, and the numbers of all pieces follow in order."""
        is_word = np.isnan(numbers)
        word_codes = (np.cumsum(is_word, dtype=np.int32) - 1)[code_of_place]
        row_numbers, row_codes = [], []
        for piece in self._pieces:
            is_places = piece.dtype == np.int32
            row_numbers.append(numbers[code_of_place[piece]] if is_places else piece)
            row_codes.append(word_codes[piece] if is_places else np.zeros(len(piece), np.int32))
        each, codes = np.concatenate(row_numbers), np.concatenate(row_codes)
        distinct, places = np.unique(each[~np.isnan(each)], return_inverse=True)
        codes[~np.isnan(each)] = places + is_word.sum()
        values = [*compress(values, is_word[1:]), *distinct.tolist()]
        return Column(self.name, values, codes, np.append(numbers[is_word], distinct))

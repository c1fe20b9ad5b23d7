"""One column, with each cell as the code of its value."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, count, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from siftstream.errors import UserError
from siftstream.records import values as written
from siftstream.rules.engine import cells
from siftstream.rules.engine.cells import Value

Indices = NDArray[np.intp]
DAY_SECONDS = 86_400
_FEW_VALUES = 500
_CODE = re.compile("[A-Z]{2,4}")


@dataclass(frozen=True)
class Column:
    name: str
    # The distinct values. Code 0 is missing and code k is values[k - 1].
    values: list[Value]
    codes: NDArray[np.int32]
    # Each code's number; NaN where it is none.
    numbers: NDArray[np.float64]
    # Then the numbers are days since 1970.
    is_dates: bool = False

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
        return Column(self.name, values, codes, self.numbers[present], self.is_dates)


@dataclass(frozen=True)
class Coded:
    """A piece of a column as its distinct cells, and each row's place among them."""

    cells: Sequence[Any]
    places: NDArray[np.int32]


class Coder:
    """Builds a column piece by piece. Only distinct cells are looked at: most columns have few."""

    def __init__(
        self,
        name: str,
        rows_before: int = 0,
        marks: frozenset[str] | None = None,
        kept: Collection[str] = (),
    ) -> None:
        """`marks` mean a gap, in place of the usual ones; those that are `kept` never do."""
        self.name = name
        # What had to be decided, for the user to check.
        self.notes: list[str] = []
        self._has_own_marks = marks is not None
        self._marks = (cells.MISSING_MARKS if marks is None else marks).difference(kept)
        self._distinct: defaultdict[Any, int] = defaultdict(count(1).__next__, {None: 0})
        # Places in `_distinct`, or the numbers themselves once the column has shown many.
        self._pieces: list[NDArray[Any]] = [np.zeros(rows_before, np.int32)]

    def add(self, piece: Sequence[Any] | Coded) -> "Coder":
        if isinstance(piece, Coded):
            self.add(piece.cells)
            self._pieces[-1] = self._pieces[-1][piece.places]
            return self
        try:
            mark = self._mark_of_measurements if len(self._distinct) > _FEW_VALUES else None
            coded: NDArray[Any] | None = (
                cells.plain_numbers(piece, mark, self._marks) if mark else None
            )
            if coded is None:
                coded = np.fromiter(map(self._distinct.__getitem__, piece), np.int32, len(piece))
        except TypeError:
            raise UserError(f"{self.name!r} holds a list or an object, not a plain value") from None
        self._pieces.append(coded)
        return self

    def sample(self) -> list[Value | None]:
        """The first distinct values, amounts without their units."""
        tidied = (cells.tidy(cell, self._marks) for cell in islice(self._distinct, _FEW_VALUES))
        return [written.amount(each)[0] if isinstance(each, str) else each for each in tidied]

    @cached_property
    def _mark_of_measurements(self) -> str | None:
        """The decimal mark, if it is beyond doubt and no spelling matters, as that of 007 does."""
        sample = [cells.tidy(cell, self._marks) for cell in islice(self._distinct, _FEW_VALUES)]
        texts = [value for value in sample if isinstance(value, str)]
        if not all(written.is_number(text) and not re.match(r"\+|0\d", text) for text in texts):
            return None
        unmarked = not any("." in text or "," in text for text in texts)
        return "." if unmarked else written.decimal_mark(sample)

    def finish(self, decimal_mark: str, date_order: str | None = None) -> Column:
        """Values are sorted and take their commonest spelling, so the rows' order never shows."""
        coded = np.concatenate([piece for piece in self._pieces if piece.dtype == np.int32])
        tidied = self._tidied()
        identities = [None if value is None else cells.identity(value) for value in tidied]
        rarest_first = np.argsort(np.bincount(coded, minlength=len(tidied)), kind="stable").tolist()
        spellings = {identities[place]: tidied[place] for place in rarest_first}
        ordered = sorted(each for each in spellings if each is not None)
        code_of = {identity: code for code, identity in enumerate([None, *ordered])}
        code_of_place = np.array([code_of[identity] for identity in identities], np.int32)
        values = [value for each in ordered if (value := spellings[each]) is not None]
        numbers = self._numbers(values, decimal_mark)
        if len(coded) < sum(map(len, self._pieces)):
            return self._with_numbers(values, numbers, code_of_place)
        column = Column(self.name, values, code_of_place[coded], numbers)
        return self._as_dates(column, date_order) or column

    def _tidied(self) -> list[Value | None]:
        marks = self._marks
        if "NA" in self._distinct and "NA" in marks and not self._has_own_marks:
            others = [str(cell).strip() for cell in self._distinct if cells.tidy(cell) is not None]
            if others and all(map(_CODE.fullmatch, others)):
                marks -= {"NA"}
                self.notes.append(
                    f"In {self.name!r}, NA is a code like {others[0]}; --missing NA makes it a gap"
                )
            elif not any(written.is_number(written.amount(each)[0]) for each in others):
                self.notes.append(f"In {self.name!r}, NA is read as a gap; --missing '' keeps it")
        return [cells.tidy(cell, marks) for cell in self._distinct]

    def _numbers(self, values: list[Value], decimal_mark: str) -> NDArray[np.float64]:
        """Amounts are numbers if they all have one currency or unit."""
        numbers = np.array([np.nan, *(written.number(value, decimal_mark) for value in values)])
        words = np.flatnonzero(np.isnan(numbers[1:])).tolist()
        amounts = {place + 1: written.amount(str(values[place])) for place in words}
        units = sorted({unit for _, unit in amounts.values()} - {""})
        # One value such as `5more` or `3G` shows no unit, unless a space or a sign sets it off.
        spelt = [str(values[place - 1]) for place, (_, unit) in amounts.items() if unit]
        if len(units) > 1 and len(spelt) > max(len(values) / 2, 3 * len(units)):
            self.notes.append(
                f"{self.name!r} mixes units such as {units[0]} and {units[1]}, so it is not numeric"
            )
        if len(units) < 2 and (len(spelt) > 5 or not any(map(str.isalnum, spelt))):
            for place, (digits, _) in amounts.items():
                numbers[place] = written.number(digits, decimal_mark)
        return numbers

    def _as_dates(self, column: Column, order: str | None) -> Column | None:
        first = column.values[:_FEW_VALUES]
        if 2 * sum(not np.isnan(written.date_seconds(value)) for value in first) <= len(first):
            return None
        orders = [order] if order else written.date_orders(column.values)
        if len(orders) > 1:
            self.notes.append(
                f"The dates in {self.name!r} may start with the day or the month, so they are "
                "plain values; give --dates dmy or --dates mdy"
            )
            return None
        seconds = [written.date_seconds(value, orders[0]) for value in column.values]
        return replace(column, numbers=np.array([np.nan, *seconds]) / DAY_SECONDS, is_dates=True)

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

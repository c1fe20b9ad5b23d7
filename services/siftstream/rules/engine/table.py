"""A decision table: columns of coded cells, one of which may be the decision."""

import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from siftstream.errors import UserError
from siftstream.records import values
from siftstream.records.frames import columns_of, is_frame
from siftstream.rules.engine import cells
from siftstream.rules.engine.cells import Value
from siftstream.rules.engine.column import Coded, Coder, Column, Indices

MAX_ATTRIBUTES = 1000
MAX_ROWS = 5_000_000
MAX_CELLS = 50_000_000
_ROWS_AT_A_TIME = 1000

# Some rows, by column. A name that a piece lacks is missing there.
Piece = Mapping[str, Sequence[Any]]
Item = TypeVar("Item")


@dataclass(frozen=True)
class Table:
    attributes: list[Column]
    decision: Column | None
    size: int
    ids: Sequence[Value] | None = None
    # Whether the ids only count the rows.
    is_numbered: bool = False
    # What the reader had to decide, for the user to check.
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Table of {self.size:,} rows and {len(self.columns()):,} columns>"

    @classmethod
    def from_columns(cls, columns: Piece, kept: Collection[str] = ()) -> "Table":
        sizes = set(map(len, columns.values()))
        if len(sizes) > 1:
            raise UserError("the columns differ in length")
        check_size(size := max(sizes, default=0), len(columns))
        coders = Coders(kept=kept)
        # Across the columns in pieces, since the cells of a row lie together in memory.
        for start in range(0, max(size, 1), _ROWS_AT_A_TIME):
            end = min(start + _ROWS_AT_A_TIME, size)
            coders.add({name: column[start:end] for name, column in columns.items()}, end - start)
        return cls.from_coders(coders.by_name.values(), size)

    @classmethod
    def from_rows(cls, rows: Iterable[Mapping[str, Any]], kept: Collection[str] = ()) -> "Table":
        """A name that a row lacks is missing there."""
        coders = Coders(kept=kept)
        for some in batches(rows):
            coders.add(piece_of(some), len(some))
        return cls.from_coders(coders.by_name.values(), coders.size)

    @classmethod
    def from_coders(
        cls, coders: Collection[Coder], size: int, date_order: str | None = None
    ) -> "Table":
        """A column whose numbers do not show their decimal mark follows the others."""
        check_size(size, len(coders), may_have_ids=False)
        samples = [coder.sample() for coder in coders]
        marks = list(map(values.decimal_mark, samples))
        usual = "," if "," in marks else "." if "." in marks else None
        columns, notes = [], []
        for coder, sample, mark in zip(coders, samples, marks, strict=True):
            columns.append(coder.finish(mark or usual or ".", date_order))
            notes += coder.notes
            if not mark and (doubtful := cells.doubtful_number(sample, usual)):
                read = cells.spelling(values.number(doubtful, usual or "."))
                notes.append(
                    f"In {coder.name!r}, {doubtful} is read as {read}; if that is wrong, "
                    "save the table without thousands separators"
                )
        return cls(columns, None, size, notes=tuple(notes))

    def row_ids(self) -> Sequence[Value]:
        return self.ids or range(1, self.size + 1)

    def columns(self) -> dict[str, Column]:
        return {column.name: column for column in [self.decision, *self.attributes] if column}

    def deciding(self, name: str) -> "Table":
        """With this column as the decision."""
        columns = self.columns()
        decision = columns.pop(find_name(name, columns))
        return replace(self, attributes=list(columns.values()), decision=decision)

    def take(self, rows: Indices) -> "Table":
        return replace(
            self,
            attributes=[column.take(rows) for column in self.attributes],
            decision=self.decision and self.decision.take(rows),
            size=len(rows),
            ids=list(map(self.row_ids().__getitem__, rows.tolist())),
        )

    def decided(self) -> tuple["Table", Column]:
        """The rows that have a decision, and that column."""
        if self.decision is None:
            raise UserError("name the decision column")
        rows = np.flatnonzero(self.decision.codes)
        if not len(rows):
            raise UserError(f"no row has a decision in {self.decision.name!r}")
        if len(rows) == self.size:
            return self, self.decision
        note = f"Rows without a decision are left out: {self.size - len(rows):,}"
        return replace(self.take(rows), notes=(*self.notes, note)).decided()


class Coders:
    """The columns of a table whose rows are still coming."""

    def __init__(self, marks: frozenset[str] | None = None, kept: Collection[str] = ()) -> None:
        self._marks, self._kept = marks, kept
        self.by_name: dict[str, Coder] = {}
        self.size = 0

    def add(self, piece: Mapping[str, Sequence[Any] | Coded], rows: int) -> None:
        check_size(self.size + rows, len(self.by_name.keys() | piece.keys()))
        for name in dict.fromkeys([*self.by_name, *piece]):
            if name not in self.by_name:
                self.by_name[name] = Coder(str(name), self.size, self._marks, self._kept)
            self.by_name[name].add(piece[name] if name in piece else [None] * rows)
        self.size += rows


def batches(rows: Iterable[Item]) -> Iterator[list[Item]]:
    rest = iter(rows)
    return iter(lambda: list(itertools.islice(rest, _ROWS_AT_A_TIME)), [])


def piece_of(rows: Sequence[Mapping[str, Any]]) -> Piece:
    if not all(hasattr(row, "get") for row in rows):
        raise UserError("each row must be a dictionary of attributes")
    names = dict.fromkeys(itertools.chain(*rows))
    check_size(len(rows), len(names))
    return {name: [row.get(name) for row in rows] for name in names}


def as_table(data: Any, decision: str | None = None, kept: Collection[str] = ()) -> Table:
    """From a `Table`, rows as dictionaries, a dictionary of columns, or a data frame."""
    if isinstance(data, Table):
        table = data
    elif is_frame(data):
        table = Table.from_columns(columns_of(data), kept)
    elif hasattr(data, "items"):
        lists = {str(n): c.tolist() if hasattr(c, "tolist") else c for n, c in data.items()}
        table = Table.from_columns(lists, kept)
    else:
        table = Table.from_rows(data, kept)
    if decision is not None and not table.size:
        raise UserError("the table has no rows")
    return table if decision is None else table.deciding(decision)


def find_name(name: str, names: Collection[str]) -> str:
    """The column meant by a name, in any letter case."""
    found = matching_name(name, names)
    if found is None:
        known = ", ".join(list(names)[:40]) + (", ..." if len(names) > 40 else "")
        raise UserError(f"there is no column named {name!r}; the table has {known}")
    return found


def matching_name(name: str, names: Collection[str]) -> str | None:
    if name in names:
        return name
    wanted = cells.name_identity(name)
    return next((each for each in names if cells.name_identity(each) == wanted), None)


def check_size(rows: int, columns: int, may_have_ids: bool = True) -> None:
    # The decision is a column too.
    if columns > MAX_ATTRIBUTES + 1 + may_have_ids:
        raise UserError(f"{columns:,} columns are over the limit of {MAX_ATTRIBUTES:,} attributes")
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise UserError(f"the table is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells")

"""Which of an edge list's columns hold the nodes and the weight."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from siftstream.errors import UserError
from siftstream.graph.reading.dialect import NUMBER
from siftstream.records.delimited import Row
from siftstream.records.fields import find, listed, required
from siftstream.records.times import is_time

_SOURCES = frozenset(["source", "src", "from", "origin", "start", "sender", "head", "u"])
_TARGETS = frozenset(
    ["target", "dst", "dest", "destination", "to", "end", "recipient", "receiver", "tail", "v"]
)
_WEIGHTS = ("weight", "weights", "w", "strength", "value", "count", "score")
_NOT_WEIGHTS = re.compile(r"time|date|year|^ts$|id$|type|label|class|group|kind|key")
_NUMBERED_COLUMN = re.compile(r"(node|vertex|id|user|name|person|protein|gene|author)[12abijuv]")
_MOST_TITLE_ROWS = 20


@dataclass(frozen=True)
class Columns:
    # Lines up to this one are titles and the header.
    last_heading: int = 0
    source: int = 0
    target: int = 1
    weight: int | None = 2
    header: list[str] | None = None

    @classmethod
    def of(cls, rows: Sequence[Row], named: dict[str, str]) -> "Columns":
        """`named` has the user's choice for some roles: a header's word, or a place from 1."""
        found, words = cls._guessed(rows), [n for n in named.values() if n and not n.isdigit()]
        if words and rows:
            line, header = next((row for row in rows if find(row[1], words)), rows[0])
            if line != found.last_heading:
                found = cls(line, weight=None, header=header)
            places = {name: header.index(required(header, name)) for name in words}
        chosen: dict[str, Any] = {
            role: max(int(name), 1) - 1 if name.isdigit() else places[name] if name else None
            for role, name in named.items()
            if rows and (name or role == "weight")
        }
        time = chosen.pop("time", -1)
        found = replace(found, **chosen)
        cells = found._weights(rows)
        is_named = "weight" in named or _names_weight(found.header or [])
        is_dated = not is_named and cells and all(map(is_time, cells))
        is_taken = found.weight in (time, found.source, found.target)
        return replace(found, weight=None) if is_dated or is_taken else found

    def labels(self) -> list[tuple[int, int]]:
        """The place of each end that has a column of labels, and that column's."""
        header, ends = self.header or [], {"source": self.source, "target": self.target}
        names = {place: find(header, [f"{end}_label"]) for end, place in ends.items()}
        return [(place, header.index(name)) for place, name in names.items() if name]

    def remarks(self, rows: Sequence[Row]) -> Iterator[str]:
        """What is not read."""
        if titles := [row for row in rows if row[0] <= self.last_heading and row[1] != self.header]:
            yield f"skipped line {titles[0][0]} as a title ({len(titles):,} in all)"
        used = {self.source, self.target, self.weight, *(place for _, place in self.labels())}
        edges = [row for line, row in rows if line > self.last_heading]
        unused = sorted({n for row in edges for n, cell in enumerate(row) if cell} - used)
        if unused and not any("{" in cell for cell in self._weights(rows)):
            names = dict(enumerate(self.header or []))
            shown = listed(names.get(place) or f"column {place + 1}" for place in unused)
            yield f"left out {shown}; --weight names a column of weights"

    def _weights(self, rows: Sequence[Row]) -> list[str]:
        at = 2**31 if self.weight is None else self.weight
        return [row[at] for line, row in rows if line > self.last_heading and any(row[at : at + 1])]

    @classmethod
    def _guessed(cls, rows: Sequence[Row]) -> "Columns":
        mentions = Counter(cell for _, cells in rows for cell in cells)
        top = rows[:_MOST_TITLE_ROWS]
        for place, (line, cells) in enumerate(top):
            ends = _end_columns(cells, is_first=not any(len(row) > 1 for _, row in top[:place]))
            # Nodes that happen to be called `source` and `target` have other edges too.
            if ends and (_names_weight(cells) or not _recurs(cells, ends, rows[place + 1 :])):
                weight = _weight_column(cells, ends, rows[place + 1 :])
                return cls(line, *ends, weight, cells)
            if (
                len(cells) in (2, 3)
                and all(mentions[cell] > 2 for cell in cells[:2] if cell)
                and cells[1]
            ):
                # The edges have begun.
                break
        numbered = [all(map(NUMBER.fullmatch, cells[:2])) for _, cells in rows]
        headings = numbered.index(True) if any(numbered[:_MOST_TITLE_ROWS]) else 0
        lone = all(mentions[cell] == 1 for _, cells in top[:headings] for cell in cells[:2] if cell)
        if headings and lone and all(numbered[headings:-1]) and len(rows) > 2 * headings:
            # Words above nodes that are all numbers, whatever they say.
            line, cells = rows[headings - 1]
            is_header = len(cells) == len(rows[headings][1])
            weight = _weight_column(cells, (0, 1), rows[headings:]) if is_header else 2
            return cls(line, weight=weight, header=cells if is_header else None)
        return cls(rows[0][0] if is_title(rows) else 0)


def is_title(rows: Sequence[Row]) -> bool:
    """Whether the first row is a few words that no other row mentions."""
    first, *others = rows[0][1] if rows else [""]
    return " " in first and not any(others) and all(first not in cells for _, cells in rows[1:])


def _word(cell: str) -> str:
    return re.sub(r"[\W_]+", "", cell.casefold())


def _end_columns(cells: list[str], is_first: bool) -> tuple[int, int] | None:
    """The source's and the target's place, if these cells read like a header."""
    if any(cell[:1] == "{" or NUMBER.fullmatch(cell) for cell in cells):
        return None
    words = [_word(cell) for cell in cells]
    stems = [re.sub(r"(node|vertex)?(id|name)?$", "", word, count=1) for word in words]
    source = next((place for place, stem in enumerate(stems) if stem in _SOURCES), None)
    target = next((place for place, stem in enumerate(stems) if stem in _TARGETS), None)
    if source is not None and target is not None:
        return (source, target) if is_first or len(stems[source]) > 1 else None
    if is_first and (source, target) != (None, None) and words[1:] == ["weight"]:
        raise UserError("header: it names a weight, but only one of source and target")
    if is_first and len(cells) > 2 and _names_weight(cells):
        others = [place for place, word in enumerate(words) if word and word not in _WEIGHTS]
        return (others[0], others[1]) if len(others) > 1 else None
    if is_first and len(cells) > 1 and all(map(_NUMBERED_COLUMN.fullmatch, words[:2])):
        return 0, 1
    return None


def _names_weight(cells: list[str]) -> bool:
    return len(cells) > 2 and any(_word(cell) in _WEIGHTS for cell in cells)


def _recurs(cells: list[str], ends: tuple[int, int], below: Sequence[Row]) -> bool:
    names = {cells[place] for place in ends}
    return any(row != cells and names.intersection(row) for _, row in below)


def _weight_column(header: list[str], ends: tuple[int, int], below: Sequence[Row]) -> int | None:
    """A column named like a weight, or else the only other column if it holds numbers."""
    others = {_word(cell): place for place, cell in enumerate(header) if cell and place not in ends}
    named = [word for word in others if "weight" in word] + [w for w in _WEIGHTS if w in others]
    if named:
        return others[named[0]]
    if len(others) != 1:
        return None
    [(word, place)] = others.items()
    numeric = any(place < len(cells) and NUMBER.fullmatch(cells[place]) for _, cells in below)
    return place if numeric and not _NOT_WEIGHTS.search(word) else None

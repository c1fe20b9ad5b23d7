"""Finds the links, e-mail addresses and call-back numbers of a batch of texts in one call."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from siftstream.kernels import kernel
from siftstream.kernels.text import Cells, Ints, code_points, subroutine
from siftstream.verdicts.indicators import rows
from siftstream.verdicts.indicators.characters import ALNUM, DIGIT, DOT, MARGIN, cells, fold
from siftstream.verdicts.indicators.cues import cue_table
from siftstream.verdicts.indicators.hosts import host_table
from siftstream.verdicts.indicators.link_reader import in_label, read_link
from siftstream.verdicts.indicators.number_reader import SIGNIFICANT_DIGITS, read_number

# The shortest link and a space: "a.co ".
_LEAST_CHARACTERS = 4
_LONGEST_HOST = 253


@dataclass(frozen=True)
class Found:
    """A row for each thing found, in the order of the texts and within each. Repeats stay."""

    table: Ints

    def __len__(self) -> int:
        return len(self.table)

    @property
    def messages(self) -> Ints:
        return self.table[:, rows.MESSAGE]

    @property
    def kinds(self) -> Ints:
        return self.table[:, rows.KIND]

    @property
    def spans(self) -> Ints:
        """Where each starts and ends in its own text."""
        return self.table[:, [rows.START, rows.END]]

    @property
    def keys(self) -> Ints:
        """A hash of the owner, or of a number's last digits; the same in every process."""
        return self.table[:, rows.KEY]

    @property
    def domains(self) -> Ints:
        """The `domain_keys` of each host and of its parents, among zeros."""
        return self.table[:, rows.DOMAINS :]

    @property
    def digits(self) -> Ints:
        """All of a number's digits as an integer, to tell apart numbers that end alike."""
        return self.table[:, rows.DIGITS]


def find(texts: Sequence[str]) -> Found:
    """What the texts send their readers to.

    >>> found = find(["Hello", "Ring 020 7946 0999 or +44 20 7946 0999"])
    >>> found.messages.tolist(), len(set(found.keys))
    ([1, 1], 1)
    """
    return find_among(*code_points(texts))


def find_among(codes: Cells, bounds: Ints) -> Found:
    return Found(_find(codes, bounds, _tables()))


@cache
def _tables() -> tuple[Cells, Ints, Ints]:
    return cells(), host_table(), cue_table()


@kernel(error_model="numpy")
def _find(codes: Cells, bounds: Ints, tables: Any) -> Ints:
    longest = 0
    for message in range(len(bounds) - 1):
        longest = max(longest, bounds[message + 1] - bounds[message])
    text = np.empty(longest + 2 * MARGIN, np.int32)
    origins = np.empty(longest + 2 * MARGIN, np.int32)
    most = longest // _LEAST_CHARACTERS + 1
    table, count = np.empty((len(bounds) + most, rows.COLUMNS), np.int64), 0
    for message in range(len(bounds) - 1):
        characters = codes[bounds[message] : bounds[message + 1]]
        if not _may_have_any(characters):
            continue
        if count + most > len(table):
            larger = np.empty((2 * len(table), rows.COLUMNS), np.int64)
            for row in range(count):
                for column in range(rows.COLUMNS):
                    larger[row, column] = table[row, column]
            table = larger
        length = fold(characters, tables[0], text, origins)
        found = _find_in(text[:length], tables[1], tables[2], table[count:])
        for row in range(count, count + found):
            table[row, rows.MESSAGE] = message
            for column in range(rows.START, rows.END + 1):
                # An end is one past its last character, whatever invisible ones follow.
                is_end = column >= rows.HOST_END or table[row, column] == table[row, rows.END]
                table[row, column] = origins[table[row, column] - is_end] + is_end
        count += found
    return table[:count]


@subroutine
def _may_have_any(codes: Cells) -> bool:
    """In ASCII, it takes a dot inside a word, or enough digits. This compiles to vector code."""
    digits = others = np.int32(0)
    for place in range(len(codes)):
        digits = np.int32(digits + (np.uint32(codes[place] - ord("0")) < 10))
        others = np.int32(others | (codes[place] > 127))
    following = codes[1:]
    for place in range(len(following)):
        others = np.int32(others | (codes[place] == DOT) & (following[place] >= ord("0")))
    return bool(others or digits >= SIGNIFICANT_DIGITS)


@subroutine
def _find_in(text: Cells, hosts: Ints, cues: Ints, table: Ints) -> int:
    """Fill rows for one folded text while there is room, and give their count."""
    count, place, floor, labels_end = 0, MARGIN, MARGIN, 0
    while place < len(text) - MARGIN and count < len(table):
        cell = text[np.uint64(place)]
        if not (cell & DIGIT or (cell == DOT and text[place + 1] & ALNUM)):
            place += 1
            continue
        row = table[count]
        for column in range(rows.COLUMNS):
            row[column] = 0
        found, end = False, place + 1
        if place >= labels_end:
            first, labels_end, dotted = _labels_around(text, place, floor)
            if dotted and labels_end - first <= _LONGEST_HOST:
                found = read_link(text, first, labels_end, hosts, row)
        if found:
            end = row[rows.END]
        elif cell & DIGIT:
            found, end = read_number(text, place, cues, row)
            found &= text[end] != ord("@")
        if found:
            count, floor, labels_end = count + 1, end, 0
        place = end
    return count


@subroutine
def _labels_around(text: Cells, place: int, floor: int) -> tuple[int, int, bool]:
    """The row of labels with single dots between them, and whether there is a dot."""
    first = end = place
    dotted = False
    while first > floor and in_label(text[first - 1]):
        first -= 1
    while first < place and not text[first] & ALNUM:
        first += 1
    while in_label(text[end]) or (text[end] == DOT and end > first and text[end + 1] & ALNUM):
        dotted |= text[end] == DOT
        end += 1
    while end > place and not text[end - 1] & ALNUM:
        end -= 1
    return first, end, dotted

"""How an edge list is laid out: its comments and separator, its header, and its columns."""

import re
from collections import Counter
from dataclasses import replace
from itertools import product, takewhile

from siftstream.errors import UserError
from siftstream.records.delimited import Delimited
from siftstream.records.fields import Flags, find, key, listed, pick
from siftstream.records.source import Source
from siftstream.records.tables import MAX_TITLES, Table, extent
from siftstream.records.values import is_number, is_time

_ENDS = "source", "target"
_KINDS = "node", "vertex", "id", "user", "name", "person", "protein", "gene", "author"
_ENDINGS = "", "node", "vertex", "id", "name", "nodeid", "nodename", "vertexid"


def _end_names(words: str, marks: str) -> list[str]:
    """Such as `source`, `from_node` and `user1`."""
    return list(map("".join, [*product(words.split(), _ENDINGS), *product(_KINDS, marks)]))


_ROLES = {
    "source": _end_names("source src from origin start sender head u", "1aiu"),
    "target": _end_names("target dst dest destination to end recipient receiver tail v", "2bjv"),
    "weight": ("weight", "weights", "w", "strength", "value", "count", "score"),
    "source_label": ["source_label"],
    "target_label": ["target_label"],
}
_NOT_WEIGHTS = re.compile(r"time|date|year|^ts$|id$|type|label|class|group|kind|key")
_HASHTAG_TARGET = re.compile(rb"(?m)^[^\s,;]+[ \t,;]+#\w+(?:[ \t,;]+\d.*|[ \t]*)$")
# What may hold a comma in a line that spaces separate.
_ASIDES = re.compile(rb'"[^"]*"|(?<=\s)#.*|(?<=\s)\d+,\d+')


def table_of(source: Source, flags: Flags) -> Table:
    table = Table.of(source, _rows(source) if source.format not in ("xlsx", "arff") else None)
    if source.format == "arff":
        return table
    top = table.top
    words = [name for name in flags.values() if name and not name.isdigit()]
    if words:
        return replace(table, titles=next((n for n, row in enumerate(top) if find(row, words)), 0))
    # The words of titles and headers are in no edge. Joined files repeat their header.
    mentions = Counter(cell for row in {*map(tuple, top)} for cell in {*row} if cell)
    lone = list(takewhile(lambda row: mentions[row[0]] < 2, top[:MAX_TITLES]))
    for place, row in enumerate(top[: len(lone) + 1]):
        roles = pick(row, _ROLES, {})
        ends = [mentions[roles[end]] for end in _ENDS if end in roles]
        is_weighted = "weight" in roles and extent(row) > 2 and not any(map(is_number, row))
        if ends == [1, 1] or (is_weighted and (len(ends) == 2 or place <= table.titles)):
            return replace(table, titles=place)
        if len(ends) == 1 and list(map(key, row[1:])) == ["weight"]:
            raise UserError("the header names a weight, but only one of source and target")
    if (header := _above_numbers(top, len(lone))) is not None:
        has_header = extent(top[header]) == extent(top[header + 1]) > 1
        return replace(table, titles=header + (not has_header), has_header=has_header)
    titles = takewhile(lambda row: _is_title(row, row is top[0]), lone[: len(top) - 1])
    return replace(table, titles=len(list(titles)), has_header=False)


def columns_of(table: Table, flags: Flags) -> dict[str, int]:
    """The place of each role that a column plays."""
    names = [*table.names, *(f"column {n}" for n in (1, 2, 3)[len(table.names) :])]
    roles = _ROLES | {"weight": [*(n for n in names if "weight" in key(n)), *_ROLES["weight"]]}
    places = {role: names.index(name) for role, name in pick(names, roles, flags).items()}
    if len(named := places.keys() & _ENDS) == 1 and not named & flags.keys():
        # Without an `end`, a `start` is no node.
        del places[named.pop()]
    # Under a header, a column without a name is an index.
    header = table.top[table.titles] if table.has_header else names
    free = [place for place, name in enumerate(header) if name and place not in places.values()]
    for end in (end for end in _ENDS if end not in places):
        if not free:
            raise UserError(f"found no {end} among {listed(table.names)}; name it with --{end}")
        places[end] = free.pop(0)
    if free and "weight" not in {*places, *flags} and _holds_weights(table, free):
        places["weight"] = free[0]
    used = {place for role, place in places.items() if role != "time"}
    filled = {n for row in table.sample for n, cell in enumerate(row) if cell}
    if unused := [names[n] if n < len(names) else f"column {n + 1}" for n in sorted(filled - used)]:
        table.source.note(f"left out {listed(unused)}; --weight names a column of weights")
    return places


def _holds_weights(table: Table, free: list[int]) -> bool:
    """The third column does, or under a header the only other one, unless it holds times."""
    cells = table.column(free[0])
    if cells and all(map(is_time, cells)):
        return False
    if not table.has_header:
        return True
    name = table.names[free[0]]
    return len(free) == 1 and any(map(is_number, cells)) and not _NOT_WEIGHTS.search(key(name))


def _above_numbers(top: list[list[str]], most: int) -> int | None:
    """The last row of words above nodes that are all numbers, whatever they say."""
    first = next((n for n, row in enumerate(top) if all(map(is_number, row[:2]))), 0)
    words = [n for n, row in enumerate(top[:first]) if not any(map(is_number, row[:2]))]
    is_numbered = all(is_number(cell) for row in top[first:-1] for cell in row[:2] if cell)
    if not (0 < first <= most and is_numbered and len(top) > 2 * first):
        return None
    return next((n for n in words if extent(top[n]) == extent(top[first])), first - 1)


def _is_title(row: list[str], is_first: bool) -> bool:
    """Words where an edge has its two nodes. One word alone on the first line is a node."""
    if is_number(row[0]) or len(row) == 1:
        return " " in row[0] or not (is_first or is_number(row[0]))
    return bool(row[0]) and not row[1]


def _rows(source: Source) -> Delimited:
    """Without comments, and with NetworkX's dictionaries as their weights."""
    text = b"\n" + source.utf8.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # In a graph of hashtags, `#` starts a comment only if no word follows it.
    start = text[: 2**14]
    are_tagged = len(re.findall(rb"\n#\w", start)) > max(2, start.count(b"\n") / 2)
    mark = rb"#(?!\w)" if are_tagged or _HASHTAG_TARGET.search(start) else b"#"
    text = re.sub(rb'\n[ \t"]*+(?:%s|%%|//|```).*' % mark, b"\n", text)[1:]
    if b"{" in text:
        text = re.sub(rb"""\"?\{(?:\}|['"].*)""", _weight_in, text)
    separator = source.reading.delimiter or (" " if _is_spaced(text[: 2**14]) else None)
    if separator == " ":
        text = text.replace(b"\t", b" ")
    if b"#" in text:
        # Where names may hold spaces and `#`, a comment can only follow a number.
        comment = rb'("[^"\n]*")| %s.*' % mark if separator == " " else rb"([\t,;|] ?[\d.]+) +# .*"
        text = re.sub(comment, rb"\1", text)
    return Delimited(text, separator)


def _is_spaced(start: bytes) -> bool:
    """Whether white space separates the cells, in some lines perhaps tabs."""
    lines = [each for line in start.splitlines() if (each := _ASIDES.sub(b"x", line).strip())]
    marked = sum(bool(re.search(rb"[,;|]|\t.* | .*\t", line)) for line in lines)
    # The first two may be titles.
    spaced = sum(b" " in line for line in (lines[2:] if len(lines) > 3 else lines))
    return spaced > 2 * marked


def _weight_in(attributes: re.Match[bytes]) -> bytes:
    given = re.search(rb"""['"]weight['"]+:\s*([^,}]*)""", attributes[0])
    return given[1] if given else b""

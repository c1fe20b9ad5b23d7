"""Any file as records whose fields are named after their roles."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import repeat
from typing import Any

from siftstream.errors import UserError
from siftstream.records import libraries
from siftstream.records.delimited import NO_SEPARATOR, Delimited
from siftstream.records.fields import Flags, Roles, find, pick, required
from siftstream.records.source import Source
from siftstream.records.tables import Table

Record = dict[str, Any]
# A lane's own view of a table, and the columns that it can tell by what they hold.
Guess = Callable[[Table], tuple[Table, Flags]]


def of_texts(
    source: Source, roles: Roles, flags: Flags, guess: Guess = lambda table: (table, {})
) -> Iterator[Record]:
    """From a list of objects, a table, or a text on each line."""
    if source.format in ("json", "xml"):
        return of_objects(source, roles, flags)
    if source.format != "lines":
        table, guessed = guess(Table.of(source))
        if guessed or flags.get("text") or not table.separator or _is_headed(table, roles):
            return of_table(table, roles, {**guessed, **flags})
        column = Table.of(source, Delimited(source.utf8, NO_SEPARATOR))
        for place, (cell, *_) in enumerate(column.top[: 4 if source.format else 1]):
            if find([cell], roles["text"]):
                if not source.format:
                    source.note(f"took {cell!r} for a header; if it is none, give --format lines")
                return of_table(replace(column, titles=place), roles, flags)
        if source.format and len(table.names) > 1:
            return of_table(table, roles, flags)
        if source.format:
            source.note("found no header, so each row is a text; --text names a column")
            return of_table(replace(column, has_header=False), roles, {**flags, "text": "1"})
    source.format = "lines"
    return ({"text": line} for line in source.lines())


def of_table(table: Table, roles: Roles, flags: Flags) -> Iterator[Record]:
    """Empty cells are left out, except for the id and the text."""
    names, parts = _renamed(table.names, roles, flags)
    rows = table.full_rows(names.index("text") if "text" in names else None)
    for record in map(dict, map(zip, repeat(names), rows)):
        if parts:
            record["text"] = joined(map(record.pop, parts))
        if "" in record.values():
            record = {n: cell for n, cell in record.items() if cell or n in ("id", "text")}
        yield record


def of_objects(source: Source, roles: Roles, flags: Flags) -> Iterator[Record]:
    """An object may lack what a flag names, as a deletion lacks a text, but not all of them."""
    unseen = {role: given for role, given in flags.items() if given}

    @lru_cache(maxsize=256)
    def renamed(written: tuple[str, ...]) -> tuple[list[str] | None, list[str]]:
        there = {role: ",".join(_parts(written, given)) for role, given in flags.items()}
        for role in filter(there.get, flags):
            unseen.pop(role, None)
        names, parts = _renamed(written, roles, there)
        return None if tuple(names) == written else names, parts

    for record in libraries.objects(source):
        names, parts = renamed(tuple(record))
        if names:
            record = dict(zip(names, record.values(), strict=True))
        if parts:
            record["text"] = joined(map(record.pop, parts))
        yield record
    for given in unseen.values():
        raise UserError(f"no record has {given!r}")


def joined(parts: Iterable[object]) -> str:
    return "\n\n".join(str(part) for part in parts if part not in (None, ""))


def _parts(names: Collection[str], given: str) -> list[str]:
    """Those that are there, of the fields that a flag lists."""
    listed = [given] if find(names, [given]) else given.split(",")
    return [name for each in listed if each and (name := find(names, [each]))]


def _renamed(names: Collection[str], roles: Roles, flags: Flags) -> tuple[list[str], list[str]]:
    """The fields' new names, and those that are joined to make the text, if several are."""
    text = flags.get("text", "")
    parts = [] if find(names, [text]) else [required(names, n) for n in text.split(",") if n]
    chosen = pick(names, roles, {**flags, "text": parts[-1]} if parts else flags)
    # A role's name would hide another field that has it.
    new = {n: f"original_{n}" if n in roles else n for n in names}
    new |= {name: role for role, name in chosen.items()}
    return [new[name] for name in names], [new[part] for part in parts if len(parts) > 1]


def _is_headed(table: Table, roles: Roles) -> bool:
    """Whether a header names a text among others. Prose can start with `Text, call or write`."""
    header = table.top[table.titles]
    if len(header) < 2 or not find(header, roles["text"]):
        return False
    is_prose = any(len(name.split()) > 3 or re.search(r"[!?]$", name) for name in header)
    is_spaced = table.separator in (", ", "; ", "| ")
    has_more = find(header, ("id", "label", "sender", "time", "date"))
    return bool(table.source.format or (not is_prose and (has_more or not is_spaced)))

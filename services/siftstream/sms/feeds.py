"""Reads a feed of domains: one a line, a hosts file, an ad blocker's list, a table or JSON."""

import itertools
import re
from collections.abc import Iterable
from pathlib import Path

from siftstream.errors import UserError
from siftstream.records.fields import column, listed
from siftstream.records.options import Reading
from siftstream.records.source import Source
from siftstream.sms.live.policy.values import domains

_COMMENT = re.compile(r"^\s*[#!;].*|\s#.*")
_DECORATION = re.compile(r"^(?:(?:0\.0\.0\.0|127\.0\.0\.1|::1?)\s+|\|\|)|\^$")
_FIELDS = ("domain", "domains", "host", "hostname", "url", "ioc", "indicator")
_HEADER = re.compile(rf'(?:^|[,;\t|])[" ]*(?:{"|".join(_FIELDS)})[" ]*(?:$|[,;\t|])', re.IGNORECASE)
_LINES_ABOVE_HEADER = 20


def read_feed(path: Path, reading: Reading | None = None) -> tuple[list[str], list[str]]:
    """The distinct domains, and what is wrong with each line that gives none."""
    cells = [
        (number, cell.strip()) for number, cell in _cells(Source(path, reading)) if cell.strip()
    ]
    answers = domains([_DECORATION.sub("", cell.strip('"')) for _, cell in cells])
    found = dict.fromkeys(answer for answer in answers if isinstance(answer, str))
    skipped = [
        f"{path}, line {number}: {answer}"
        for (number, _), answer in zip(cells, answers, strict=True)
        if not isinstance(answer, str)
    ]
    if not found:
        advice = "a table needs a column named `domain`"
        raise UserError(f"{skipped[0]}; {advice}" if skipped else f"{path} holds no domain")
    return list(found), skipped


def _cells(source: Source) -> Iterable[tuple[int, str]]:
    if source.format == "json":
        return [(n, str(item[_field(source, list(item))] or "")) for n, item in source.objects()]
    if source.format != "xlsx" and not source.reading.text:
        top = itertools.islice(source.lines(), _LINES_ABOVE_HEADER)
        if not any(_HEADER.search(_COMMENT.sub("", line)) for _, line in top):
            return [(number, _COMMENT.sub("", line)) for number, line in source.lines()]
    table = source.table()
    names = table.names()
    place = names.index(_field(source, names))
    return [(number, cells[place]) for number, cells in table.full_rows()]


def _field(source: Source, names: list[str]) -> str:
    if name := column(names, source.reading.text, _FIELDS):
        return name
    raise UserError(f"{source.path} has no `domain` among {listed(names)}; name it with --text")

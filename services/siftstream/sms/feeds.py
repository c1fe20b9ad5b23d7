"""Reads a feed of domains: one a line, a hosts file, an ad blocker's list, or a table."""

import csv
import re
from pathlib import Path

from siftstream.errors import UserError
from siftstream.records import files
from siftstream.sms.live.policy.values import domains

_COMMENT = re.compile(r"^\s*[#!;].*|\s#.*")
_DECORATION = re.compile(r"^(?:(?:0\.0\.0\.0|127\.0\.0\.1|::1?)\s+|\|\|)|\^$")
_HEADINGS = ("domain", "domains", "host", "hostname", "url", "ioc", "indicator")
_LINES_ABOVE_HEADER = 20


def read_feed(path: Path) -> tuple[list[str], list[str]]:
    """The distinct domains, and what is wrong with each line that gives none."""
    numbered = files.numbered_lines(files.read_text(path))
    bare = ((number, _COMMENT.sub("", line).strip()) for number, line in numbered)
    cells = _domain_column([(number, line) for number, line in bare if line.strip(',;"\t ')])
    answers = domains([_DECORATION.sub("", cell.strip('" ')) for _, cell in cells])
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


def _domain_column(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    for place, (_, line) in enumerate(lines[:_LINES_ABOVE_HEADER]):
        separator = max(",;\t|", key=line.count)
        names = [name.strip().lower() for name in _cells(line, separator)]
        if heading := next((name for name in _HEADINGS if name in names), None):
            column = names.index(heading)
            rows = ((number, _cells(row, separator)) for number, row in lines[place + 1 :])
            return [(number, "".join(row[column : column + 1])) for number, row in rows]
    return lines


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator))

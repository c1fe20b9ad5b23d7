"""Reads a feed of domains: one a line, a hosts file, an ad blocker's list, a table or JSON."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from siftstream.errors import UserError
from siftstream.records import named
from siftstream.records.fields import listed
from siftstream.records.options import Reading
from siftstream.records.source import Source
from siftstream.records.tables import MAX_TITLES, Table
from siftstream.sms.live.policy.values import domains

_COMMENT = re.compile(r"^\s*[#!;].*|\s#.*")
_DECORATION = re.compile(r"^(?:(?:0\.0\.0\.0|127\.0\.0\.1|::1?)\s+|\|\|)|\^$")
_FIELDS = ("domain", "domains", "host", "hostname", "url", "ioc", "indicator")
_HEADER = re.compile(rf'(?:^|[,;\t|])[" ]*(?:{"|".join(_FIELDS)})[" ]*(?:$|[,;\t|])', re.IGNORECASE)


def read_feed(path: Path, reading: Reading | None = None) -> tuple[list[str], list[str]]:
    """The distinct domains, and what is wrong with each line that gives none."""
    with Source(path, reading) as source:
        cells = [(source.line, cell.strip()) for cell in _cells(source) if cell.strip()]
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


def _cells(source: Source) -> Iterator[str]:
    flags = {"text": source.reading.text} if source.reading.text else {}
    if source.format == "json":
        records = named.of_objects(source, {"text": _FIELDS}, flags)
    else:
        lines = (_COMMENT.sub("", line) for line in source.lines())
        is_table = flags or source.format == "xlsx"
        if not (is_table or any(map(_HEADER.search, itertools.islice(lines, MAX_TITLES)))):
            yield from (_COMMENT.sub("", line) for line in source.lines())
            return
        records = named.of_table(Table.of(source), {"text": _FIELDS}, flags)
    for record in records:
        if "text" not in record:
            raise UserError(f"found no `domain` among {listed(record)}; name it with --text")
        yield str(record["text"] or "")

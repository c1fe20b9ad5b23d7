"""A user's file: its bytes, its format, and the place that errors and notes refer to."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Self, TypeVar

from siftstream.errors import UserError
from siftstream.records.files import as_utf8, note, numbered_lines, read_bytes, suffix
from siftstream.records.options import Reading

Item = TypeVar("Item")

_SYNONYMS = {
    **dict.fromkeys(("xlsm", "xlsb", "xls", "ods"), "xlsx"),
    "tsv": "csv",
    "jsonl": "json",
    "ndjson": "json",
    "htm": "html",
    "adjlist": "adjacency-list",
}
_COMMENTS = r"(?:\s|^(?:[#%]|//|/\*|```).*)*+"
_PROLOG = r"\s*(?:<[?!](?s:.*?)>\s*)*+"
_OPENINGS = {
    "pdf": r"%PDF-",
    "xlsx": r"PK\x03\x04|\xd0\xcf\x11\xe0",
    "json": _COMMENTS + r'(?:(?:\[\s*)?\{\s*["}]|\[\s*\]\s*\Z)',
    "mtx": r"(?i:%%MatrixMarket)",
    "arff": _COMMENTS + r"(?i:@relation)\s",
    "pajek": _COMMENTS + r"(?i:\*network|\*vertices)\s",
    "gml": rf"(?:{_COMMENTS}(?:Creator|Version).*)*+{_COMMENTS}graph\s*\[",
    "graphml": _PROLOG + r"<(?:\w+:)?graphml\b",
    "gexf": _PROLOG + r"<gexf\b",
    "html": _PROLOG + r"(?i:<html)\b|\s*(?i:<!doctype html)",
    "xml": r"\s*<\?xml|\s*<smses\b",
}
_FENCE = re.compile(rb"(\s*)```[\w-]*[ \t]*([\r\n].*[\r\n])```\s*", re.DOTALL)


class Source:
    """Inside `with`, errors and notes get the file's name and the line that is being read."""

    def __init__(self, path: str | PathLike[str], reading: Reading | None = None) -> None:
        self.path, self.reading = Path(path), reading or Reading()
        self.content = read_bytes(self.path)
        self.format = self._format()
        self.line, self.unit = 0, "line"
        self._notes, self._first_places = Counter[str](), dict[str, str]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        for text, count in self._notes.items():
            note(f"{self._first_places[text]}: {text}" + f" ({count:,} in all)" * (count > 1))
        if isinstance(error, UserError):
            raise UserError(f"{self.place}: {error}") from None

    @property
    def place(self) -> str:
        return f"{self.path}, {self.unit} {self.line}" if self.line else str(self.path)

    def note(self, text: str) -> None:
        """Say what was skipped or decided: once, with a count if it happens again."""
        self._notes[text] += 1
        self._first_places.setdefault(text, self.place)

    def following(self, numbered: Iterable[tuple[int, Item]]) -> Iterator[Item]:
        for self.line, item in numbered:
            yield item
        self.line = 0

    @cached_property
    def utf8(self) -> bytes:
        utf8 = as_utf8(self.content, self.path, self.reading.encoding)
        # A fence comes along when text is copied from Markdown.
        fenced = _FENCE.fullmatch(utf8)
        return fenced[1] + fenced[2] if fenced else utf8

    def lines(self) -> Iterator[str]:
        """Those that are not blank."""
        return self.following(numbered_lines(self.utf8))

    def _format(self) -> str | None:
        """None for text that may be a table or plain lines."""
        # Without its byte-order mark and zero bytes, this is ASCII in any encoding.
        opening = self.content[:16384].lstrip(b"\xef\xbb\xbf\xfe\xff\0").replace(b"\0", b"")
        fitting = (n for n, each in _OPENINGS.items() if re.match(each.encode(), opening, re.M))
        found = next(fitting, suffix(self.path)[1:])
        name: str = self.reading.format or found
        if name == "xlsx" and b"word/document" in self.content:
            return "docx"
        if self.reading.format or name in (*_OPENINGS, *_SYNONYMS, "csv", "docx"):
            return _SYNONYMS.get(name, name)
        return "csv" if self.reading.separator else None

"""A user's file: its format, and its content as lines, rows, objects or one text."""

import itertools
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from siftstream.errors import UserError
from siftstream.records import libraries
from siftstream.records.delimited import Delimited, Row
from siftstream.records.files import as_utf8, note, numbered_lines, read_bytes, suffix
from siftstream.records.options import Reading
from siftstream.records.tables import Table

# An object, after its line or its place in an array.
Numbered = tuple[int, dict[str, Any]]

_SYNONYMS = {"tsv": "csv", "jsonl": "json"}
_SUFFIXES = {
    **{f".{name}": name for name in ("csv", "json", "arff", "xml", "html", "pdf", "docx")},
    **{f".{name}": name for name in ("gml", "graphml", "gexf", "mtx")},
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "xlsx"),
    ".tsv": "csv",
    ".jsonl": "json",
    ".ndjson": "json",
    ".htm": "html",
    ".adjlist": "adjacency-list",
}
_COMMENTS = r"(?:\s|^(?:[#%]|//|/\*|```).*)*+"
_PROLOG = r"\s*(?:<[?!](?s:.*?)>\s*)*+"
_OPENINGS = {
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
_WRAPPERS = (
    *("data", "items", "records", "results", "rows"),
    *("messages", "documents", "edges", "links"),
)
_COMMENT = re.compile(rb"^(?:#|//|```).*", re.MULTILINE)
_FENCE = re.compile(rb"(\s*)```[\w-]*[ \t]*([\r\n].*[\r\n])```\s*", re.DOTALL)


class Source:
    def __init__(self, path: str | PathLike[str], reading: Reading | None = None) -> None:
        self.path, self.reading = Path(path), reading or Reading()
        self.content = read_bytes(self.path)

    @cached_property
    def format(self) -> str | None:
        """None for text that may be a table or plain lines."""
        if given := self.reading.format:
            return _SYNONYMS.get(given, given)
        if self.content.startswith(b"%PDF-"):
            return "pdf"
        if self.content.startswith(b"PK\3\4") and b"word/document" in self.content:
            return "docx"
        if self.content.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
            return "xlsx"
        # Without its byte-order mark and zero bytes, this is ASCII in any encoding.
        opening = self.content[:16384].lstrip(b"\xef\xbb\xbf\xfe\xff\0").replace(b"\0", b"")
        for name, pattern in _OPENINGS.items():
            if re.match(pattern.encode(), opening, re.MULTILINE):
                return name
        return _SUFFIXES.get(suffix(self.path), "csv" if self.reading.separator else None)

    @cached_property
    def utf8(self) -> bytes:
        utf8 = as_utf8(self.content, self.path, self.reading.encoding)
        # A fence comes along when text is copied from Markdown.
        fenced = _FENCE.fullmatch(utf8)
        return fenced[1] + fenced[2] if fenced else utf8

    def lines(self) -> Iterator[tuple[int, str]]:
        """Those that are not blank, with their numbers."""
        return numbered_lines(self.utf8)

    def delimited(self) -> Delimited:
        return Delimited(self.utf8, self.path, self.reading.delimiter)

    def rows(self) -> Iterable[Row]:
        if self.format == "xlsx":
            return libraries.sheet_rows(self.content, self.path, self.reading.sheet)
        if self.format == "arff":
            return libraries.arff_rows(self.utf8.decode(), self.path)
        if self.format not in ("csv", None):
            raise UserError(f"{self.path} is not a table but {self.format}; see --format")
        return self.delimited().checked()

    def table(self) -> Table:
        return Table(self.rows(), self.path)

    def unquoted_table(self) -> Table:
        """Delimited text in which quotes mean nothing."""
        rows = self.delimited()
        rows.has_quoting = False
        return Table(rows, self.path)

    def objects(self) -> Iterator[Numbered]:
        """Those of JSON Lines, of a JSON array, or of an XML list."""
        if self.format == "xml":
            yield from libraries.xml_objects(self.content, self.path)
            return
        items: Iterable[tuple[int, Any]]
        if opening := re.match(rf"(?m)({_COMMENTS})(?:\[|\{{\s*[\r\n])".encode(), self.utf8):
            whole = self._json(_COMMENT.sub(b"", self.utf8) if opening[1].strip() else self.utf8)
            items = enumerate(whole if type(whole) is list else [whole], 1)
        else:
            items = (
                (number, self._json(line, number))
                for number, line in self.lines()
                if line[0] == "{" or not _COMMENT.match(line.encode())
            )
        for number, item in self._unwrapped(iter(items)):
            if type(item) is not dict:
                raise UserError(f"{self.path}, record {number}: expected a JSON object")
            yield number, item

    def text(self) -> str:
        """All of the file as one text, without any markup."""
        if self.format == "pdf":
            return libraries.pdf_text(self.content, self.path)
        if self.format == "docx":
            return libraries.docx_text(self.content, self.path)
        if self.format == "html":
            return libraries.html_text(self.utf8, self.path)
        if self.format == "xlsx":
            return "\n".join("\t".join(cells) for _, cells in self.rows())
        return self.utf8.decode()

    def _unwrapped(self, items: Iterator[tuple[int, Any]]) -> Iterable[tuple[int, Any]]:
        """An API's answer is one object with the records in a list."""
        top = list(itertools.islice(items, 2))
        if len(top) == 1 and type(only := top[0][1]) is dict and not {"id", "text"} & only.keys():
            for name in _WRAPPERS:
                if type(inner := only.get(name)) is list and inner and type(inner[0]) is dict:
                    note(f"{self.path}: read the list {name!r} only")
                    return enumerate(inner, 1)
        return itertools.chain(top, items)

    def _json(self, text: bytes | str, line: int | None = None) -> Any:
        # Unlike orjson, msgspec keeps an integer of any length exact.
        try:
            return msgspec.json.decode(text)
        except (msgspec.DecodeError, RecursionError) as error:
            cause = "the JSON is nested too deeply" if type(error) is RecursionError else error
            raise UserError(f"{self.path}{f', line {line}' * bool(line)}: {cause}") from None

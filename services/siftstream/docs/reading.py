"""Documents from JSON Lines, a table, a file with a text on each line, or a folder of texts."""

import itertools
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from siftstream.errors import UserError
from siftstream.records.files import json_objects, numbered_lines, read_pieces, read_text, suffix
from siftstream.records.tables import parse_table

_NAMES = {
    "text": ("text", "content", "body", "document", "article", "message", "abstract", "title"),
    "id": ("id", "doc_id", "document_id"),
    "label": ("label", "category", "class", "topic"),
    "collection": ("collection",),
    "sender": ("sender", "from"),
    "deleted": ("deleted",),
}
_NOT_TEXT = frozenset(
    {
        ".pdf",
        ".doc",
        ".docx",
        ".odt",
        ".xls",
        ".xlsx",
        ".zip",
        ".png",
        ".jpg",
        ".jpeg",
        ".gif",
        ".db",
        ".ini",
    }
)


class Document(NamedTuple):
    id: str | int
    # UTF-8, which takes a quarter of the memory that one emoji makes a `str` take.
    text: bytes
    label: str | None = None
    collection: str | None = None
    sender: str | None = None
    deleted: bool = False


def read_documents(
    path: Path | str, *, text: str | None = None, id: str | None = None, label: str | None = None
) -> list[Document]:
    """The keywords name the columns or fields, where they do not have a usual name."""
    path = Path(path)
    given = {role: name for role, name in (("text", text), ("id", id), ("label", label)) if name}
    documents = list(_folder(path) if path.is_dir() else _file(path, given))
    if not documents:
        raise UserError(f"{path} holds no documents")
    return documents


def _folder(folder: Path) -> Iterator[Document]:
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in parts)
        if path.is_file() and not hidden and suffix(path) not in _NOT_TEXT:
            name = "/".join(parts).encode(errors="replace").decode()
            label = name.partition("/")[0] if len(parts) > 1 else None
            yield Document(name, read_text(path).encode(), label)


def _file(path: Path, given: dict[str, str]) -> Iterator[Document]:
    rest = read_pieces(path)
    start = next(rest, "")
    pieces = itertools.chain([start], rest)
    if suffix(path) in (".jsonl", ".ndjson", ".json") or re.match(r'\s*(\[\s*)?\{\s*"', start):
        return _records(json_objects(pieces, path), path, given, "record")
    if suffix(path) in (".csv", ".tsv") or given or _starts_with_header(start):
        table = parse_table("".join(pieces), path)
        width = len(table.header)
        for line, cells in zip(table.lines, table.rows, strict=True):
            if any(map(str.strip, cells[width:])):
                raise UserError(
                    f"{path}, line {line}: {len(cells)} cells under a header of {width}; "
                    "put quotes around texts that hold the separator"
                )
        rows = (dict(zip(table.header, cells + [""] * width, strict=False)) for cells in table.rows)
        return _records(zip(table.lines, rows, strict=True), path, given, "line")
    lines = (line for _, line in numbered_lines(pieces))
    return (Document(number, line.encode()) for number, line in enumerate(lines, 1))


def _starts_with_header(content: str) -> bool:
    """Whether one of the first lines has a cell that is just the name of a text column."""
    names = "|".join(_NAMES["text"])
    start = "\n".join(content[:10_000].splitlines()[:20])
    cell = rf' *"?(?:{names})"? *'
    return bool(re.search(rf"(?im)[\t,;|]{cell}(?:[\t,;|]|$)|^{cell}[\t,;|]|\A\s*{cell}$", start))


def _records(
    records: Iterator[tuple[int, dict[str, Any]]], path: Path, given: dict[str, str], unit: str
) -> Iterator[Document]:
    known_fields, columns = None, {}
    for count, (number, fields) in enumerate(records, 1):
        try:
            if fields.keys() != known_fields:
                known_fields, columns = fields.keys(), _columns(fields, given)
            yield _document({role: fields[name] for role, name in columns.items()}, count, fields)
        except UserError as error:
            raise UserError(f"{path}, {unit} {number}: {error}") from None


def _columns(fields: Mapping[str, Any], given: dict[str, str]) -> dict[str, str]:
    """The field that plays each role."""
    by_name = {
        re.sub(r"[\s-]+", "_", name.strip().casefold()): name for name in reversed(list(fields))
    }
    by_name |= {name: name for name in fields}
    columns = {}
    for role, usual in _NAMES.items():
        names = (given[role], given[role].casefold().replace(" ", "_")) if role in given else usual
        if found := [by_name[name] for name in names if name in by_name]:
            columns[role] = found[0]
        elif role in given and "deleted" not in by_name:
            raise UserError(f"there is no {given[role]!r} among {_listed(fields)}")
    return columns


def _document(values: dict[str, Any], count: int, fields: Mapping[str, Any]) -> Document:
    deleted = str(values.get("deleted")).strip().lower() == "true"
    if "text" not in values and not deleted:
        raise UserError(f"found no text among {_listed(fields)}; name its column with --text")
    text, name = values.get("text"), values.get("id", count)
    if isinstance(text, list | dict):
        raise UserError("the text must be a string")
    if isinstance(name, str):
        name = name.strip()
    elif isinstance(name, float) and name.is_integer() and abs(name) < 2**53:
        # A data frame with a gap in a column writes all its integers like this.
        name = int(name)
    if name == "" or type(name) not in (str, int):
        raise UserError("the id must be a string or an integer, and not empty")
    label, collection, sender = (
        _cell(values.get(role)) for role in ("label", "collection", "sender")
    )
    return Document(
        name, b"" if text is None else str(text).encode(), label, collection, sender, deleted
    )


def _cell(value: object) -> str | None:
    return None if value is None else str(value).strip() or None


def _listed(fields: Mapping[str, Any]) -> str:
    return ", ".join(repr(name[:30]) for name in list(fields)[:12]) or "no fields"

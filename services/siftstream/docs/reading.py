"""Documents from files and folders."""

import itertools
import mimetypes
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import msgspec

from siftstream.errors import UserError
from siftstream.records import fields, files, texts
from siftstream.records.fields import column, find
from siftstream.records.options import Reading
from siftstream.records.source import Numbered, Source
from siftstream.records.times import add_times

_BODY_NAMES = (
    *("text", "content", "body", "document", "article", "message", "description", "abstract"),
    *("summary", "comment", "review", "details"),
)
_TITLE_NAMES = ("title", "subject", "headline", "summary")
_TEXT_NAMES = _BODY_NAMES + _TITLE_NAMES
_ID_NAMES = ("id", "doc_id", "document_id", "uuid", "guid")
_LABEL_NAMES = ("label", "category", "class", "topic")


class Document(NamedTuple):
    id: str | int
    # UTF-8, which takes a quarter of the memory that one emoji makes a `str` take.
    text: bytes
    label: str | None = None
    collection: str | None = None
    sender: str | None = None
    deleted: bool = False
    # All other fields.
    metadata: Mapping[str, Any] = MappingProxyType({})

    def __repr__(self) -> str:
        return f"Document({self.id!r}, {self.text[:60].decode(errors='ignore')!r})"


def read_documents(path: Path | str, **flags: Any) -> list[Document]:
    """`flags` are the fields of `Reading`. A document without an id gets its number."""
    return _documents(Path(path), Reading(**flags), itertools.count(1))


def keyed_records(path: Path, reading: Reading) -> Iterator[tuple[bytes, bytes]]:
    """A file's documents for `send`, without their labels."""
    records = list(map(as_record, _documents(path, reading, itertools.repeat(""))))
    copies = Counter[str]()
    for record in records:
        if record["id"] == "":
            # From the content alone, so that a file that has grown adds only what is new.
            copies[digest := fields.fingerprint([record])] += 1
            record["id"] = f"{digest}-{copies[digest]}"
    fields.note_repeated_ids((each["id"] for each in records if "text" in each), path)
    add_times(records, path, reading)
    return ((str(record["id"]).encode(), msgspec.json.encode(record)) for record in records)


def as_record(document: Document) -> dict[str, Any]:
    own = {
        "id": files.portable_id(document.id),
        "collection": document.collection,
        "sender": document.sender,
    }
    record = {name: value for name, value in own.items() if value is not None}
    if document.deleted:
        return record | {"deleted": True}
    return record | {"text": document.text.decode(), **document.metadata}


def folder_record(folder: Path, file: Path, reading: Reading) -> bytes:
    """One file of a folder, for `send --watch`."""
    if _is_media(file):
        raise UserError(f"{file} is not text")
    return msgspec.json.encode(as_record(file_document(Source(file, reading), folder)))


def _is_media(file: Path) -> bool:
    kind = mimetypes.guess_type(file)[0] or ""
    return kind.startswith(("image/", "audio/", "video/")) or files.suffix(file) in (".db", ".ini")


def file_document(source: Source, folder: Path) -> Document:
    """One file of a folder. Its id is its path inside, and its label the top subfolder."""
    name = files.name_of(source.path.relative_to(folder))
    if not (text := source.text()).strip():
        files.note(f"{name!r} holds no text")
    return Document(
        name, text.encode(errors="replace"), name.split("/")[0] if "/" in name else None
    )


def _documents(path: Path, reading: Reading, stand_ins: Iterator[int | str]) -> list[Document]:
    """`stand_ins` has an id for each document, in case the file gives none."""
    reading.columns("id", "text", "label", "time")
    documents = (
        list(_folder(path, reading)) if path.is_dir() else _file(Source(path, reading), stand_ins)
    )
    if not documents:
        raise UserError(f"{path} holds no documents")
    return documents


def _folder(folder: Path, reading: Reading) -> Iterator[Document]:
    media = []
    for path in files.files_in(folder):
        if _is_media(path):
            media.append(path)
            continue
        try:
            yield file_document(Source(path, reading), folder)
        except UserError as error:
            files.note(f"Skipped a file: {str(error)!r}")
    files.note_skipped(folder, media, "not text")


def _file(source: Source, stand_ins: Iterator[int | str]) -> list[Document]:
    if source.format in ("pdf", "docx", "html"):
        return [file_document(source, source.path.parent)]
    if source.format in ("json", "xml"):
        found = _mapped(source.objects(), source, "record")
    elif table := texts.text_table(source, _TEXT_NAMES):
        found = _mapped(table.records(), source, "line")
    else:
        lines = texts.one_column(source, _TEXT_NAMES)
        return [Document(next(stand_ins), text.encode()) for _, text in lines]
    pairs = zip(found, stand_ins, strict=False)
    return [Document(name, *each[1:]) if each.id == "" else each for each, name in pairs]


class _Columns:
    """The fields that play each role."""

    def __init__(self, names: Collection[str], reading: Reading) -> None:
        self.deleted = find(names, ["deleted"])
        body = find(names, _BODY_NAMES)
        self.text = [name for name in dict.fromkeys([find(names, _TITLE_NAMES), body]) if name]
        if reading.text and not (self.deleted and not find(names, reading.text.split(","))):
            self.text = fields.columns(names, reading.text)
        if not self.text and not self.deleted:
            raise UserError(f"found no text among {fields.listed(names)}; name it with --text")
        self.id = column(names, reading.id, _ID_NAMES)
        self.label = column(
            names, None if self.deleted and not self.text else reading.label, _LABEL_NAMES
        )
        self.collection, self.sender = find(names, ["collection"]), find(names, ["sender", "from"])
        gold = self.label if reading.label else find(names, ["label"])
        own = {self.id, self.deleted, self.collection, self.sender, gold, *self.text[-1:]}
        # A record's own fields would hide these.
        self.others = {
            n: f"original_{n}" if n in ("id", "text") else n for n in names if n not in own
        }


def _mapped(records: Iterator[Numbered], source: Source, unit: str) -> list[Document]:
    documents, known = [], None
    for number, record in records:
        try:
            if record.keys() != known:
                known, columns = record.keys(), _Columns(record, source.reading)
            documents.append(_document(record, columns))
        except UserError as error:
            raise UserError(f"{source.path}, {unit} {number}: {error}") from None
    is_open = source.reading.id is None and all(each.id == "" for each in documents)
    if is_open and documents and (name := fields.id_column(documents[0].metadata)):
        ids = [_cell(each.metadata.get(name)) or "" for each in documents]
        if all(ids) and len(set(ids)) == len(ids):
            files.note(f"{source.path}: took {name!r} for the id; --id names another column")
            return [each._replace(id=new) for each, new in zip(documents, ids, strict=True)]
    return documents


def _document(record: dict[Any, Any], columns: _Columns) -> Document:
    parts, name = [record[name] for name in columns.text], record.get(columns.id, "")
    deleted = bool(columns.deleted) and str(record[columns.deleted]).strip().lower() == "true"
    if not parts and not deleted:
        raise UserError(f"found no text among {fields.listed(record)}; name it with --text")
    if any(type(part) in (list, dict) for part in parts):
        raise UserError("the text must be a string")
    if isinstance(name, str):
        name = name.strip()
    elif isinstance(name, float) and name.is_integer() and abs(name) < 2**53:
        # A data frame with a gap in a column writes all its integers like this.
        name = int(name)
    if type(name) not in (str, int) or (name == "" and (columns.id or deleted)):
        raise UserError("the id must be a string or an integer, and not empty")
    return Document(
        name,
        texts.joined(parts).encode(),
        _cell(record.get(columns.label)),
        _cell(record.get(columns.collection)),
        _cell(record.get(columns.sender)),
        deleted,
        {new: record[old] for old, new in columns.others.items() if record[old] != ""},
    )


def _cell(value: object) -> str | None:
    return None if value is None else str(value).strip() or None

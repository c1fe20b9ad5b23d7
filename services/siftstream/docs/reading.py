"""Documents from files and folders."""

import itertools
import mimetypes
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import msgspec

from siftstream.errors import UserError
from siftstream.records import fields, files, libraries, named
from siftstream.records.options import Reading
from siftstream.records.source import Source
from siftstream.records.times import add_times

_TITLE_NAMES = ("title", "subject", "headline", "summary")
# Unlike a label, these stay in the metadata.
_CATEGORY_NAMES = ("category", "class", "topic")
_ROLES = {
    "text": (
        *("text", "content", "body", "document", "article", "message", "description", "abstract"),
        *("summary", "comment", "review", "details", *_TITLE_NAMES),
    ),
    "id": ("id", "doc_id", "document_id", "uuid", "guid"),
    "sender": ("sender", "from"),
    **{name: (name,) for name in ("label", "collection", "deleted")},
}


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
    found = enumerate(_documents(Path(path), Reading(**flags)), 1)
    return [Document(number, *each[1:]) if each.id == "" else each for number, each in found]


def keyed_records(path: Path, reading: Reading) -> Iterator[tuple[bytes, bytes]]:
    """A file's documents for `send`, without their labels."""
    records, copies = list(map(_as_record, _documents(path, reading))), Counter[str]()
    for record in records:
        if record["id"] == "":
            # From the content alone, so that a file that has grown adds only what is new.
            copies[digest := fields.fingerprint([record])] += 1
            record["id"] = f"{digest}-{copies[digest]}"
    fields.note_repeated_ids((each["id"] for each in records if "text" in each), path)
    add_times(records, path, reading)
    return ((str(record["id"]).encode(), msgspec.json.encode(record)) for record in records)


def folder_record(folder: Path, file: Path, reading: Reading) -> bytes:
    """One file of a folder, for `send --watch`."""
    if _is_media(file):
        raise UserError(f"{file} is not text")
    return msgspec.json.encode(_as_record(_whole(Source(file, reading), folder)))


def _as_record(document: Document) -> dict[str, Any]:
    own = {"collection": document.collection, "sender": document.sender}
    record = {"id": files.portable_id(document.id)} | {n: v for n, v in own.items() if v}
    if document.deleted:
        return record | {"deleted": True}
    return record | {"text": document.text.decode(), **document.metadata}


def _documents(path: Path, reading: Reading) -> list[Document]:
    """Where the file gives no id, it is empty."""
    flags = reading.columns("id", "text", "label", "time")
    flags.pop("time", None)
    if path.is_dir():
        documents = list(_folder(path, reading))
    elif (source := Source(path, reading)).format in ("pdf", "docx", "html"):
        documents = [_whole(source, path.parent)._replace(id=files.name_of(path))]
    else:
        with source:
            records = list(map(_checked, named.of_texts(source, _ROLES, flags)))
            if "id" not in flags and not any("id" in record for record in records):
                _take_ids(records, source)
        documents = [_document(record, flags) for record in records]
    if not documents:
        raise UserError(f"{path} holds no documents")
    return documents


def _folder(folder: Path, reading: Reading) -> Iterator[Document]:
    paths = list(files.files_in(folder))
    for path in itertools.filterfalse(_is_media, paths):
        try:
            yield _whole(Source(path, reading), folder)
        except UserError as error:
            files.note(f"Skipped a file: {str(error)!r}")
    files.note_skipped(folder, list(filter(_is_media, paths)), "not text")


def _is_media(file: Path) -> bool:
    kind = mimetypes.guess_type(file)[0] or ""
    return kind.startswith(("image/", "audio/", "video/")) or files.suffix(file) in (".db", ".ini")


def _whole(source: Source, folder: Path) -> Document:
    """One file of a folder. Its id is its path inside, and its label the top subfolder."""
    name = files.name_of(source.path.relative_to(folder))
    with source:
        if not (text := libraries.text(source)).strip():
            source.note("there is no text in it")
    return Document(
        name, text.encode(errors="replace"), name.split("/")[0] if "/" in name else None
    )


def _checked(record: named.Record) -> named.Record:
    record["deleted"] = "deleted" in record and str(record["deleted"]).strip().lower() == "true"
    if "text" not in record and not record["deleted"]:
        del record["deleted"]
        raise UserError(f"found no text among {fields.listed(record)}; name it with --text")
    if type(record.get("text")) in (list, dict):
        raise UserError("the text must be a string")
    if "id" in record or record["deleted"]:
        if isinstance(name := record.get("id"), str):
            record["id"] = name = name.strip()
        elif isinstance(name, float) and name.is_integer() and abs(name) < 2**53:
            # A data frame with a gap in a column writes all its integers like this.
            record["id"] = name = int(name)
        if type(name) not in (str, int) or name == "":
            raise UserError("the id must be a string or an integer, and not empty")
    return record


def _take_ids(records: list[named.Record], source: Source) -> None:
    name = fields.id_column(records[0]) if records else None
    if name and fields.are_ids(ids := [_cell(record.get(name)) for record in records]):
        source.note(f"took {name!r} for the id; --id names another column")
        for record, each in zip(records, ids, strict=True):
            record["id"] = each


def _document(record: named.Record, flags: fields.Flags) -> Document:
    name, text, deleted = record.pop("id", ""), record.pop("text", ""), record.pop("deleted")
    label, collection = _cell(record.pop("label", None)), _cell(record.pop("collection", None))
    sender = _cell(record.pop("sender", None))
    if record and label is None and "label" not in flags:
        label = _cell(record.get(fields.find(record, _CATEGORY_NAMES) or ""))
    title = record and "text" not in flags and fields.find(record, _TITLE_NAMES)
    if title or type(text) is not str:
        text = named.joined([record[title] if title else "", text])
    return Document(name, text.encode(), label, collection, sender, deleted, record)


def _cell(value: object) -> str | None:
    return None if value is None else str(value).strip() or None

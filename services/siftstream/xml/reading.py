"""Versions from users' files: XML files, folders of them, JSON Lines and tables."""

import io
import json
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from siftstream.errors import UserError
from siftstream.records import named
from siftstream.records.fields import Flags
from siftstream.records.files import files_in, name_of, note_skipped, read_bytes, suffix
from siftstream.records.options import Reading
from siftstream.records.source import Source
from siftstream.records.tables import Table
from siftstream.records.times import add_times
from siftstream.xml.engine.version import Version
from siftstream.xml.records import keyed_record, parse_version
from siftstream.xml.version_ids import with_version_ids

# After byte-order marks, blanks, and the zero bytes of UTF-16 and UTF-32.
_MARKUP = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*<")
# These start like XML, and seldom are.
_OTHER_MARKUP = (".htm", ".html", ".md", ".php", ".jsp", ".vue", ".svelte")
_OWN_FIELDS = ("id", "xml", "xml_base64", "collection", "version", "deleted", "time", "version_id")
_ROLES = {name: [name] for name in _OWN_FIELDS}


def read_versions(
    paths: Sequence[Path], reading: Reading | None = None, timed: bool = False
) -> Iterator[tuple[str, Version]]:
    """Each version, after words that tell a user where it is.

    With `timed`, a field such as `date` gives a version its time.
    """
    reading = reading or Reading()
    reading.columns("id", "text", "time")
    for path in paths:
        if path.is_dir():
            for file in _xml_files(path):
                name = name_of(file.relative_to(path) if len(paths) == 1 else file)
                yield name_of(file), Version(name, read_bytes(file))
        elif (source := Source(path, reading)).format in ("json", "csv", "xlsx"):
            yield from _versions(source, timed)
        else:
            yield name_of(path), Version(name_of(path), source.content)


def keyed_records(path: Path, reading: Reading) -> Iterator[tuple[bytes, bytes]]:
    """For `send`. The versions of a history get ids, by which a resent one is known."""
    found = list(read_versions([path], reading, timed=True))
    versions = [version for _, version in found]
    if not path.is_dir() and [where for where, _ in found] != [name_of(path)]:
        saved = path.stat().st_mtime if path.is_file() else time.time()
        return map(keyed_record, with_version_ids(versions, saved))
    return map(keyed_record, versions)


def folder_record(folder: Path, file: Path, _: Reading) -> bytes:
    """One file of a folder, for `send --watch`."""
    if not is_xml(file):
        raise UserError(f"{file} is not XML")
    return keyed_record(Version(name_of(file.relative_to(folder)), read_bytes(file)))[1]


def is_xml(file: Path, content: bytes | None = None) -> bool:
    """XML has hundreds of suffixes, so a file's first bytes decide."""
    if suffix(file) == ".xml" or suffix(file) in _OTHER_MARKUP:
        return suffix(file) == ".xml"
    try:
        with file.open("rb") if content is None else io.BytesIO(content) as stream:
            return bool(_MARKUP.match(stream.read(256)))
    except OSError as error:
        raise UserError(f"cannot read {file}: {error.strerror}") from error


def _xml_files(folder: Path) -> list[Path]:
    kinds = {file: is_xml(file) for file in files_in(folder)}
    if not any(kinds.values()):
        raise UserError(f"there is no XML file in {folder}")
    note_skipped(folder, [file for file in kinds if not kinds[file]], "not XML")
    return [file for file in kinds if kinds[file]]


def _versions(source: Source, timed: bool) -> Iterator[tuple[str, Version]]:
    flags = source.reading.columns("id", "text", "time")
    flags = {"xml" if role == "text" else role: name for role, name in flags.items()}
    if timed:
        flags.pop("time", None)
    with source:
        found: Iterable[tuple[int, named.Record]]
        found = ((source.line, fields) for fields in _records(source, flags))
        if timed:
            found = list(found)
            add_times([fields for _, fields in found], source.path, source.reading)
        for fields in source.following(found):
            yield source.place, parse_version(fields)


def _records(source: Source, flags: Flags) -> Iterator[named.Record]:
    if source.format == "json":
        # A guessed encoding or a replaced byte would change the bytes of a version.
        encoding = source.reading.encoding or json.detect_encoding(source.content)
        try:
            source.utf8 = source.content.decode(encoding).encode()
        except UnicodeError as error:
            raise UserError(f"JSON must be UTF-8: {error}") from None
        yield from named.of_objects(source, _ROLES, flags)
        return
    for fields in named.of_table(Table.of(source), _ROLES, flags):
        if "deleted" in fields:
            fields["deleted"] = fields["deleted"].strip().lower() == "true"
        yield fields

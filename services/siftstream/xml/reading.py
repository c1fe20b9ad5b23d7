"""Versions from users' files: XML files, folders of them, and JSON Lines."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from siftstream.errors import Refused, UserError
from siftstream.records.files import json_objects, read_bytes, suffix
from siftstream.xml.engine.version import Version
from siftstream.xml.records import parse_version

# Byte-order marks, blanks, and the zero bytes of UTF-16 and UTF-32.
_LEAD = rb"[\s\0\xef\xbb\xbf\xfe\xff]*"
_MARKUP, _JSON = re.compile(_LEAD + rb"<"), re.compile(_LEAD + rb"[{\[]")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
# These start like XML, and seldom are.
_OTHER_MARKUP = (".htm", ".html", ".md", ".php", ".jsp", ".vue", ".svelte")


def read_versions(paths: Sequence[Path]) -> Iterator[tuple[str, Version]]:
    """Each version, after words that tell a user where it is."""
    for path in paths:
        if path.is_dir():
            for file in _xml_files(path):
                name = _name(file.relative_to(path) if len(paths) == 1 else file)
                yield _name(file), Version(name, read_bytes(file))
            continue
        content = read_bytes(path)
        if suffix(path) in _JSON_SUFFIXES or _JSON.match(content):
            yield from _json_versions(content, path)
        else:
            yield _name(path), Version(_name(path), content)


def _json_versions(content: bytes, path: Path) -> Iterator[tuple[str, Version]]:
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        # A guessed encoding would change the bytes of every version.
        line = content.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}, line {line}: not UTF-8, which JSON must be") from None
    for number, fields in json_objects(text, path):
        where = f"{path}, record {number}"
        try:
            yield where, parse_version({k.strip().lower(): v for k, v in fields.items()} | fields)
        except Refused as refusal:
            raise UserError(f"{where}: {refusal}") from None


def _xml_files(folder: Path) -> list[Path]:
    """XML has hundreds of suffixes, so a file's first bytes decide. Hidden files are left out."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files = (Path(parent, name) for name in names if not name.startswith("."))
        found += [file for file in files if file.is_file() and _is_xml(file)]
    if not found:
        raise UserError(f"there is no XML file in {folder}")
    return sorted(found)


def _is_xml(file: Path) -> bool:
    if suffix(file) == ".xml" or suffix(file) in _OTHER_MARKUP:
        return suffix(file) == ".xml"
    try:
        with file.open("rb") as stream:
            return bool(_MARKUP.match(stream.read(256)))
    except OSError as error:
        raise UserError(f"cannot read {file}: {error.strerror}") from error


def _name(path: Path) -> str:
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")

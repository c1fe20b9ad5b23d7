"""Reading and writing users' files. `-` is standard input; .gz, .bz2 and .xz are unpacked."""

import bz2
import gzip
import io
import lzma
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import orjson

from siftstream.errors import UserError

MAX_FILE_BYTES = 2**31
_UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def suffix(path: Path) -> str:
    """The lower-case suffix that tells a file's format: `.csv` for `DATA.CSV.gz`."""
    return (Path(path.stem) if path.suffix.lower() in _UNPACKERS else path).suffix.lower()


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    content = io.BytesIO()
    try:
        with _open(path) as stream:
            while piece := stream.read(2**24):
                content.write(piece)
                if content.tell() > limit:
                    raise UserError(f"{path} is larger than the limit of {limit:,} bytes")
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise UserError(f"cannot read {path}: {getattr(error, 'strerror', '') or error}") from error
    return content.getvalue()


def _open(path: Path) -> IO[bytes]:
    if str(path) == "-":
        return sys.stdin.buffer
    stream: IO[bytes] = _UNPACKERS.get(path.suffix.lower(), open)(path, "rb")
    return stream


def read_text(path: Path) -> str:
    """Decode by byte-order mark, or else as UTF-8 or Windows-1252. Line ends stay as they are."""
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(read_bytes(path), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text[:4096]:
        raise UserError(f"{path} is not a text file; save it as CSV or text in UTF-8")
    return text


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank. Unlike `splitlines`, a form feed or U+2028 ends no line."""
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if not line.isspace():
            yield number, line.removesuffix("\n")


def json_objects(text: str, path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects of JSON Lines or of one JSON array, each with its line or place."""
    is_array = text.lstrip().startswith("[")
    for line, content in [(1, text)] if is_array else numbered_lines(text):
        try:
            parsed = orjson.loads(content)
        except orjson.JSONDecodeError as error:
            where = f"{path}, line {line + error.lineno - 1}"
            raise UserError(f"{where}: not JSON ({error.msg})") from error
        for number, item in enumerate(parsed, 1) if is_array else [(line, parsed)]:
            if not isinstance(item, dict):
                raise UserError(f"{path}, record {number}: expected a JSON object")
            yield number, item


def write_file(path: Path, content: bytes) -> None:
    """Replace a file whole or not at all."""
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(content)
            return
        draft = path.with_name(f".{path.name}.{os.getpid()}")
        try:
            draft.write_bytes(content)
            draft.replace(path.resolve())
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from error

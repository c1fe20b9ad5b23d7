"""Reading and writing users' files. `-` is standard input; .gz, .bz2 and .xz are unpacked."""

import bz2
import gzip
import io
import itertools
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, TypeVar

import msgspec

from siftstream.errors import UserError

Id = TypeVar("Id")

MAX_FILE_BYTES = 2**31
_PIECE_BYTES = 2**20
_UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# Comments, and the fence that comes along when JSON is copied from Markdown.
_REMARK = re.compile(r"^(?:#|//|```).*", re.MULTILINE)
_WHOLE_JSON = re.compile(rf"((?:\s|{_REMARK.pattern})*+)(?:\[|\{{\s*[\r\n])", re.MULTILINE)


def suffix(path: Path) -> str:
    """The lower-case suffix that tells a file's format: `.csv` for `DATA.CSV.gz`."""
    return (Path(path.stem) if path.suffix.lower() in _UNPACKERS else path).suffix.lower()


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    content = io.BytesIO()
    content.writelines(_pieces(path, limit))
    return content.getvalue()


def _pieces(path: Path, limit: int) -> Iterator[bytes]:
    size, too_large = 0, UserError(f"{path} is larger than the limit of {limit:,} bytes")
    try:
        with _open(path) as stream:
            # A pipe has no size, and a packed file's says little, so count those as they come.
            if isinstance(stream, io.BufferedReader) and os.fstat(stream.fileno()).st_size > limit:
                raise too_large
            while piece := stream.read(_PIECE_BYTES):
                if (size := size + len(piece)) > limit:
                    raise too_large
                yield piece
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise UserError(f"cannot read {path}: {getattr(error, 'strerror', '') or error}") from error


def _open(path: Path) -> IO[bytes]:
    if str(path) == "-":
        return sys.stdin.buffer
    stream: IO[bytes] = _UNPACKERS.get(path.suffix.lower(), open)(path, "rb")
    return stream


def read_text(path: Path) -> str:
    """Decode by byte-order mark, or else as UTF-8 or Windows-1252. Line ends stay as they are."""
    return _decoded(read_bytes(path), path)


def read_pieces(path: Path) -> Iterator[str]:
    """The text in pieces of whole lines, since one emoji makes a `str` four times as large."""
    content, start = read_bytes(path), 0
    # UTF-16 cannot be cut at a byte.
    step = len(content) if b"\0" in content[:4096] else 16 * _PIECE_BYTES
    while start < len(content):
        end = content.find(b"\n", start + step) + 1 or len(content)
        yield _decoded(content[start:end], path)
        start = end


def _decoded(content: bytes, path: Path) -> str:
    from bs4.dammit import UnicodeDammit

    text = content and UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text and "\0" in text[:4096]:
        raise UserError(f"{path} is not a text file; save it as CSV or text in UTF-8")
    return text or ""


def raw_lines(text: str | Iterable[str]) -> Iterator[str]:
    """Lines with their ends. Unlike `splitlines`, a form feed or U+2028 ends no line."""
    for piece in [text] if isinstance(text, str) else text:
        start = 0
        # A little at a time, because a StringIO takes four bytes for every character.
        while start < len(piece):
            end = piece.find("\n", start + _PIECE_BYTES) + 1 or len(piece)
            yield from io.StringIO(piece[start:end], newline="")
            start = end


def numbered_lines(text: str | Iterable[str]) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, without their ends."""
    for number, line in enumerate(raw_lines(text), 1):
        if not line.isspace():
            yield number, line.rstrip("\r\n")


def json_objects(text: str | Iterable[str], path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects of JSON Lines or of one JSON array, each with its line or place."""
    rest = iter([text] if isinstance(text, str) else text)
    first = next(rest, "")
    pieces = itertools.chain([first], rest)
    if opening := _WHOLE_JSON.match(first):
        joined = "".join(pieces)
        whole = _decode_json(_REMARK.sub("", joined) if opening[1].strip() else joined, str(path))
        items: Iterable[tuple[int, Any]] = enumerate(whole if type(whole) is list else [whole], 1)
    else:
        items = (
            (number, _decode_json(line, f"{path}, line {number}"))
            for number, line in numbered_lines(pieces)
            if line[0] == "{" or not _REMARK.match(line)
        )
    for number, item in items:
        if not isinstance(item, dict):
            raise UserError(f"{path}, record {number}: expected a JSON object")
        yield number, item


def _decode_json(text: str, where: str) -> Any:
    # Unlike orjson, msgspec keeps an integer of any length exact.
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError as error:
        raise UserError(f"{where}: {error}") from error
    except RecursionError:
        raise UserError(f"{where}: the JSON is nested too deeply") from None


def portable_id(value: Id) -> Id | str:
    """Most JSON readers round an integer beyond 64 bits, so it is passed on as a string."""
    return str(value) if isinstance(value, int) and value.bit_length() > 63 else value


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

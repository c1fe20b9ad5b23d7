"""Reading and writing files. `-` is standard input; gzip, bzip2 and xz are unpacked."""

import bz2
import codecs
import gzip
import io
import logging
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import filterfalse, islice
from pathlib import Path
from typing import IO, Any, TypeVar

from siftstream.errors import UserError

Id = TypeVar("Id")

MAX_FILE_BYTES = 2**31
_CHUNK_BYTES = 2**20
_SAMPLE_BYTES, _SAMPLE_LINES = 200_000, 2000
# Real data packs to a fiftieth at best, and a bomb to a thousandth or less.
_MAX_EXPANSION, _ALWAYS_UNPACKED_BYTES = 250, 2**26
_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
}

# Says what a reader skipped or had to decide. Unless logging is set up, on standard error.
note = logging.getLogger("siftstream.input").warning


def suffix(path: Path) -> str:
    """The lower-case suffix that tells a file's format: `.csv` for `DATA.CSV.gz`."""
    is_packed = path.suffix.lower() in (".gz", ".bz2", ".xz")
    return (Path(path.stem) if is_packed else path).suffix.lower()


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    too_large = UserError(f"it is larger than the limit of {limit:,} bytes")

    def read_all(stream: IO[bytes], packed: IO[bytes] | None = None) -> bytes:
        # Neither a pipe nor a packed file has a size, so they are counted as they come.
        content = io.BytesIO()
        while content.write(stream.read(_CHUNK_BYTES)):
            check_expansion((packed or content).tell(), content.tell())
            if content.tell() > limit:
                raise too_large
        return content.getvalue()

    try:
        if path.is_file() and path.stat().st_size > limit:
            raise too_large
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as stream:
            raw = read_all(stream)
        unpack = next((each for magic, each in _UNPACKERS.items() if re.match(magic, raw)), None)
        return read_all(unpack(packed := io.BytesIO(raw)), packed) if unpack else raw
    except (OSError, EOFError, UserError, lzma.LZMAError, zlib.error) as error:
        raise UserError(f"cannot read {path}: {getattr(error, 'strerror', '') or error}") from error


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(_ALWAYS_UNPACKED_BYTES, _MAX_EXPANSION * packed):
        raise UserError(f"it unpacks to over {_MAX_EXPANSION} times its size; unpack it first")


def read_text(path: Path) -> str:
    return as_utf8(read_bytes(path), path).decode()


def as_utf8(content: bytes, path: Path, encoding: str | None = None) -> bytes:
    """Text is held in UTF-8, since one emoji makes a `str` four times as large."""
    found = encoding or _encoding(content)
    if not (encoding or found.lower().startswith("utf")):
        note(f"{path} is read as {found}; if its letters look wrong, give --encoding")
    pieces = codecs.iterdecode(
        iter(partial(io.BytesIO(content).read, _CHUNK_BYTES), b""), found, "replace"
    )
    utf8 = b"".join(piece.encode(errors="replace") for piece in pieces)
    if (place := utf8.find("\ufffd".encode())) >= 0:
        line = utf8.count(b"\n", 0, place) + 1
        note(f"{path}, line {line}: a byte that is not {found} became U+FFFD")
    return utf8.removeprefix(codecs.BOM_UTF8)


def _encoding(content: bytes) -> str:
    sample = content[:_SAMPLE_BYTES]
    # UTF-16 is full of zero bytes, and cannot be cut into lines.
    if 5 * sample.count(0) <= len(sample):
        # Only these lines tell encodings apart, and the first may come late.
        lines = () if content.isascii() else filterfalse(bytes.isascii, io.BytesIO(content))
        telling = b"".join(islice(lines, _SAMPLE_LINES))[:_SAMPLE_BYTES]
        if _is_mostly_utf8(telling):
            return "utf-8"
        sample = content if sample == content else telling
    import chardet

    web = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect_all(
        sample, ignore_threshold=True, encoding_era=web, prefer_superset=True
    )
    # With a lone £ or é to go by, all candidates score alike, so the commonest gets a head start.
    best = max(found, key=lambda it: it["confidence"] * (1 + (it["encoding"] == "Windows-1252")))
    if best["encoding"] is None:
        raise UserError("this is not text; if it is, give --encoding")
    return best["encoding"]


def _is_mostly_utf8(content: bytes) -> bool:
    """chardet rules out UTF-8 for one damaged byte, which would garble all the rest."""
    text = content.decode(errors="ignore")
    return len(text) - len(text.encode("ascii", "ignore")) >= len(content) - len(text.encode())


def lines_of(utf8: bytes) -> IO[str]:
    """Lines with their ends. Unlike `splitlines`, a form feed or U+2028 ends no line."""
    return io.TextIOWrapper(io.BytesIO(utf8), "utf-8", newline="")


def numbered_lines(text: str | bytes) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, without their ends."""
    lines = lines_of(text) if isinstance(text, bytes) else io.StringIO(text, newline="")
    return ((n, line.rstrip("\r\n")) for n, line in enumerate(lines, 1) if not line.isspace())


def files_in(folder: Path) -> Iterator[Path]:
    """In order of their paths, without hidden ones."""
    for path in sorted(folder.rglob("*")):
        if not is_hidden(path.relative_to(folder)) and path.is_file():
            yield path


def is_hidden(path: Path) -> bool:
    """What editors and archivers leave counts too."""
    return any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)


def name_of(path: Path) -> str:
    """A path as text, even if its bytes are not UTF-8."""
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")


def note_skipped(folder: Path, skipped: list[Path], why: str) -> None:
    if skipped:
        names = ", ".join(repr(name_of(path.relative_to(folder))) for path in skipped[:5])
        note(f"{folder}: skipped {len(skipped):,} of its files as {why}, such as {names}")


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

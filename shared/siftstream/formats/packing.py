"""The stored form of models: named fields in MessagePack, with arrays as little-endian bytes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import msgspec
import numpy as np
import zstandard
from numpy.typing import ArrayLike, DTypeLike, NDArray

from siftstream.errors import UserError
from siftstream.formats import Format

Fields = TypeVar("Fields", bound=msgspec.Struct)

_PIECE_BYTES = 2**24


def pack(form: Format, fields: msgspec.Struct, zstd_level: int | None = None) -> bytes:
    payload = msgspec.msgpack.encode(fields)
    return form.seal(payload if zstd_level is None else zstandard.compress(payload, zstd_level))


@contextmanager
def unpacked(
    form: Format, sealed: bytes, kind: type[Fields], zstd_limit: int | None = None
) -> Iterator[Fields]:
    """A `ValueError` in the block says that the fields do not fit together.

    `zstd_limit` says that they were compressed, and how many bytes they may grow to.
    """
    payload = form.unseal(sealed)
    try:
        plain = payload if zstd_limit is None else _decompressed(payload, zstd_limit)
        yield msgspec.msgpack.decode(plain, type=kind)
    except (msgspec.DecodeError, zstandard.ZstdError, ValueError, RecursionError) as error:
        raise UserError(f"the {form.kind} file is damaged: {error}") from error


def _decompressed(payload: bytes, limit: int) -> bytearray:
    """Piece by piece, so that a damaged length claims no memory."""
    plain = bytearray()
    with zstandard.ZstdDecompressor().stream_reader(payload) as reader:
        while len(plain) < limit and (piece := reader.read(_PIECE_BYTES)):
            plain += piece
    return plain


def array_bytes(array: ArrayLike, kind: DTypeLike | None = None) -> bytes:
    values = np.asarray(array, kind)
    return values.astype(values.dtype.newbyteorder("<"), copy=False).tobytes()


def array_of(content: bytes, kind: DTypeLike) -> NDArray[Any]:
    """A writable copy, in this machine's byte order."""
    dtype = np.dtype(kind)
    return np.frombuffer(content, dtype.newbyteorder("<")).astype(dtype.newbyteorder("="))

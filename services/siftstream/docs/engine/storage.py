"""The stored form of a model: named fields in MessagePack, with arrays as their bytes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import msgspec
import numpy as np

from siftstream.docs.engine.arrays import Array
from siftstream.errors import UserError
from siftstream.formats import Format

Fields = TypeVar("Fields", bound=msgspec.Struct)


def pack(form: Format, fields: msgspec.Struct) -> bytes:
    return form.seal(msgspec.msgpack.encode(fields))


@contextmanager
def unpacked(form: Format, sealed: bytes, kind: type[Fields]) -> Iterator[Fields]:
    """A `ValueError` in the block says that the fields do not fit together."""
    payload = form.unseal(sealed)
    try:
        yield msgspec.msgpack.decode(payload, type=kind)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise UserError(f"the {form.kind} file is damaged: {error}") from error


def array_bytes(array: Array, kind: str) -> bytes:
    return np.asarray(array, kind).tobytes()

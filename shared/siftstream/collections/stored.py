"""Values on a collection lane's state topic: a format version, then MessagePack."""

from typing import Any

import msgspec

from siftstream.errors import UserError
from siftstream.formats import Format

STATE = Format("collection-state", 1)
_VERSION = bytes([STATE.version])


def pack(content: object) -> bytes:
    return _VERSION + msgspec.msgpack.encode(content)


def unpack(value: bytes, kind: Any) -> Any:
    STATE.check_version(int.from_bytes(value[:1]))
    try:
        return msgspec.msgpack.decode(memoryview(value)[1:], type=kind)
    except msgspec.DecodeError as error:
        raise UserError(f"a collection's state is damaged: {error}") from error


def take(state: dict[bytes, bytes], prefix: bytes) -> dict[bytes, bytes]:
    """Remove the keys that start with `prefix`, and give their values by the rest of each."""
    keys = [key for key in state if key.startswith(prefix)]
    return {key[len(prefix) :]: state.pop(key) for key in keys}

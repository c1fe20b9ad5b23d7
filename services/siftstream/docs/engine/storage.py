"""The stored form of a model: a line of JSON, then arrays in NumPy's format."""

import io
from typing import Any

import numpy as np
import orjson

from siftstream.docs.engine.arrays import Array
from siftstream.formats import Format


def pack(form: Format, header: dict[str, Any], *arrays: Array) -> bytes:
    content = io.BytesIO()
    content.write(orjson.dumps(header, option=orjson.OPT_APPEND_NEWLINE))
    for array in arrays:
        np.save(content, array, allow_pickle=False)
    return form.seal(content.getvalue())


def unpack(form: Format, sealed: bytes) -> tuple[dict[str, Any], list[Array]]:
    payload = form.unseal(sealed)
    content = io.BytesIO(payload)
    header, arrays = orjson.loads(content.readline()), []
    while content.tell() < len(payload):
        arrays.append(np.load(content, allow_pickle=False))
    return header, arrays

"""The keys that a user gives, such as `product=@sku`, as the kernels take them."""

import numpy as np

from siftstream.xml.engine.fields import OWN_TEXT, extended
from siftstream.xml.engine.keys import MOST_PARTS
from siftstream.xml.engine.primitives import Longs, mix, view
from siftstream.xml.engine.profiles import Keys, parse_keys
from siftstream.xml.engine.scanner import ATTRIBUTE, EMPTY
from siftstream.xml.engine.spans import hash_bytes

NO_KEYS: Longs = np.zeros((0, 1 + MOST_PARTS), np.int64)


def key_table(keys: Keys) -> Longs:
    """Rows of an element's name and the paths of its key's fields, padded with zeros."""
    if not keys:
        return NO_KEYS
    parsed = parse_keys(keys)
    table = np.zeros((len(parsed), 1 + MOST_PARTS), np.int64)
    for row, (element, fields) in zip(table, parsed.items(), strict=True):
        row[: 1 + len(fields)] = mix(EMPTY, _name(element)), *map(_path, fields)
    return table


def _path(field: str) -> int:
    path = OWN_TEXT
    for step in field.split("/") if field != "." else ():
        path = extended(path, ATTRIBUTE if step[0] == "@" else EMPTY, _name(step.lstrip("@")))
    return path


def _name(name: str) -> int:
    local = name.rpartition(":")[2].encode()
    return hash_bytes(view(local), 0, len(local), len(local))

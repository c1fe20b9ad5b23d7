"""Prints a topic's records."""

import sys
from collections.abc import AsyncIterator
from contextlib import suppress

import orjson

from siftstream.errors import Refused
from siftstream.program.terminal import printable, wants_json
from siftstream.runtime import Record, parse_object
from siftstream.runtime.dead_letters import DEAD_LETTERS, DeadLetter


async def show_topic(
    topic: str, batches: AsyncIterator[list[Record]], limit: int | None, as_json: bool
) -> None:
    show = _json_line if wants_json(as_json) else _text_line
    async for records in batches:
        shown = records[:limit]
        sys.stdout.buffer.writelines(show(topic, record) + b"\n" for record in shown)
        sys.stdout.buffer.flush()
        if limit is not None and (limit := limit - len(shown)) == 0:
            return


def _json_line(topic: str, record: Record) -> bytes:
    """A JSON object is passed on as it is, so that no number is rounded."""
    if topic == DEAD_LETTERS.name:
        with suppress(Refused):
            return orjson.dumps(DeadLetter.decode(record).summary())
    with suppress(Refused):
        parse_object(record.value)
        return (record.value or b"").replace(b"\n", b" ").replace(b"\r", b" ")
    key, value = (part and part.decode(errors="replace") for part in (record.key, record.value))
    return orjson.dumps({"key": key or None, "value": value or None})


def _text_line(topic: str, record: Record) -> bytes:
    fields = orjson.loads(_json_line(topic, record))
    # Long values go last, so that the short ones line up.
    cells = sorted(fields.items(), key=lambda cell: len(str(cell[1])) > 24 or cell[0] == "text")
    return "  ".join(f"{printable(name)}={printable(it)[:300]}" for name, it in cells).encode()

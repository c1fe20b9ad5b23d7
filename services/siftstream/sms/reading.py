"""Messages from files."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from siftstream.errors import UserError
from siftstream.records import named
from siftstream.records.delimited import Delimited
from siftstream.records.fields import Flags, find, fingerprint, key, listed
from siftstream.records.options import Reading
from siftstream.records.source import Source
from siftstream.records.tables import Table
from siftstream.records.times import add_times
from siftstream.sms.engine.limits import MAX_TEXT_CHARACTERS

MAX_MESSAGES = 5_000_000
_ROLES = {
    "text": (
        *("text", "message", "body", "sms", "msg", "content", "smses", "messages", "texts"),
        *("messagetext", "messagebody", "smstext", "teks", "v2"),
    ),
    "label": ("label", "labels", "isspam", "spam", "v1"),
    "id": ("id", "messageid", "msgid", "smsid"),
    "sender": ("sender", "from", "address", "originator"),
    "recipient": ("recipient", "to"),
    "customer": ("customer",),
}
# These name a label only above labels: a target may as well be a phone number.
_VAGUE_LABEL_NAMES = ("class", "category", "type", "target")
_HAM = "ham", "normal", "legit", "legitimate", "genuine", "notspam", "nonspam", "nospam"
_SPAM = "spam", "smishing", "smish", "phishing", "fraud", "scam", "junk", "promo", "promotion"
_LABELS = {
    **dict.fromkeys((*_HAM, "0", "0.0", "false", "no"), "ham"),
    **dict.fromkeys((*_SPAM, "1", "1.0", "2", "2.0", "true", "yes"), "spam"),
}
_SWALLOWED_ROW = re.compile(r"[\r\n](ham|spam)[,;|\t]|[,;|\t](ham|spam)[\r\n]", re.IGNORECASE)


class Message(NamedTuple):
    """`label` is "ham", "spam" or None; `fields` has all but the id, the text and the label."""

    id: Any
    text: str
    label: str | None
    fields: dict[str, Any]


def read_messages(
    path: Path | str, labelled: bool = False, *, timed: bool = False, **flags: Any
) -> list[Message]:
    """Read a file's messages in order. `flags` are the fields of `Reading`.

    With `labelled`, each must have a label. With `timed`, a message's own time becomes its field
    `time`, in seconds since 1970.
    """
    return _messages(Source(path, Reading(**flags)), labelled, timed)


def keyed_records(path: Path, reading: Reading, labelled: bool) -> Iterator[tuple[bytes, bytes]]:
    """A file's messages for `send`. Only corrections keep their label."""
    source = Source(path, reading)
    prefix = f"{fingerprint([source.content])}-"
    for message in _messages(source, labelled, bool(reading.time), prefix):
        fields = {"id": message.id, "text": message.text} | message.fields
        if labelled:
            fields["label"] = message.label
        yield str(message.id).encode(), msgspec.json.encode(fields)


def _messages(source: Source, labelled: bool, timed: bool, id_prefix: str = "") -> list[Message]:
    flags, messages = source.reading.columns("id", "text", "label", "time"), []
    flags.pop("time", None)
    with source:
        for place, fields in enumerate(named.of_texts(source, _ROLES, flags, _by_labels), 1):
            if place > MAX_MESSAGES:
                raise UserError(f"over the limit of {MAX_MESSAGES:,} messages; split the file")
            if source.format == "xml" and "text" not in fields:
                source.note("skipped an element without a text, such as an MMS")
                continue
            if (name := fields.pop("id", None)) in (None, ""):
                number = source.line if source.format in ("lines", "json") else place
                name = f"{id_prefix}{number}" if id_prefix else number
            text, label = _text(fields, source), _label(str(fields.pop("label", "")), labelled)
            messages.append(Message(name, text, label, fields))
        if not any(message.text.strip() or not labelled for message in messages):
            raise UserError("there are no messages with any text")
    if timed:
        add_times([message.fields for message in messages], source.path, source.reading)
    return messages


def _text(fields: named.Record, source: Source) -> str:
    if "text" not in fields:
        raise UserError(f"found no text among {listed(fields)}; name it with --text")
    if not isinstance(text := fields.pop("text"), str):
        raise UserError("the text is not a string")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise UserError(f"a message may have {MAX_TEXT_CHARACTERS:,} characters")
    if "\n" in text and source.format in ("csv", None) and _SWALLOWED_ROW.search(text):
        raise UserError("a quote is not closed")
    return text


@lru_cache(maxsize=64)
def _label(written: str, is_needed: bool) -> str | None:
    if (label := _LABELS.get(key(written))) is None and is_needed:
        found = f"the label {written[:30]!r}" if written else "no label"
        raise UserError(f"{found}; each message needs ham or spam")
    return label


def _without_joined_rows(table: Table) -> Table:
    """Tab-separated messages are seldom quoted. Two stray quotes must not join their rows."""
    source, rows = table.source, table.numbered
    is_quoted = isinstance(rows, Delimited) and rows.separator == "\t" and rows.has_quoting
    if is_quoted and any(re.search(r"\n.*\t", cell) for _, row in rows for cell in row):
        return Table.of(source, Delimited(source.utf8, "\t", has_quoting=False))
    return table


def _by_labels(table: Table) -> tuple[Table, Flags]:
    """A column of labels is known by what it holds, and the text is the longest beside it."""
    table = _without_joined_rows(table)
    header, rows = table.top[table.titles], table.sample or table.top
    has_text = table.source.reading.text or find(header, _ROLES["text"])

    def holding(labels: Collection[str], share: float, *names: str) -> Iterator[int]:
        for place, name in enumerate(header):
            count = sum(key(cell) in labels for row in rows for cell in row[place : place + 1])
            if count > share * len(rows) and (not names or find([name], names)):
                yield place

    found = chain(
        holding(_LABELS, 0.5, *_ROLES["label"]),
        holding(_HAM + _SPAM, 0.5),
        holding(_LABELS, 0.99, *_VAGUE_LABEL_NAMES) if has_text else holding({*"012"}, 0.9),
    )
    if len(header) < 2 or (label := next(found, None)) is None:
        return table, {}
    others = (place for place in range(len(header)) if place != label)
    text = max(others, key=lambda n: sum(len(cell) for row in rows for cell in row[n : n + 1]))
    flags = {"label": str(label + 1)} | ({} if has_text else {"text": str(text + 1)})
    if key(header[label]) not in _LABELS or find(header, _ROLES["text"]):
        if not has_text:
            table.source.note(f"took {header[text]!r} for the text; --text names another column")
        return table, flags
    first = next(n for n, row in enumerate(table.top) if key("".join(row[label:][:1])) in _LABELS)
    if text > label and "\t" not in table.separator:
        # Messages are full of commas, so the rest of a row is its text.
        table = replace(table, top=[row[: label + 2] for row in table.top])
        flags |= {} if has_text else {"text": str(label + 2)}
    return replace(table, titles=first, has_header=False), flags

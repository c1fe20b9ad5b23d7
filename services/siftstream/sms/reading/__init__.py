"""Messages from files."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from siftstream.errors import UserError
from siftstream.records import texts
from siftstream.records.delimited import Delimited
from siftstream.records.fields import column, columns, find, fingerprint, listed
from siftstream.records.files import note
from siftstream.records.options import Reading
from siftstream.records.source import Source
from siftstream.records.tables import Table
from siftstream.records.times import add_times
from siftstream.sms.engine.limits import MAX_TEXT_CHARACTERS
from siftstream.sms.reading.columns import (
    LABEL_NAMES,
    TEXT_NAMES,
    Layout,
    has_labels,
    label_of,
    layout_of,
)

MAX_MESSAGES = 5_000_000
_FIELD_NAMES = {
    "id": ("id", "messageid", "msgid", "smsid"),
    "sender": ("sender", "from", "address", "originator"),
    "recipient": ("recipient", "to"),
    "customer": ("customer",),
}
_SWALLOWED_ROW = re.compile(r"[\r\n](ham|spam)[,;|\t]|[,;|\t](ham|spam)[\r\n]", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Message:
    """`label` is "ham", "spam" or None; `fields` has all but the id, the text and the label."""

    id: Any
    text: str
    label: str | None
    fields: dict[str, Any]


# A message's line, its number, its text, its label as written, and its other fields.
_Entry = tuple[int, int, object, object, dict[str, Any]]


def read_messages(
    path: Path | str, labelled: bool = False, *, timed: bool = False, **flags: Any
) -> list[Message]:
    """Read a file's messages in order. `flags` are the fields of `Reading`.

    With `labelled`, each must have a label. With `timed`, a message's own time becomes its field
    `time`, in seconds since 1970.
    """
    source = Source(path, Reading(**flags))
    messages = _messages(source, labelled)
    if timed:
        add_times([message.fields for message in messages], source.path, source.reading)
    return messages


def keyed_records(path: Path, reading: Reading, labelled: bool) -> Iterator[tuple[bytes, bytes]]:
    """A file's messages for `send`. Only corrections keep their label."""
    source = Source(path, reading)
    messages = _messages(source, labelled, id_prefix=f"{fingerprint([source.content])}-")
    if reading.time:
        add_times([message.fields for message in messages], source.path, source.reading)
    for message in messages:
        fields = {"id": message.id, "text": message.text} | message.fields
        if labelled:
            fields["label"] = message.label
        yield str(message.id).encode(), msgspec.json.encode(fields)


def _messages(source: Source, labelled: bool, id_prefix: str = "") -> list[Message]:
    source.reading.columns("id", "text", "label", "time")
    path, messages = source.path, list[Message]()
    for line, number, text, written, fields in _entries(source):
        if len(messages) == MAX_MESSAGES:
            raise UserError(f"{path} is over the limit of {MAX_MESSAGES:,} messages; split it")
        if not isinstance(text, str):
            raise UserError(f"{path}, line {line}: 'text' is missing or not a string; see --text")
        if len(text) > MAX_TEXT_CHARACTERS:
            raise UserError(
                f"{path}, line {line}: a message may have {MAX_TEXT_CHARACTERS:,} characters"
            )
        label = None if written is None else label_of(str(written))
        if labelled and label is None:
            found = "no label" if written in (None, "") else f"the label {str(written)[:30]!r}"
            raise UserError(f"{path}, line {line}: {found}; each message needs ham or spam")
        if (name := fields.pop("id", None)) is None or name == "":
            name = f"{id_prefix}{number}" if id_prefix else number
        messages.append(Message(name, text, label, fields))
    if labelled and not any(message.text.strip() for message in messages):
        raise UserError(f"{path} has no messages with any text")
    return messages


def _entries(source: Source) -> Iterator[_Entry]:
    if source.format in ("json", "xml"):
        return _object_entries(source)
    table = texts.text_table(source, TEXT_NAMES)
    if table is None and source.format in ("csv", None):
        # Without its quotes, so that a table with a stray one is not taken for plain lines.
        with suppress(UserError):
            table = source.table() if has_labels(source.unquoted_table(), source.reading) else None
    if table and (layout := layout_of(table, source.reading)):
        return _table_entries(_without_joined_rows(table, source), layout, source)
    if table and len(table.header) > 1:
        raise UserError(
            f"{source.path}: found no text among {listed(table.header)}; name it with --text"
        )
    return ((line, line, text, None, {}) for line, text in texts.one_column(source, TEXT_NAMES))


@lru_cache(maxsize=256)
def _renamed(names: tuple[str, ...], id_column: str | None) -> dict[str, str]:
    """The usual names of the fields that have other ones."""
    renamed = {find(names, usual): field for field, usual in _FIELD_NAMES.items()}
    if id_column is not None:
        renamed = {name: field for name, field in renamed.items() if field != "id"}
        renamed |= {"id": "original_id", column(names, id_column): "id"}
    return {name: field for name, field in renamed.items() if name and name != field}


def _object_entries(source: Source) -> Iterator[_Entry]:
    reading, known, without_text = source.reading, None, []
    for place, (line, fields) in enumerate(source.objects(), 1):
        if (names := tuple(fields)) != known:
            known, renamed = names, _renamed(names, reading.id)
            parts = columns(names, reading.text) if reading.text else [find(names, TEXT_NAMES)]
            label = column(names, reading.label, LABEL_NAMES)
        text = [fields.pop(name or "", None) for name in parts]
        written = fields.pop(label, None) if label else None
        if renamed:
            fields = {renamed.get(name, name): value for name, value in fields.items()}
        if parts == [None] and source.format == "xml":
            without_text.append(line)
        else:
            number = place if source.format == "xml" else line
            yield line, number, text[0] if len(text) == 1 else texts.joined(text), written, fields
    if without_text:
        note(
            f"{source.path}, line {without_text[0]}: skipped an element without a text, such as "
            f"an MMS ({len(without_text):,} in all)"
        )


def _without_joined_rows(table: Table, source: Source) -> Table:
    """Tab-separated messages are seldom quoted. Two stray quotes must not join their rows."""
    rows = table.source_rows
    is_quoted = isinstance(rows, Delimited) and rows.separator == "\t" and rows.has_quoting
    if is_quoted and any(re.search(r"\n.*\t", cell) for _, row in rows for cell in row):
        return source.unquoted_table()
    return table


def _table_entries(table: Table, layout: Layout, source: Source) -> Iterator[_Entry]:
    path, header, (first, *more) = source.path, table.header, layout.text
    renamed = _renamed(tuple(header), source.reading.id)
    others = {
        place: renamed.get(name, name)
        for place, name in enumerate(header if layout.has_header else [])
        if name and place not in (*layout.text, layout.label)
    }
    if layout.has_header and not (source.reading.text or find(header, TEXT_NAMES)):
        note(f"{path}: took {header[first]!r} for the text; --text names another column")
    rows = table.source_rows
    separator = rows.separator + " " * rows.is_padded if isinstance(rows, Delimited) else ","
    may_spill, width, spilt = first >= max([*others, *more, layout.label or 0]), len(header), []
    # Messages are full of commas but seldom hold a tab, so a further tabbed column is just that.
    spill = width if separator == "\t" and not layout.has_header else first + 1
    for number, (line, row) in enumerate(table.rows(layout.has_header), 1):
        row += [""] * (width - len(row))
        text = texts.joined(row[place] for place in layout.text) if more else row[first]
        if may_spill and any(row[spill:]):
            text = separator.join(row[first:]).rstrip(separator)
            spilt.append(line)
        elif any(row[width:]):
            raise UserError(f"{path}, line {line}: more cells than columns; quote the message")
        if "\n" in text and _SWALLOWED_ROW.search(text):
            raise UserError(f"{path}, line {line}: a quote is not closed")
        label = None if layout.label is None else row[layout.label]
        yield line, number, text, label, {name: row[n] for n, name in others.items() if row[n]}
    if spilt:
        note(f"{path}, line {spilt[0]}: joined extra cells to the text ({len(spilt):,} in all)")

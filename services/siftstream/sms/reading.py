"""Files of messages: `label<TAB>text`, CSV, JSON Lines, or one message a line."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from siftstream.errors import UserError
from siftstream.records import files
from siftstream.records.tables import Row, Rows, read_whole
from siftstream.sms.engine.limits import MAX_TEXT_CHARACTERS

MAX_MESSAGES = 5_000_000
_TEXT_NAMES = (
    *("text", "message", "body", "sms", "msg", "content", "smses", "messages", "texts"),
    *("messagetext", "messagebody", "smstext", "teks", "v2"),
)
_LABEL_NAMES = ("label", "labels", "isspam", "spam", "v1")
# These name a label only above labels: a target may as well be a phone number.
_VAGUE_LABEL_NAMES = ("class", "category", "type", "target")
_FIELD_OF_COLUMN = {
    **dict.fromkeys(("id", "messageid"), "id"),
    **dict.fromkeys(("sender", "from"), "sender"),
    **dict.fromkeys(("recipient", "to"), "recipient"),
}
_LABEL_WORDS = {
    **dict.fromkeys(("ham", "normal", "legit", "legitimate", "genuine", "notspam"), "ham"),
    **dict.fromkeys(("nonspam", "nospam"), "ham"),
    **dict.fromkeys(("spam", "smishing", "smish", "phishing", "fraud", "scam", "junk"), "spam"),
    **dict.fromkeys(("promo", "promotion"), "spam"),
}
_LABEL_NUMBERS = {"0": "ham", "0.0": "ham", **dict.fromkeys(("1", "1.0", "2", "2.0"), "spam")}
_LABELS = (
    _LABEL_WORDS | _LABEL_NUMBERS | {"false": "ham", "no": "ham", "true": "spam", "yes": "spam"}
)
_SWALLOWED_ROW = re.compile(r"[\r\n](ham|spam)[,;|\t]|[,;|\t](ham|spam)[\r\n]", re.IGNORECASE)
_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 2**18


@dataclass(frozen=True, slots=True)
class Message:
    """`label` is "ham", "spam" or None; `fields` has all but the id, the text and the label."""

    id: Any
    text: str
    label: str | None
    fields: dict[str, Any]


def read_messages(path: Path | str, labelled: bool = False) -> list[Message]:
    """Read a file's messages in order. With `labelled`, each must have a label."""
    path = Path(path)
    messages: list[Message] = []
    for line, message, label in _entries(read_whole(path), path):
        if len(messages) == MAX_MESSAGES:
            raise UserError(f"{path} is over the limit of {MAX_MESSAGES:,} messages; split it")
        if len(message.text) > MAX_TEXT_CHARACTERS:
            raise UserError(
                f"{path}, line {line}: a message may have {MAX_TEXT_CHARACTERS:,} characters"
            )
        if labelled and message.label is None:
            found = "no label" if label in (None, "") else f"the label {str(label)[:30]!r}"
            raise UserError(f"{path}, line {line}: {found}; each message needs ham or spam")
        messages.append(message)
    if labelled and not messages:
        raise UserError(f"{path} has no messages")
    return messages


_Entry = tuple[int, Message, object]


def _entries(content: Sequence[str], path: Path) -> Iterable[_Entry]:
    suffix = files.suffix(path)
    if not any(map(str.strip, content)):
        return []
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(\[\s*)?\{\s*"', content[0]):
        return _json_entries(content, path)
    if suffix in (".csv", ".tsv") or _is_table(content[0][:_SAMPLE_CHARACTERS], path):
        table = _table(content, path)
        if (layout := _layout(table)) is not None:
            return _table_entries(table, layout, content, path)
        if sum(map(bool, table.header)) > 1:
            raise UserError(f"{path}: cannot tell which column has the messages; name it 'text'")
        if suffix == ".csv" and all(len(row) == 1 for _, row in table):
            rows = enumerate(_with_header(table), 1)
            return ((line, Message(n, row[0], None, {}), None) for n, (line, row) in rows)
    return ((n, Message(n, line, None, {}), None) for n, line in files.numbered_lines(content))


def _is_table(sample: str, path: Path) -> bool:
    """Without its quotes too, so that a table with a stray one is not taken for plain lines."""
    for text in (sample, sample.replace('"', "")):
        with suppress(UserError):
            if _layout(Rows([text], path)):
                return True
    return False


@lru_cache(maxsize=256)
def _key(name: str) -> str:
    return re.sub(r"[\s_]|(?<=\D)-|\.$", "", unicodedata.normalize("NFKC", name)).casefold()


def _label(written: object) -> str | None:
    return _LABELS.get(_key(str(written)[:40]))


def _find(names: Sequence[str], wanted: Sequence[str]) -> int | None:
    keys = [_key(name[:40]) for name in names]
    return next((keys.index(name) for name in wanted if name in keys), None)


def _json_entries(content: Sequence[str], path: Path) -> Iterator[_Entry]:
    places: dict[tuple[str, ...], tuple[int | None, int | None]] = {}
    for line, fields in files.json_objects(content, path):
        names = tuple(fields)
        if names not in places:
            places[names] = _find(names, _TEXT_NAMES), _find(names, _LABEL_NAMES)
        text, label = (None if at is None else fields.pop(names[at]) for at in places[names])
        if not isinstance(text, str):
            raise UserError(f"{path}, line {line}: 'text' is missing or not a string")
        yield line, Message(fields.pop("id", line), text, _label(label), fields), label


def _table(content: Sequence[str], path: Path) -> Rows:
    """Tab-separated messages are seldom quoted. Two stray quotes must not join their rows."""
    table = Rows(content, path)
    cells = (cell for _, row in _with_header(table) for cell in row)
    if "\t" in content[0] and any("\n" in cell and "\t" in cell for cell in cells):
        tabbed = ["\t" in line for line in files.raw_lines(content)]
        if 2 * sum(tabbed) > len(tabbed):
            return Rows(["".join(map(_quoted, files.raw_lines(piece))) for piece in content], path)
    return table


def _quoted(line: str) -> str:
    return '"' + line.rstrip("\r\n").replace('"', '""').replace("\t", '"\t"') + '"\n'


def _with_header(table: Rows) -> Iterator[Row]:
    return itertools.chain([(table.header_line, table.header)], table)


@dataclass(frozen=True)
class _Layout:
    has_header: bool
    text: int
    label: int | None


def _layout(table: Rows) -> _Layout | None:
    """Columns are known by their names or, failing that, by what they hold."""
    text, label = _find(table.header, _TEXT_NAMES), _find(table.header, _LABEL_NAMES)
    rows = [row for _, row in itertools.islice(table, _SAMPLE_ROWS)] or [table.header]
    columns = [[row[n] for row in rows if n < len(row)] for n in range(len(table.header))]
    in_words = _label_column(columns, _LABEL_WORDS, len(rows) / 2)
    is_data = in_words is not None and _key(table.header[in_words]) in _LABEL_WORDS
    if text is not None and not is_data:
        vague = _find(table.header, _VAGUE_LABEL_NAMES)
        if vague is not None and not all(map(_label, columns[vague])):
            vague = None
        return _Layout(
            True, text, next((n for n in (label, in_words, vague) if n is not None), None)
        )
    if label is None or is_data:
        label = in_words
    if label is None:
        label = _label_column(columns, _LABEL_NUMBERS, len(rows) * 0.9)
    if label is None or len(columns) < 2:
        return None
    others = (place for place in range(len(columns)) if place != label)
    text = max(others, key=lambda place: sum(map(len, columns[place])))
    return _Layout(_key(table.header[label]) not in _LABELS, text, label)


def _label_column(columns: list[list[str]], labels: dict[str, str], least: float) -> int | None:
    counts = [sum(_key(cell[:40]) in labels for cell in column) for column in columns]
    return counts.index(max(counts)) if max(counts) > least else None


def _table_entries(
    table: Rows, layout: _Layout, content: Sequence[str], path: Path
) -> Iterator[_Entry]:
    rows = table if layout.has_header else _with_header(table)
    named = {
        place: _FIELD_OF_COLUMN.get(_key(name), name)
        for place, name in enumerate(table.header if layout.has_header else [])
        if name and place not in (layout.text, layout.label)
    }
    text_is_last = layout.text >= max([*named, layout.label or 0])
    width, source = len(table.header), enumerate(files.raw_lines(content), 1)
    # Messages are full of commas but seldom hold a tab, so a further tabbed column is just that.
    spill = width if "\t" in content[0][:200] and not layout.has_header else layout.text + 1
    for number, (line, row) in enumerate(rows, 1):
        row += [""] * (width - len(row))
        text = row[layout.text]
        if text_is_last and any(row[spill:]):
            text = _rejoined(row, layout.text, next(each for n, each in source if n == line))
        elif any(row[width:]):
            raise UserError(f"{path}, line {line}: more cells than columns; quote the message")
        if "\n" in text and _SWALLOWED_ROW.search(text):
            raise UserError(f"{path}, line {line}: a quote is not closed")
        label = None if layout.label is None else row[layout.label]
        fields = {name: row[place] for place, name in named.items() if row[place]}
        yield line, Message(fields.pop("id", number), text, _label(label), fields), label


def _rejoined(row: list[str], first: int, line: str) -> str:
    """A message that its unquoted separators spilt into the cells beyond it."""
    pieces = [cell for cell in row[first:] if cell]
    if '"' in line:
        return ",".join(pieces)
    start = 0
    for cell in row[:first]:
        start = line.find(cell, start) + len(cell)
    return line[line.find(pieces[0], start) : line.rfind(pieces[-1]) + len(pieces[-1])]

"""Which of a table's columns hold the message and its label."""

from typing import NamedTuple

from siftstream.records.fields import column, columns, find, key
from siftstream.records.options import Reading
from siftstream.records.tables import Table

TEXT_NAMES = (
    *("text", "message", "body", "sms", "msg", "content", "smses", "messages", "texts"),
    *("messagetext", "messagebody", "smstext", "teks", "v2"),
)
LABEL_NAMES = ("label", "labels", "isspam", "spam", "v1")
# These name a label only above labels: a target may as well be a phone number.
_VAGUE_LABEL_NAMES = ("class", "category", "type", "target")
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


def label_of(written: str) -> str | None:
    return _LABELS.get(key(written))


class Layout(NamedTuple):
    has_header: bool
    text: list[int]
    label: int | None


def layout_of(table: Table, reading: Reading) -> Layout | None:
    """Columns are known by their names or, failing that, by what they hold."""
    header, rows = table.header, table.sample or [table.header]
    cells = [[row[n] for row in rows if n < len(row)] for n in range(len(header))]
    in_words = _label_column(cells, _LABEL_WORDS, len(rows) / 2)
    is_data = in_words is not None and key(header[in_words]) in _LABEL_WORDS
    named = column(header, reading.label, () if is_data else LABEL_NAMES)
    label = header.index(named) if named else in_words
    text = columns(header, reading.text) if reading.text else [find(header, TEXT_NAMES) or ""]
    if reading.text or (all(text) and not is_data):
        vague = find(header, _VAGUE_LABEL_NAMES)
        if label is None and vague and all(map(label_of, cells[header.index(vague)])):
            label = header.index(vague)
        return Layout(True, list(map(header.index, text)), label)
    if label is None:
        label = _label_column(cells, _LABEL_NUMBERS, len(rows) * 0.9)
    if label is None or len(header) < 2:
        return None
    others = (place for place in range(len(header)) if place != label)
    longest = max(others, key=lambda place: sum(map(len, cells[place])))
    return Layout(not label_of(header[label]), [longest], label)


def has_labels(table: Table, reading: Reading) -> bool:
    layout, rows = layout_of(table, reading), table.sample or [table.header]
    if layout is None or (place := layout.label) is None:
        return False
    return 2 * sum(bool(label_of(row[place])) for row in rows if place < len(row)) > len(rows)


def _label_column(cells: list[list[str]], labels: dict[str, str], least: float) -> int | None:
    counts = [sum(key(cell) in labels for cell in each) for each in cells]
    return counts.index(max(counts)) if max(counts) > least else None

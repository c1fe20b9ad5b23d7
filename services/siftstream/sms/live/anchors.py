"""Messages whose verdicts corrections must not spoil. A model holds none of its own."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from siftstream.sms.engine.compiled import Flags

_CORPUS = Path(__file__).parents[1] / "corpus"
_LINES_IN_LONG_CHAT = 4


class Anchors(NamedTuple):
    texts: list[str]
    spam: Flags
    chat: Flags


@cache
def anchors() -> Anchors:
    """The starter's corpus, and its chat again in longer messages, which are the likelier to go."""
    rows = [
        line.split("\t")
        for path in sorted(_CORPUS.glob("*.tsv"))
        for line in path.read_text(encoding="utf-8").rstrip("\n").split("\n")[1:]
    ]
    chat = [text for _, kind, text in rows if kind == "chat"]
    for n in range(len(chat)):
        lines = (chat[(n + 37 * step) % len(chat)] for step in range(_LINES_IN_LONG_CHAT))
        joined = " ".join(lines)
        bare = "".join(c for c in joined.lower() if c.isalpha() or c == " ")
        rows.append(["ham", "chat", bare if n % 2 else joined])
    labels, kinds, texts = zip(*rows, strict=True)
    return Anchors(list(texts), np.array(labels) == "spam", np.array(kinds) == "chat")

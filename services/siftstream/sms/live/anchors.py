"""Messages whose verdicts corrections must not spoil. A model holds none of its own."""

from functools import cache
from pathlib import Path

_CORPUS = Path(__file__).parents[1] / "corpus"


@cache
def anchors() -> tuple[list[str], list[bool]]:
    """The texts of the starter's corpus, and whether each is spam."""
    rows = [
        line.split("\t")
        for path in sorted(_CORPUS.glob("*.tsv"))
        for line in path.read_text(encoding="utf-8").rstrip("\n").split("\n")[1:]
    ]
    return [text for _, _, text in rows], [label == "spam" for label, _, _ in rows]

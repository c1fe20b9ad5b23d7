"""The model-written part of the starter's training messages, which ships with the package."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

CORPUS = Path(__file__).parents[1] / "corpus"


class Written(NamedTuple):
    file: str
    label: str
    kind: str
    text: str


@cache
def written_messages() -> list[Written]:
    return [
        Written(path.stem, *line.split("\t"))
        for path in sorted(CORPUS.glob("*.tsv"))
        for line in path.read_text("utf-8").splitlines()[1:]
    ]

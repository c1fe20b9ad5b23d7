"""A trained filter. It never changes, so threads can share it."""

import copy
import hashlib
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from siftstream.errors import UserError
from siftstream.records import files, frames
from siftstream.sms.engine import storage
from siftstream.sms.engine.calibration import probability
from siftstream.sms.engine.compiled import Floats, Ints, lean_kernel
from siftstream.sms.engine.dictionaries import STARTER
from siftstream.sms.engine.explanation import explain
from siftstream.sms.engine.families import SWITCHES, Family
from siftstream.sms.engine.scoring import PUSH, SQUARES, TOTAL, TRUST, Scan, Tables, damping, scan
from siftstream.verdicts.indicators import Found

_UNFAMILIAR = 0.5


def listed(column: Iterable[str]) -> list[str]:
    """A list passes unchecked, to keep scoring fast."""
    if isinstance(column, str):
        raise TypeError("expected a list of texts, not one text")
    return column if isinstance(column, list) else frames.texts_of(column)


class Model:
    """The GA-Bayes filter of Ojugo and Eboka (IJ-ICT 9(1), 2020).

    >>> model = Model.starter()
    >>> texts = ["See you at 8?", "You WON a £900 prize! To claim call 09061701461"]
    >>> (model.score(texts) >= model.threshold).tolist()
    [False, True]
    """

    def __init__(self, parts: storage.Parts, content: bytes | None = None) -> None:
        self.threshold = parts.threshold
        # What a person called it; `name` is a digest of the file.
        self.title = parts.title
        self.alphabet = parts.alphabet
        self.parts, self._content = parts, content
        self.tables = Tables(
            parts.alphabet, parts.lexicon.lookup, parts.network, parts.weights, parts.context
        )

    def __repr__(self) -> str:
        title = f" {self.title!r}" * bool(self.title)
        return f"<Model {self.name}{title}, spam from {self.threshold:g}>"

    @classmethod
    def starter(cls) -> Self:
        return cls.load(STARTER)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        content = files.read_bytes(Path(path), storage.MAX_FILE_BYTES)
        try:
            return cls.from_bytes(content)
        except UserError as error:
            raise UserError(f"{path}: {error}") from error

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        return cls(storage.unpack(content), content)

    def with_threshold(self, threshold: float) -> Self:
        """The same model with another threshold for now; its name and file do not change."""
        if not 0 <= threshold <= 1:
            raise UserError("the threshold must be between 0 and 1")
        changed = copy.copy(self)
        changed.threshold = threshold
        return changed

    def save(self, path: Path | str) -> None:
        files.write_file(Path(path), self.to_bytes())

    def to_bytes(self) -> bytes:
        if self._content is None:
            self._content = storage.pack(self.parts)
        return self._content

    @cached_property
    def name(self) -> str:
        return hashlib.sha256(self.to_bytes()).hexdigest()[:12]

    @property
    def emphasis(self) -> dict[str, float]:
        """What the genetic algorithm made of each family of features; 0 leaves it out."""
        return {family.name.lower(): self.parts.emphasis[family] for family in Family}

    @property
    def switches(self) -> dict[str, bool]:
        """The merging rule."""
        emphasis = self.parts.emphasis
        return {name: any(emphasis[f] for f in families) for name, families in SWITCHES.items()}

    def score(self, texts: Iterable[str]) -> Floats:
        """The probability that each text of a list, or of a pandas or polars column, is spam."""
        return probability(self.margins(texts))

    def margins(self, texts: Iterable[str], contacts: Found | None = None) -> Floats:
        """The log-odds that each text is spam. `contacts` spare a second `find` in these texts."""
        return self.log_odds(scan(listed(texts), self.tables, contacts=contacts))

    def explain(self, text: str) -> dict[str, Any]:
        """The result of each step, and evidence whose weights add up to the log-odds."""
        found = scan([text], self.tables)
        margins = self.log_odds(found)
        score = float(probability(margins)[0])
        return {
            "verdict": "spam" if score >= self.threshold else "ham",
            "score": score,
            "log_odds": float(margins[0]),
            "threshold": self.threshold,
            "unfamiliar": bool(found.findings.unfamiliar[0] >= _UNFAMILIAR),
            "model": self.name,
            "title": self.title,
            "switches": self.switches,
            "emphasis": self.emphasis,
            **explain(found, self.parts, float(self.units(found)[0])),
        }

    def units(self, found: Scan) -> Floats:
        """What one step of weight is worth in each text."""
        return self._weigh(found)[0]

    def log_odds(self, found: Scan) -> Floats:
        return self._weigh(found)[1]

    def _weigh(self, found: Scan) -> tuple[Floats, Floats]:
        parts = self.parts
        lengths = damping(found.sums[:, SQUARES] * parts.square_unit)
        units, log_odds = np.empty_like(lengths), np.empty_like(lengths)
        _combine(found.sums, found.shares, lengths, parts.weight_unit, parts.bias, units, log_odds)
        return units, log_odds


@lean_kernel
def _combine(
    sums: Ints,
    shares: Floats,
    lengths: Floats,
    unit: float,
    bias: float,
    units: Floats,
    log_odds: Floats,
) -> None:
    """One call costs a small batch less than five operations on arrays."""
    for text in range(len(lengths)):
        units[text] = unit / lengths[text] * shares[text, TRUST]
        log_odds[text] = bias + sums[text, TOTAL] * units[text] + shares[text, PUSH]

"""A trained filter. It never changes, so threads can share it."""

import copy
import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from siftstream.errors import UserError
from siftstream.records import files
from siftstream.sms.engine import storage
from siftstream.sms.engine.calibration import probability
from siftstream.sms.engine.compiled import Floats
from siftstream.sms.engine.dictionaries import STARTER
from siftstream.sms.engine.explanation import explain
from siftstream.sms.engine.families import SWITCHES, Family
from siftstream.sms.engine.scoring import PUSH, SQUARES, TOTAL, TRUST, Scan, Tables, damping, scan


class Model:
    """The GA-Bayes filter of Ojugo and Eboka (IJ-ICT 9(1), 2020).

    >>> model = Model.starter()
    >>> texts = ["See you at 8?", "You WON a £900 prize! To claim call 09061701461"]
    >>> (model.score(texts) >= model.threshold).tolist()
    [False, True]
    """

    def __init__(self, parts: storage.Parts, content: bytes | None = None) -> None:
        self.threshold = parts.threshold
        self.alphabet = parts.alphabet
        self._parts, self._content = parts, content
        self._tables = Tables(
            parts.alphabet, parts.lexicon.lookup, parts.network, parts.weights, parts.context
        )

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
            self._content = storage.pack(self._parts)
        return self._content

    @cached_property
    def name(self) -> str:
        return hashlib.sha256(self.to_bytes()).hexdigest()[:12]

    @property
    def emphasis(self) -> dict[str, float]:
        """What the genetic algorithm made of each family of features; 0 leaves it out."""
        return {family.name.lower(): self._parts.emphasis[family] for family in Family}

    @property
    def switches(self) -> dict[str, bool]:
        """The merging rule."""
        emphasis = self._parts.emphasis
        return {name: any(emphasis[f] for f in families) for name, families in SWITCHES.items()}

    def score(self, texts: Sequence[str]) -> Floats:
        """The probability that each text is spam."""
        return probability(self.margins(texts))

    def margins(self, texts: Sequence[str]) -> Floats:
        """The log-odds that each text is spam."""
        return self._log_odds(scan(texts, self._tables))

    def explain(self, text: str) -> dict[str, Any]:
        """The result of each step, and evidence whose weights add up to the log-odds."""
        found = scan([text], self._tables)
        margins = self._log_odds(found)
        score = float(probability(margins)[0])
        return {
            "verdict": "spam" if score >= self.threshold else "ham",
            "score": score,
            "log_odds": float(margins[0]),
            "threshold": self.threshold,
            "model": self.name,
            "switches": self.switches,
            "emphasis": self.emphasis,
            **explain(found, self._parts, float(self._units(found)[0])),
        }

    def _units(self, found: Scan) -> Floats:
        """What one step of weight is worth in each text."""
        length = damping(found.sums[:, SQUARES] * self._parts.square_unit)
        return self._parts.weight_unit / length * found.shares[:, TRUST]

    def _log_odds(self, found: Scan) -> Floats:
        return self._parts.bias + found.sums[:, TOTAL] * self._units(found) + found.shares[:, PUSH]

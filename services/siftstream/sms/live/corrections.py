"""What a set of corrections makes of a model's log-odds."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from siftstream.sms.engine.compiled import Cells, Flags, Floats, Ints, code_points, lean_kernel
from siftstream.sms.engine.model import Model
from siftstream.sms.live import duplicates, learning, outcomes
from siftstream.sms.live.anchors import anchors
from siftstream.sms.live.contacts import contacts_of
from siftstream.sms.live.duplicates import HAM, NONE, SPAM, Duplicates
from siftstream.sms.live.grams import Shorts, folding, grams_of, read, scratch_buffers

_LEARNED_FROM = 5000


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).digest()


def correction_id(text: str) -> str:
    """Texts that differ only in case and spacing have one correction."""
    return _digest(" ".join(text.casefold().split())).hex()


def _contacts_hash(text: str) -> int:
    contacts = contacts_of(text)
    return int.from_bytes(_digest(contacts)[:7]) if contacts else 0


@dataclass(frozen=True)
class Correction:
    text: str
    spam: bool
    time: float = 0.0

    @cached_property
    def id(self) -> str:
        return correction_id(self.text)

    @cached_property
    def contacts(self) -> int:
        return _contacts_hash(self.text)


class Learner:
    """All that corrections need of one model, worked out once."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.folds = folding(model.alphabet)
        self.boundary = outcomes.boundary(model.threshold)

    def examples(self, texts: Sequence[str], spam: Flags) -> learning.Examples:
        margins = self.model.margins(texts) - self.boundary
        return learning.Examples(grams_of(texts, self.folds), spam, margins)

    @cached_property
    def anchors(self) -> learning.Examples:
        return self.examples(anchors().texts, anchors().spam)


class Corrections:
    """Built whole from the corrections, oldest first, and never changed; threads can share it."""

    def __init__(self, learner: Learner, corrections: Sequence[Correction]) -> None:
        self._learner = learner
        self._spam = np.array([correction.spam for correction in corrections])
        self._places = {correction.id: place for place, correction in enumerate(corrections)}
        self._duplicates = Duplicates(
            grams_of([correction.text for correction in corrections], learner.folds),
            self._spam,
            np.array([correction.contacts for correction in corrections], np.int64),
        )
        # Sorted, so that the fit does not depend on the order in which they came.
        taught = sorted(corrections[-_LEARNED_FROM:], key=lambda correction: correction.id)
        examples = learner.examples([c.text for c in taught], np.array([c.spam for c in taught]))
        self._weights = learning.learn(examples, learner.anchors, anchors().chat)

    def apply(self, texts: Sequence[str], margins: Floats) -> tuple[Floats, NDArray[np.uint8]]:
        """What to add to each text's log-odds, and `HAM` or `SPAM` where a correction decides."""
        folds, table = self._learner.folds, self._duplicates.by_text
        shifts, resembled = np.empty(len(texts)), np.empty(len(texts), np.uint8)
        _survey(
            *code_points(texts), folds, self._weights, table, scratch_buffers(), shifts, resembled
        )
        decided = np.zeros(len(texts), np.uint8)
        # Reading contacts is slow, so it is left out where they could not change the verdict.
        boundary = self._learner.boundary
        plain, shifted = (np.where(m >= boundary, SPAM, HAM) for m in (margins, margins + shifts))
        unsettled = np.flatnonzero((resembled > 0) & ((resembled != plain) | (plain != shifted)))
        if len(unsettled) == 0:
            return shifts, decided
        their_texts = [texts[place] for place in unsettled.tolist()]
        contacts = np.array([_contacts_hash(text) for text in their_texts], np.int64)
        found = self._duplicates.newest(grams_of(their_texts, folds), contacts)
        # A text keeps its own correction, whatever newer near duplicates say.
        disputed = (resembled[unsettled] == HAM | SPAM) | (found == NONE)
        for place in np.flatnonzero(disputed).tolist():
            found[place] = self._places.get(correction_id(their_texts[place]), found[place])
        matched = found != NONE
        decided[unsettled[matched]] = np.where(self._spam[found[matched]], SPAM, HAM)
        # What only looks like a corrected text may be its clone or its original, so it is not
        # moved towards that text's label.
        alike = unsettled[~matched]
        lowest = np.where(resembled[alike] & HAM, 0, -np.inf)
        highest = np.where(resembled[alike] & SPAM, 0, np.inf)
        shifts[alike] = np.clip(shifts[alike], lowest, highest)
        return shifts, decided


@lean_kernel
def _survey(
    codes: Cells,
    bounds: Ints,
    folds: Cells,
    weights: learning.Weights,
    table: duplicates.Table,
    scratch: tuple[Shorts, Cells, Shorts],
    shifts: Floats,
    resembled: NDArray[np.uint8],
) -> None:
    letters, slots, sketch = scratch
    for text in range(len(shifts)):
        _, written = read(codes[bounds[text] : bounds[text + 1]], folds, letters, slots, sketch)
        shifts[text] = learning.shift(slots[:written], weights)
        resembled[text] = duplicates.resembled(sketch, table)

"""What a set of corrections makes of a model's log-odds."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from siftstream.sms.engine.compiled import Cells, Flags, Floats, Ints, code_points, lean_kernel
from siftstream.sms.engine.model import Model
from siftstream.sms.live import duplicates, learning, outcomes
from siftstream.sms.live.anchors import anchors
from siftstream.sms.live.contacts import contact_digests, has_code, names_in
from siftstream.sms.live.duplicates import NONE, Duplicates
from siftstream.sms.live.grams import (
    Grams,
    Scratch,
    folding,
    grams_of,
    own,
    read,
    scratch_buffers,
)
from siftstream.sms.live.learning import Examples, LocalModel

LEARNED_FROM = 5000
# With all of its share gone, the pull of a correction's neighbours would overshoot.
_TWIN_DISCOUNT = 0.65
_MOST_SENDERS = 100


def correction_id(text: str) -> str:
    """Texts that differ only in case and spacing have one correction."""
    plain = " ".join(text.casefold().split()).encode(errors="surrogatepass")
    return hashlib.blake2b(plain, digest_size=12).hexdigest()


@dataclass(frozen=True)
class Correction:
    text: str
    spam: bool
    time: float = 0.0
    # The `history.sender_keys` of those who sent it. If it is spam, their trust has ended.
    senders: tuple[int, ...] = ()
    # The id that routes show. From `id`, a masked code could be found by trying them all.
    handle: str = ""

    def after(self, earlier: "Correction | None") -> "Correction":
        """As it replaces an earlier correction of its text, whose handle and senders stay."""
        senders = dict.fromkeys([*self.senders, *(earlier.senders if earlier else ())])
        handle = earlier.handle if earlier else self.handle
        return replace(self, senders=tuple(senders)[:_MOST_SENDERS], handle=handle)

    @cached_property
    def id(self) -> str:
        return correction_id(self.text)

    @cached_property
    def names(self) -> str:
        """In a code's notice, any word may be the one that says whose it is."""
        return self.text if self.has_code else names_in(self.text)

    @cached_property
    def has_code(self) -> bool:
        return has_code(self.text)


class Learner:
    """All that corrections need of one model, worked out once."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.folds = folding(model.alphabet)
        self.boundary = outcomes.boundary(model.threshold)

    def examples(self, texts: Sequence[str], spam: Sequence[bool] | Flags) -> Examples:
        margins = self.model.margins(texts) - self.boundary
        return Examples(grams_of(texts, self.folds), np.array(spam, np.bool_), margins)

    @cached_property
    def anchors(self) -> tuple[Examples, Flags]:
        texts, spam, firm = anchors()
        return self.examples(texts, spam), np.array(firm)


class Effects(NamedTuple):
    """By text."""

    # What to add to its log-odds.
    shifts: Floats
    # The place of the correction that decides it, or `NONE`.
    deciding: Ints


class Corrections:
    """Built whole from the corrections, oldest first, and never changed; threads can share it."""

    def __init__(self, learner: Learner, corrections: Sequence[Correction]) -> None:
        self.learner, self.items = learner, corrections
        self.spam = np.array([correction.spam for correction in corrections], np.bool_)
        self._places = {correction.id: place for place, correction in enumerate(corrections)}
        texts = [correction.text for correction in corrections]
        contacts = contact_digests(texts)
        # With no link or number to tie it down, a report must not block other firms' messages.
        loose = (self.spam & (contacts == 0)).tolist()
        names = [
            c.names if is_loose else "" for c, is_loose in zip(corrections, loose, strict=True)
        ]
        self._may_be_clone = (contacts != 0) | np.array(
            [c.spam and c.has_code for c in corrections], np.bool_
        )
        self._grams = grams_of(texts, learner.folds)
        self._duplicates = Duplicates(
            self._grams, self.spam, contacts, grams_of(names, learner.folds)
        )
        # In the order of their ids, so that the fit does not depend on that in which they came.
        taught = sorted(range(len(texts))[-LEARNED_FROM:], key=lambda n: corrections[n].id)
        examples = learner.examples([texts[n] for n in taught], self.spam[taught])
        local, shares = learning.learn(examples, *learner.anchors), np.zeros(len(texts))
        shares[taught] = local.shares
        self.local = local._replace(shares=shares)

    def apply(self, texts: Sequence[str], margins: Floats, history: Floats) -> Effects:
        """`margins` are the model's log-odds less the threshold's, and `history` adds to them."""
        folds, table = self.learner.folds, self._duplicates.by_text
        shifts, alike = np.empty(len(texts)), np.empty((len(texts), 2), np.int64)
        tables = folds, tuple(self.local), tuple(table), scratch_buffers()
        _survey(*code_points(texts), margins, tables, shifts, alike)
        deciding = np.full(len(texts), NONE)
        # Matching is slow, so it is left out where it could not change the verdict.
        plain, shifted = margins + history >= 0, margins + history + shifts >= 0
        like_ham, like_spam = (alike != NONE).T
        unsettled = np.flatnonzero(like_ham & (plain | shifted) | like_spam & ~(plain & shifted))
        if len(unsettled):
            their_texts = [texts[place] for place in unsettled.tolist()]
            theirs = margins[unsettled], history[unsettled], alike[unsettled]
            shifts[unsettled], deciding[unsettled] = self._match(their_texts, *theirs)
        return Effects(shifts, deciding)

    def _match(
        self, texts: Sequence[str], margins: Floats, history: Floats, alike: Ints
    ) -> Effects:
        grams, contacts = grams_of(texts, self.learner.folds), contact_digests(texts)
        found, disputed = self._duplicates.newest(grams, contacts), (alike != NONE).all(axis=1)
        # A text keeps its own correction, whatever newer near duplicates say.
        for place in np.flatnonzero(disputed | (found == NONE)).tolist():
            found[place] = self._places.get(correction_id(texts[place]), found[place])
        shifts, blank = np.empty(len(texts)), np.zeros_like(self.local.weights)
        twins = np.where(found[:, None] == NONE, alike, NONE)
        _discount(grams, margins, twins, self._grams, self.local, blank, shifts)
        # However many were reported, what has all the marks of their original is not moved up.
        reports = twins[:, 1]
        is_original = (history < 0) | (contacts == 0) & self._may_be_clone[reports]
        return Effects(
            np.where((reports != NONE) & is_original, np.minimum(shifts, 0), shifts), found
        )


@lean_kernel
def _survey(
    codes: Cells, bounds: Ints, margins: Floats, tables: Any, shifts: Floats, alike: Ints
) -> None:
    """Numba takes plain tuples much faster than named ones."""
    folds: Ints = tables[0]
    local, table = LocalModel(*tables[1]), duplicates.Table(*tables[2])
    scratch: Scratch = tables[3]
    _, slots, telling, sketch = scratch
    for text in range(len(shifts)):
        _, written, told = read(codes[bounds[text] : bounds[text + 1]], folds, scratch)
        opinion = learning.opinion(slots[:written], local.weights)
        shifts[text] = learning.move(
            opinion, margins[text], telling[:told], local.marks, local.trust
        )
        alike[text, 0], alike[text, 1] = duplicates.resembled(sketch, table)


@lean_kernel
def _discount(
    grams: Grams,
    margins: Floats,
    twins: Ints,
    corrected: Grams,
    local: LocalModel,
    blank: learning.Weights,
    shifts: Floats,
) -> None:
    """What only looks like a corrected text may be its clone, its original or another firm's.

    So it is moved much as if that correction had not been made.
    """
    for text in range(len(shifts)):
        _, slots, telling = own(grams, text)
        opinion = learning.opinion(slots, local.weights)
        for twin in twins[text]:
            if twin != NONE and duplicates.are_twins(
                grams.sketches[text], corrected.sketches[twin]
            ):
                others = own(corrected, twin)[1]
                likeness = learning.likeness(slots, others, local.scales, blank)
                opinion -= _TWIN_DISCOUNT * local.shares[twin] * likeness
        shifts[text] = learning.move(opinion, margins[text], telling, local.marks, local.trust)

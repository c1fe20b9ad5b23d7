"""What the model, history and corrections make of messages, before any policy."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from siftstream.sms.engine.compiled import Flags, Floats, Ints
from siftstream.sms.engine.model import Model
from siftstream.sms.live import history
from siftstream.sms.live.corrections import Correction, Corrections, Learner
from siftstream.sms.live.digests import exact_digests, read_names
from siftstream.sms.live.duplicates import HAM, NONE, SPAM
from siftstream.sms.live.memory import Memory
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.outcomes import boundary


class Scores(NamedTuple):
    """Each field is an array with a value for each message, so that batches can be joined."""

    # The model's log-odds, and what history and corrections add to them.
    margins: Floats
    history: Floats
    shifts: Floats
    # `HAM` or `SPAM` where a correction decides, and 0 elsewhere.
    decided: NDArray[np.uint8]
    # That correction's place among the scorer's, or `NONE`.
    deciding: Ints
    standings: NDArray[np.uint8]
    # Whether the score would be spam without history, which must not feed on itself.
    spam_alone: Flags
    # Digests, and whether the sender's is a phone number.
    customers: Ints
    senders: Ints
    numeric: Flags

    @property
    def log_odds(self) -> Floats:
        return self.margins + self.history + self.shifts


@dataclass(frozen=True)
class Scorer:
    """A batch is scored by one model and one set of corrections. Only the memory changes."""

    model: Model
    corrections: Corrections | None = None
    memory: Memory | None = None
    # The `history.sender_keys` of senders whose trust a spam report has ended, in order.
    reported: Ints = field(default_factory=lambda: np.empty(0, np.int64))

    def taught(self, learner: Learner, corrections: Sequence[Correction]) -> "Scorer":
        """With the learner's model and these corrections, oldest first, in place of its own."""
        senders = [key for each in corrections if each.spam for key in each.senders]
        return replace(
            self,
            model=learner.model,
            corrections=Corrections(learner, corrections) if corrections else None,
            reported=np.unique(np.array(senders, np.int64)),
        )

    def score(self, messages: Messages, boundaries: Floats | None = None) -> Scores:
        """`boundaries` are the log-odds from which each is spam, if customers have their own."""
        found, count = messages.found, len(messages)
        margins = self.model.margins(messages.texts, found)
        beyond = margins - (boundary(self.model.threshold) if boundaries is None else boundaries)
        customers, senders = exact_digests(messages.customers), read_names(messages.senders)
        standings = np.zeros(count, np.uint8)
        if self.memory is not None and senders.digests.any():
            names = customers, senders.digests
            standings = history.standings(self.memory, self.reported, *names, messages.times, found)
        added = history.LOG_ODDS[standings, senders.dialled.view(np.uint8)]
        shifts, deciding = np.zeros(count), np.full(count, NONE)
        decided = np.zeros(count, np.uint8)
        if self.corrections:
            shifts, deciding = self.corrections.apply(messages.texts, beyond, added)
            ruled = deciding != NONE
            decided[ruled] = np.where(self.corrections.spam[deciding[ruled]], SPAM, HAM)
        alone, numeric = beyond + shifts >= 0, senders.numbers > 0
        return Scores(
            margins,
            added,
            shifts,
            decided,
            deciding,
            standings,
            alone,
            customers,
            senders.digests,
            numeric,
        )

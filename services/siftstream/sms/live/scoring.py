"""What the model, history and corrections make of messages, before any policy."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from siftstream.sms.engine.compiled import Floats
from siftstream.sms.engine.model import Model
from siftstream.sms.live.corrections import Corrections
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

    @property
    def log_odds(self) -> Floats:
        return self.margins + self.history + self.shifts


@dataclass(frozen=True)
class Scorer:
    """It never changes, so a batch is scored by one model and one set of corrections."""

    model: Model
    corrections: Corrections | None = None

    def score(self, messages: Messages, boundaries: Floats | None = None) -> Scores:
        """`boundaries` are the log-odds from which each is spam, if customers have their own."""
        margins, nothing = self.model.margins(messages.texts), np.zeros(len(messages))
        if not self.corrections:
            return Scores(margins, nothing, nothing, np.zeros(len(messages), np.uint8))
        leeway = 0 if boundaries is None else boundaries - boundary(self.model.threshold)
        return Scores(margins, nothing, *self.corrections.apply(messages.texts, margins - leeway))

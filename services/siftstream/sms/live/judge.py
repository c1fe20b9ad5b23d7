"""A verdict comes from the policy, or else a correction, or else the score."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from siftstream.sms.engine.calibration import probability
from siftstream.sms.engine.compiled import Flags
from siftstream.sms.engine.model import Model
from siftstream.sms.live.duplicates import SPAM
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.outcomes import SCORE_STEPS, Outcome, Reason, label_of
from siftstream.sms.live.scoring import Scorer, Scores
from siftstream.sms.live.senders import SenderLists


class Judgement(NamedTuple):
    """A batch's verdicts, by columns."""

    model: str
    scores: Scores
    # What the filter takes each message for. In shadow mode it is delivered all the same.
    spam: Flags
    shadow: Flags
    # The score that users see, in `SCORE_STEPS`.
    steps: NDArray[np.intp]
    reasons: NDArray[np.uint8]
    # The id of the policy entry that decided, or None.
    entries: NDArray[Any]

    @property
    def blocked(self) -> Flags:
        return self.spam & ~self.shadow

    def outcome(self, place: int) -> Outcome:
        spam, shadow, reason = self.spam[place], self.shadow[place], Reason(self.reasons[place])
        return Outcome(
            label_of(spam and not shadow),
            int(self.steps[place]) / SCORE_STEPS,
            reason.name.lower() if reason else None,
            self.entries[place],
            label_of(spam) if shadow else None,
        )

    @classmethod
    def joined(cls, parts: Sequence["Judgement"]) -> "Judgement":
        """All must be of one model."""
        models, scores, *columns = zip(*parts, strict=True)
        joined_scores = Scores(*map(np.concatenate, zip(*scores, strict=True)))
        return cls(models[0], joined_scores, *map(np.concatenate, columns))


@dataclass(frozen=True)
class Judge:
    """The whole filter, with no Kafka: `Judge(Scorer(model)).judge(messages)`."""

    scorer: Scorer
    policy: SenderLists = field(default_factory=lambda: SenderLists([]))

    @property
    def model(self) -> Model:
        return self.scorer.model

    def judge(self, messages: Messages) -> Judgement:
        scores = self.scorer.score(messages)
        steps = np.rint(probability(scores.log_odds) * SCORE_STEPS).astype(np.intp)
        steps[messages.binary] = 0
        corrected = (scores.decided > 0) & ~messages.binary
        scored_spam = (steps / SCORE_STEPS >= self.model.threshold) & ~messages.binary
        spam = np.where(corrected, scores.decided == SPAM, scored_spam)
        reasons = corrected * np.uint8(Reason.CORRECTION)
        for place, blocked in self.policy.listed(messages.senders):
            spam[place] = blocked
            reasons[place] = Reason.BLOCK_LIST if blocked else Reason.ALLOW_LIST
        steps = np.where(reasons, spam * SCORE_STEPS, steps)
        shadow, entries = np.zeros(len(messages), np.bool_), np.full(len(messages), None)
        return Judgement(self.model.name, scores, spam, shadow, steps, reasons, entries)

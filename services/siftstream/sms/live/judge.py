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
from siftstream.sms.live.policy.customers import Customers
from siftstream.sms.live.policy.index import Policy
from siftstream.sms.live.policy.rates import Rates
from siftstream.sms.live.scoring import Scorer, Scores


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
    policy: Policy = field(default_factory=Policy)
    customers: Customers = field(default_factory=Customers)
    rates: Rates = field(default_factory=Rates)

    @property
    def model(self) -> Model:
        return self.scorer.model

    def judge(
        self, messages: Messages, counting: bool = True, for_policy: Messages | None = None
    ) -> Judgement:
        """Without `counting` it is a trial, which uses up no entry's rate.

        `for_policy` are the same messages as the policy is to see them.
        """
        boundaries, shadow = self.customers.look_up(messages.customers, self.model.threshold)
        scores, has_text = self.scorer.score(messages, boundaries), ~messages.binary
        log_odds, corrected = scores.log_odds, (scores.decided > 0) & has_text
        spam = np.where(corrected, scores.decided == SPAM, log_odds >= boundaries) & has_text
        reasons, entries = corrected * np.uint8(Reason.CORRECTION), np.full(len(messages), None)
        for entry, places in self.policy.decide(for_policy or messages, self.rates, counting):
            chosen, blocks = places[0] if len(places) == 1 else places, entry.action == "block"
            spam[chosen], entries[chosen] = blocks, entry.id
            reasons[chosen] = Reason.BLOCK_LIST if blocks else Reason.ALLOW_LIST
        steps = np.rint(probability(log_odds) * SCORE_STEPS).astype(np.intp) * has_text
        steps = np.where(reasons, spam * SCORE_STEPS, steps)
        return Judgement(self.model.name, scores, spam, shadow, steps, reasons, entries)

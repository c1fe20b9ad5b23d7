"""From labelled messages to a model."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, get_args

import numpy as np
from siftstream.sms.engine.alphabet import build_alphabet
from siftstream.sms.engine.calibration import calibrate, log_loss
from siftstream.sms.engine.compiled import Flags, Floats, Ints
from siftstream.sms.engine.dictionaries import build_lexicon
from siftstream.sms.engine.examples import FOLDS, Examples, prepare
from siftstream.sms.engine.families import FAMILIES, SWITCHES, Family
from siftstream.sms.engine.network import empty_network
from siftstream.sms.engine.scoring import Tables, blank_weights
from siftstream.sms.engine.storage import Parts, quantise
from siftstream.sms.engine.weighting import Statistics, count

from siftstream.errors import UserError
from siftstream.sms.engine import genetic
from siftstream.sms.engine.model import Model

Method = Literal["ga-bayes", "ga", "bayes"]
DEFAULT_THRESHOLD = 0.5
MAX_CHARACTERS = 200_000_000
_MAX_FITNESS_EXAMPLES = 12_000
_FITNESS_PASSES = 4
_FINAL_PASSES = 14
# In nats: what a gene must gain to leave the usual level. Smaller gains are mostly chance.
_DEPARTURE_COST = 1.0


def train(
    texts: Sequence[str],
    labels: Sequence[str],
    *,
    seed: int = 0,
    method: Method = "ga-bayes",
    switches: Mapping[str, bool] | None = None,
    slang: Mapping[str, str] | None = None,
    weights: Sequence[float] | None = None,
    threshold: float = DEFAULT_THRESHOLD,
    report: Callable[[float], None] = lambda _: None,
) -> Model:
    """Train on texts labelled "ham" or "spam"; `report` gets the share done.

    `switches` fixes parts of the merging rule; the genetic algorithm decides the rest.

    >>> texts = ["see you at lunch", "running late, sorry", "WIN cash now", "claim your prize"]
    >>> model = train(texts, ["ham", "ham", "spam", "spam"])
    >>> (model.score(["lunch later?", "win a cash prize"]) >= model.threshold).tolist()
    [False, True]
    """
    spam = spam_flags(texts, labels)
    least, most = _allowed_levels(method, switches or {})
    importance = np.ones(len(texts)) if weights is None else np.array(weights, float)
    if importance.shape != spam.shape or not (np.isfinite(importance) & (importance > 0)).all():
        raise UserError("weights must be positive numbers, one for each text")
    if not 0 <= threshold <= 1:
        raise UserError("the threshold must be between 0 and 1")
    random = np.random.default_rng(seed)
    alphabet, lexicon = build_alphabet(), build_lexicon(tuple((slang or {}).items()))
    tables = Tables(alphabet, lexicon.lookup, empty_network(), blank_weights())
    examples = prepare(texts, spam, importance, tables, random)
    report(0.1)

    everything = random.permutation(len(examples.spam))
    validation = _Validation(examples, everything, method)
    report(0.2)
    sample = everything[:_MAX_FITNESS_EXAMPLES]

    def loss(emphasis: Floats) -> float:
        departures = np.count_nonzero(emphasis != genetic.EMPHASIS[genetic.USUAL_LEVEL])
        return validation.run(emphasis, sample, _FITNESS_PASSES)[0] + _DEPARTURE_COST * departures

    emphasis = genetic.evolve(loss, least, most, random, lambda share: report(0.2 + 0.7 * share))
    _, slope, offset = validation.run(emphasis, everything, _FINAL_PASSES)
    statistics = count(examples, everything, bayesian=method != "ga")
    fit = validation.fit(statistics, emphasis, everything, everything[:0], _FINAL_PASSES)
    table, weight_unit, square_unit = quantise(fit.weights * slope, fit.squares)
    report(1)
    return Model(
        Parts(
            alphabet=alphabet,
            lexicon=lexicon,
            network=statistics.network,
            weights=table,
            weight_unit=weight_unit,
            square_unit=square_unit,
            bias=fit.bias * slope + offset,
            threshold=float(threshold),
            emphasis=emphasis.tolist(),
        )
    )


def spam_flags(texts: Sequence[str], labels: Sequence[str]) -> Flags:
    if len(texts) != len(labels):
        raise UserError(f"there are {len(texts)} texts but {len(labels)} labels")
    if unknown := set(labels) - {"ham", "spam"}:
        raise UserError(f"a label must be 'ham' or 'spam', not {unknown.pop()!r}")
    if missing := {"ham", "spam"} - set(labels):
        raise UserError(f"training needs both ham and spam, and there is no {min(missing)}")
    if sum(map(len, texts)) > MAX_CHARACTERS:
        raise UserError(f"training takes at most {MAX_CHARACTERS:,} characters; use a sample")
    return np.array([label == "spam" for label in labels])


def _allowed_levels(method: Method, switches: Mapping[str, bool]) -> tuple[Ints, Ints]:
    if method not in get_args(Method):
        raise UserError(f"unknown method {method!r}; choose from {', '.join(get_args(Method))}")
    least, most = np.zeros(FAMILIES, np.int64), np.full(FAMILIES, len(genetic.EMPHASIS) - 1)
    if method == "ga":
        most[Family.NETWORK] = 0
    if method == "bayes":
        most[:] = 0
        least[Family.WORDS] = most[Family.WORDS] = genetic.USUAL_LEVEL
    for name, is_on in switches.items():
        if name not in SWITCHES:
            raise UserError(f"there is no switch {name!r}; choose from {', '.join(SWITCHES)}")
        families = SWITCHES[name]
        least[families] = is_on
        most[families] = np.maximum(most[families], 1) * is_on
    return least, most


class _Validation:
    """Cross-validation inside the training messages."""

    def __init__(self, examples: Examples, everything: Ints, method: Method) -> None:
        self.examples = examples
        self.fit = Statistics.plain_fit if method == "bayes" else Statistics.fit
        self.statistics = [
            count(examples, everything[examples.folds[everything] != fold], method != "ga")
            for fold in range(FOLDS)
        ]

    def run(self, emphasis: Floats, chosen: Ints, passes: int) -> tuple[float, float, float]:
        """The held-out log loss after calibration, and the slope and offset of that calibration."""
        examples, margins, asked = self.examples, [], []
        for fold, statistics in enumerate(self.statistics):
            held_out = examples.folds[chosen] == fold
            asked.append(chosen[held_out & (chosen < examples.real)])
            fit = self.fit(statistics, emphasis, chosen[~held_out], asked[-1], passes)
            margins.append(fit.margins)
        found, rows = np.concatenate(margins), np.concatenate(asked)
        spam, weights = examples.spam[rows], examples.weights[rows]
        slope, offset = calibrate(found, spam, weights)
        return log_loss(found * slope + offset, spam, weights), slope, offset

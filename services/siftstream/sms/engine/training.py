"""From labelled messages to a model."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, get_args

import numpy as np

from siftstream.errors import UserError
from siftstream.sms.engine import genetic
from siftstream.sms.engine.alphabet import shipped_alphabet
from siftstream.sms.engine.calibration import calibrate, fit_context, log_loss
from siftstream.sms.engine.compiled import Flags, Floats, Ints
from siftstream.sms.engine.context import no_context
from siftstream.sms.engine.dictionaries import build_lexicon, starter_lexicon
from siftstream.sms.engine.examples import Examples, held_out_findings, prepare
from siftstream.sms.engine.families import FAMILIES, SWITCHES, Family
from siftstream.sms.engine.lexicon import Lexicon
from siftstream.sms.engine.limits import MAX_TRAINING_CHARACTERS, MAX_TRAINING_TEXTS
from siftstream.sms.engine.lists import listed_context
from siftstream.sms.engine.model import Model, listed
from siftstream.sms.engine.network import empty_network
from siftstream.sms.engine.retraining import retrain
from siftstream.sms.engine.scoring import Tables, blank_weights, with_words
from siftstream.sms.engine.storage import MAX_TITLE_CHARACTERS, Parts, is_title, quantise
from siftstream.sms.engine.weighting import Statistics, count

Method = Literal["ga-bayes", "ga-off", "ga", "bayes"]
# Blocking a genuine message costs more than passing spam.
DEFAULT_THRESHOLD = 0.6
_MAX_FITNESS_EXAMPLES = 12_000
_FITNESS_PASSES = 4
_SAFE_MARGIN = 1.0
_FINAL_PASSES = 14
# In nats: what a gene must gain to leave the usual level. Smaller gains are mostly chance.
_DEPARTURE_COST = 1.0


def train(
    texts: Iterable[str],
    labels: Iterable[str],
    *,
    base: Model | None = None,
    title: str = "",
    seed: int = 0,
    method: Method = "ga-bayes",
    switches: Mapping[str, bool] | None = None,
    slang: Mapping[str, str] | None = None,
    weights: Sequence[float] | None = None,
    sources: Sequence[str] | None = None,
    threshold: float | None = None,
    report: Callable[[float], None] = lambda _: None,
) -> Model:
    """Train on texts labelled "ham" or "spam"; `report` gets the share done.

    With a `base`, such as the starter, the new model keeps what that one knows.
    `switches` fixes parts of the merging rule; the genetic algorithm decides the rest.
    `sources` says where each text is from, for a model that must work elsewhere too: it is then
    calibrated on sources held out whole.

    >>> texts = ["see you at lunch", "running late, sorry", "WIN cash now", "claim your prize"]
    >>> model = train(texts, ["ham", "ham", "spam", "spam"])
    >>> (model.score(["lunch later?", "win a cash prize"]) >= model.threshold).tolist()
    [False, True]
    """
    texts = listed(texts)
    spam = spam_flags(texts, list(labels), needs_both=base is None)
    levels = _allowed_levels(method, switches or {})
    importance = np.ones(len(texts)) if weights is None else np.array(weights, float)
    if importance.shape != spam.shape or not (np.isfinite(importance) & (importance > 0)).all():
        raise UserError("weights must be positive numbers, one for each text")
    if sources is not None and (len(sources) != len(texts) or len(set(sources)) < 2):
        raise UserError("sources must name one for each text, and at least two in all")
    if threshold is None:
        threshold = base.threshold if base else DEFAULT_THRESHOLD
    if not 0 <= threshold <= 1:
        raise UserError("the threshold must be between 0 and 1")
    if not is_title(title):
        raise UserError(f"a model's name may have {MAX_TITLE_CHARACTERS} printable characters")
    random = np.random.default_rng(seed)
    if base is None:
        lexicon = starter_lexicon() if slang is None else build_lexicon(tuple(slang.items()))
        blank = Tables(
            shipped_alphabet(), lexicon.lookup, empty_network(), blank_weights(), listed_context()
        )
        folds = None if sources is None else np.unique(sources, return_inverse=True)[1]
        examples = prepare(texts, spam, importance, blank, random, folds)
        parts = _learn(examples, blank, lexicon, method, levels, random, report)
    elif switches or slang or sources is not None or method != "ga-bayes":
        raise UserError("a model trained on top of another keeps its method, switches and slang")
    else:
        parts = retrain(base, texts, spam, importance, threshold, random)
    report(1)
    return Model(replace(parts, threshold=float(threshold), title=title))


def _learn(
    examples: Examples,
    blank: Tables,
    lexicon: Lexicon,
    method: Method,
    levels: tuple[Ints, Ints],
    random: np.random.Generator,
    report: Callable[[float], None],
) -> Parts:
    report(0.1)
    everything = random.permutation(len(examples.spam))
    validation = _Validation(examples, everything, method)
    report(0.2)
    emphasis = _choose_emphasis(
        validation, everything[:_MAX_FITNESS_EXAMPLES], levels, random, report
    )
    real = np.arange(examples.real)
    texts, spam, weights = examples.texts[: len(real)], examples.spam[real], examples.weights[real]
    margins = validation.margins(emphasis, everything, real, _FINAL_PASSES)
    slope, offset = calibrate(margins, spam, weights)
    statistics = count(examples, everything, bayesian=method != "ga")
    fit = validation.fit(statistics, emphasis, everything, everything[:0], _FINAL_PASSES)
    table, weight_unit, square_unit = quantise(fit.weights * slope, fit.squares)
    bias, context = fit.bias * slope + offset, no_context()
    if method != "bayes":
        found = held_out_findings(texts, examples.folds[real], blank)
        wording = (margins - fit.bias) * slope
        context = with_words(texts, blank).context
        context = fit_context(
            context, wording, bias, found, spam, weights, examples.folds_are_sources
        )
    return Parts(
        alphabet=blank.alphabet,
        lexicon=lexicon,
        network=statistics.network,
        weights=table,
        weight_unit=weight_unit,
        square_unit=square_unit,
        bias=bias,
        threshold=DEFAULT_THRESHOLD,
        emphasis=emphasis.tolist(),
        context=context,
    )


def spam_flags(texts: Sequence[str], labels: Sequence[str], needs_both: bool = True) -> Flags:
    if len(texts) != len(labels):
        raise UserError(f"there are {len(texts)} texts but {len(labels)} labels")
    if unknown := set(labels) - {"ham", "spam"}:
        raise UserError(f"a label must be 'ham' or 'spam', not {unknown.pop()!r}")
    written = {label for text, label in zip(texts, labels, strict=True) if text.strip()}
    if empty := set(labels) - written:
        raise UserError(f"every {min(empty)} message is empty; is the text in another column?")
    if (missing := {"ham", "spam"} - written) and (needs_both or not written):
        raise UserError(f"training needs both ham and spam, and there is no {min(missing)}")
    if len(texts) > MAX_TRAINING_TEXTS or sum(map(len, texts)) > MAX_TRAINING_CHARACTERS:
        raise UserError(
            f"training takes at most {MAX_TRAINING_TEXTS:,} messages and "
            f"{MAX_TRAINING_CHARACTERS:,} characters; use a sample"
        )
    return np.array([label == "spam" for label in labels])


def _allowed_levels(method: Method, switches: Mapping[str, bool]) -> tuple[Ints, Ints]:
    if method not in get_args(Method):
        raise UserError(f"unknown method {method!r}; choose from {', '.join(get_args(Method))}")
    least, most = np.zeros(FAMILIES, np.int64), np.full(FAMILIES, len(genetic.EMPHASIS) - 1)
    if method == "ga":
        most[Family.NETWORK] = 0
    if method == "ga-off":
        least[:] = most[:] = genetic.USUAL_LEVEL
    if method == "bayes":
        most[:] = 0
        least[Family.WORDS] = most[Family.WORDS] = genetic.USUAL_LEVEL
    for name, is_on in switches.items():
        if name not in SWITCHES:
            raise UserError(f"there is no switch {name!r}; choose from {', '.join(SWITCHES)}")
        families = SWITCHES[name]
        least[families] = np.maximum(least[families], 1) * is_on
        most[families] = np.maximum(most[families], 1) * is_on
    return least, most


class _Validation:
    """Cross-validation inside the training messages."""

    def __init__(self, examples: Examples, everything: Ints, method: Method) -> None:
        self.examples = examples
        self.fit = Statistics.plain_fit if method == "bayes" else Statistics.fit
        self.statistics = [
            count(examples, everything[examples.folds[everything] != fold], method != "ga")
            for fold in range(examples.folds.max() + 1)
        ]

    def margins(self, emphasis: Floats, chosen: Ints, asked: Ints, passes: int) -> Floats:
        """Each example that is asked about is judged by a fit to the chosen ones of other folds."""
        folds, margins = self.examples.folds, np.empty(len(asked))
        for fold, statistics in enumerate(self.statistics):
            others, held_out = chosen[folds[chosen] != fold], folds[asked] == fold
            margins[held_out] = self.fit(
                statistics, emphasis, others, asked[held_out], passes
            ).margins
        return margins

    def loss(self, emphasis: Floats, chosen: Ints, asked: Ints, passes: int) -> float:
        """The calibrated log loss of the real messages."""
        asked = asked[asked < self.examples.real]
        margins = self.margins(emphasis, chosen, asked, passes)
        spam, weights = self.examples.spam[asked], self.examples.weights[asked]
        slope, offset = calibrate(margins, spam, weights)
        return log_loss(margins * slope + offset, spam, weights)


def _choose_emphasis(
    validation: _Validation,
    sample: Ints,
    levels: tuple[Ints, Ints],
    random: np.random.Generator,
    report: Callable[[float], None],
) -> Floats:
    usual = genetic.EMPHASIS[np.clip(genetic.USUAL_LEVEL, *levels)]
    # An example that is judged safely when held out would not move any fit, so fits skip it.
    margins = validation.margins(usual, sample, sample, _FITNESS_PASSES)
    telling = sample[np.where(validation.examples.spam[sample], margins, -margins) < _SAFE_MARGIN]

    def loss(emphasis: Floats) -> float:
        held_out_loss = validation.loss(emphasis, telling, sample, _FITNESS_PASSES)
        return held_out_loss + _DEPARTURE_COST * np.count_nonzero(emphasis != usual)

    return genetic.evolve(loss, *levels, random, lambda share: report(0.2 + 0.7 * share))

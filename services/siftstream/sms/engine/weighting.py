"""The weighted Bayes classifier: features scaled by their log-ratios, then a squared-hinge fit."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from siftstream.kernels import kernel
from siftstream.sms.engine.compiled import Cells, Flags, Floats, Ints, Rows, lean_kernel, subroutine
from siftstream.sms.engine.examples import Examples
from siftstream.sms.engine.families import FAMILIES, SLOTS, Family, by_slot, family_of
from siftstream.sms.engine.network import (
    FIRST_SLOT,
    Network,
    conditional_ratios,
    learn_network,
    node_slots,
)
from siftstream.sms.engine.scoring import damping

_SMOOTHING = 0.5
_RATIO_POWER = 0.5
# Signs of ham count for less, since a spammer can add as many as will fit.
_HAM_SCALE = 0.7
_COST = 4.0
_BIAS_SQUARE = 0.3
# An example this far beyond its margin sits out two passes in four.
_SETTLED = 0.15
# Primes above any number of examples: as strides, each visits them all in another order.
_STRIDES = np.array([1_000_000_007, 998_244_353, 2_147_483_647, 433_494_437, 179_424_673])
_FAMILY_OF_SLOT = family_of(np.arange(SLOTS)).astype(np.uint8)

Singles = NDArray[np.float32]


class Fit(NamedTuple):
    """A message's margin is `bias + sum(weights) / damping(sum(squares))` over its slots."""

    weights: Singles
    squares: Singles
    bias: float
    margins: Floats  # of the messages that were asked about


@dataclass(frozen=True)
class Statistics:
    """What counting in some examples gives, and the examples as seen through it."""

    examples: Examples
    network: Network
    nodes: Cells
    ratios: Floats
    squares: Singles  # by slot: the square of its scale
    family_squares: Singles  # by example and family

    def fit(self, emphasis: Floats, chosen: Ints, asked: Ints, passes: int) -> Fit:
        """Fit to the chosen examples, with each family's scale multiplied by its emphasis."""
        factors = 1 / damping(np.einsum("nf,f->n", self.family_squares[chosen], emphasis**2))
        weights, squares, bias = self._solve(
            emphasis, chosen, factors, np.ones(len(chosen)), _BIAS_SQUARE, passes
        )
        lengths = np.einsum("nf,f->n", self.family_squares[asked], emphasis**2)
        return Fit(weights, squares, bias, bias + self._sums(weights, asked) / damping(lengths))

    def plain_fit(self, emphasis: Floats, chosen: Ints, asked: Ints, passes: int) -> Fit:
        """Naive Bayes: each weight is the log-ratio itself."""
        weights = (self.ratios * by_slot(emphasis)).astype(np.float32)
        return Fit(weights, np.zeros_like(weights), 0.0, self._sums(weights, asked))

    def adjust(self, emphasis: Floats, factors: Floats, lacking: Floats, passes: int) -> Singles:
        """What to add to another model's weights, so that each margin gains what it is lacking."""
        # That model has a network of its own.
        emphasis = emphasis * (np.arange(FAMILIES) != Family.NETWORK)
        return self._solve(emphasis, np.arange(len(factors)), factors, lacking, 0.0, passes)[0]

    def _solve(
        self,
        emphasis: Floats,
        chosen: Ints,
        factors: Floats,
        goals: Floats,
        bias_square: float,
        passes: int,
    ) -> tuple[Singles, Singles, float]:
        """The weights, the squared scales and the bias."""
        examples = self.examples
        squares = self.squares * by_slot((emphasis**2).astype(np.float32))
        norms = np.einsum("nf,f->n", self.family_squares[chosen], emphasis**2) * factors**2
        # In units of the usual norm, one cost suits every emphasis and length of message.
        unit = (float(norms.mean()) if len(norms) else 0) + 1e-6
        weights = np.zeros(SLOTS, np.float32)
        slack = unit / (2 * _COST * examples.weights[chosen])
        signs = np.where(examples.spam[chosen], 1, -1)
        terms = np.column_stack([signs, factors, norms, slack, goals])
        bias = _descend(
            examples.rows, self.nodes, chosen, terms, squares, bias_square * unit, passes, weights
        )
        return weights, squares, bias

    def _sums(self, weights: Singles, asked: Ints) -> Floats:
        sums = np.empty(len(asked))
        _fill_sums(self.examples.rows, self.nodes, asked, weights, sums)
        return sums


def count(examples: Examples, chosen: Ints, bayesian: bool) -> Statistics:
    """Count in the real messages among those chosen. Unless `bayesian`, classes set no scale."""
    rows, spam, chosen = examples.rows, examples.spam, chosen[chosen < examples.real]
    counts = np.zeros((SLOTS, 2))
    totals = np.bincount(spam[chosen], examples.weights[chosen], 2).astype(float)
    _add_counts(rows, spam, examples.weights, chosen, counts)
    network = learn_network(rows, spam, chosen, counts, totals)
    nodes = node_slots(rows, network)
    node_rows = Rows(np.arange(len(nodes) + 1) * nodes.shape[1], nodes.ravel())
    _add_counts(node_rows, spam, examples.weights, chosen, counts)

    either = counts[:, 0] + counts[:, 1]
    met = np.flatnonzero(either)
    smoothed = counts[met] + _SMOOTHING
    logs = np.log(smoothed / smoothed.sum(axis=0))
    ratios, scales = np.zeros(SLOTS), np.zeros(SLOTS)
    ratios[met] = logs[:, 1] - logs[:, 0]
    ratios[FIRST_SLOT:] = conditional_ratios(counts)
    scales[met] = np.log((1 + totals.sum()) / (1 + either[met])) + 1
    if bayesian:
        scales[met] *= np.abs(ratios[met]) ** _RATIO_POWER * np.where(
            ratios[met] < 0, _HAM_SCALE, 1
        )
    squares = (scales**2).astype(np.float32)
    family_squares = np.zeros((len(nodes), FAMILIES), np.float32)
    for part in (rows, node_rows):
        _add_by_family(part, squares, _FAMILY_OF_SLOT, family_squares)
    return Statistics(examples, network, nodes, ratios, squares, family_squares)


@lean_kernel
def _add_counts(rows: Rows, spam: Flags, weights: Floats, chosen: Ints, counts: Floats) -> None:
    for row in chosen:
        side, weight = 1 if spam[row] else 0, weights[row]
        for slot in rows.slots[rows.bounds[row] : rows.bounds[row + 1]]:
            counts[np.uint32(slot), side] += weight


@lean_kernel
def _add_by_family(rows: Rows, values: Singles, families: NDArray[np.uint8], sums: Singles) -> None:
    for row in range(len(sums)):
        for slot in rows.slots[rows.bounds[row] : rows.bounds[row + 1]]:
            sums[row, families[np.uint32(slot)]] += values[np.uint32(slot)]


@subroutine
def _sum(weights: Singles, slots: Cells) -> float:
    """Four sums at once: one would wait for each addition, and fast maths is not repeatable."""
    a = b = c = d = np.float32(0)
    for place in range(0, len(slots) - 3, 4):
        a += weights[np.uint32(slots[place])]
        b += weights[np.uint32(slots[place + 1])]
        c += weights[np.uint32(slots[place + 2])]
        d += weights[np.uint32(slots[place + 3])]
    for place in range(len(slots) & ~3, len(slots)):
        a += weights[np.uint32(slots[place])]
    return float(a + b + c + d)


@subroutine
def _add(weights: Singles, squares: Singles, slots: Cells, step: float) -> None:
    single = np.float32(step)
    for place in range(len(slots)):
        slot = np.uint32(slots[place])
        weights[slot] += single * squares[slot]


@lean_kernel
def _fill_sums(rows: Rows, nodes: Cells, asked: Ints, weights: Singles, sums: Floats) -> None:
    for place in range(len(asked)):
        row = asked[place]
        slots = rows.slots[rows.bounds[row] : rows.bounds[row + 1]]
        sums[place] = _sum(weights, slots) + _sum(weights, nodes[row])


@kernel
def _descend(
    rows: Rows,
    nodes: Cells,
    chosen: Ints,
    terms: Floats,
    squares: Singles,
    bias_square: float,
    passes: int,
    weights: Singles,
) -> float:
    """Dual coordinate descent on the squared hinge loss. Fills `weights` and gives the bias."""
    duals, slopes, bias = np.zeros(len(chosen)), np.zeros(len(chosen)), 0.0
    for turn in range(passes):
        for step in range(len(chosen)):
            place = (step * _STRIDES[turn % len(_STRIDES)]) % len(chosen)
            if duals[place] == 0 and slopes[place] > _SETTLED and turn % 4 > 1:
                continue
            row, sign, factor, slack = (
                chosen[place],
                terms[place, 0],
                terms[place, 1],
                terms[place, 3],
            )
            slots = rows.slots[rows.bounds[row] : rows.bounds[row + 1]]
            margin = bias + factor * (_sum(weights, slots) + _sum(weights, nodes[row]))
            slopes[place] = sign * margin - terms[place, 4] + slack * duals[place]
            change = max(-duals[place], -slopes[place] / (terms[place, 2] + bias_square + slack))
            if change != 0:
                duals[place] += change
                bias += change * sign * bias_square
                _add(weights, squares, slots, change * sign * factor)
                _add(weights, squares, nodes[row], change * sign * factor)
    return bias

"""The search for a short, accurate list: insert rules grown from misjudged rows, then revise all.

It lowers `sqrt(errors + 1) + penalty * bits`. The root makes a condition earn a fixed share of the
errors' standard deviation, so one penalty suits small and large, clean and noisy tables.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from siftstream.rules.engine import conditions
from siftstream.rules.engine.column import Indices
from siftstream.rules.engine.conditions import Space
from siftstream.rules.engine.counting import Tally
from siftstream.rules.engine.grid import Flags, Grid
from siftstream.rules.engine.seeds import Seeds

_PENALTY = 0.015
_RULE_BITS = 3
_NEAR_TIE_BITS = 6
# A rule must tell this many bits about the decision for each bit of its own. A list needs one
# rule that pays in full, or pure noise would give rules.
_EVIDENCE_PER_BIT = 0.75
_SEEDS_A_DRAW = 16
_FEWEST_DRAWS, _MOST_DRAWS, _ERRORS_A_DRAW = 6, 24, 200
# Conditions that pay only together, as in exclusive or, are found by starting at random.
_SHARE_OF_RANDOM_STARTS = 0.25
_MAX_REVISIONS = 20


class Draft:
    """A rule in the grid's terms."""

    def __init__(self, space: Space, decision: int, masks: dict[int, Flags]) -> None:
        self.decision, self.masks = decision, masks
        self.arrays = np.array(list(masks), np.intp), np.array(list(masks.values()))
        self.bits = sum(conditions.condition_bits(space, *each) for each in masks.items())
        self.covered = conditions.covered(space.cells, *self.arrays)


@dataclass(frozen=True)
class DraftList:
    rules: list[Draft]
    default: int
    # For each row: the place of the first rule that covers it, and that rule's decision.
    fired: Indices
    predicted: Indices
    errors: int


class Search:
    def __init__(
        self, grid: Grid, decisions: Indices, seeds: Seeds, penalty: float, random_seed: int
    ) -> None:
        choices = np.log2(np.maximum(grid.sizes - 2 + grid.ordered, 2))
        # Neighbouring thresholds say nearly the same, so a bound is cheaper than a value.
        value_bits = np.where(grid.ordered, (choices + 1) / 2, choices)
        attribute_bits = math.log2(len(choices)) + 1
        self._space = Space(grid.cells, grid.sizes, grid.ordered, attribute_bits, value_bits)
        self._decisions, self._seeds = decisions, seeds
        self._tally = Tally.empty(len(decisions), grid.sizes)
        # Errors spread over many decisions leave each rule fewer to contend with.
        self._penalty = penalty * _PENALTY / math.pow(max(int(decisions.max()), 1), 0.25)
        self._doubt = min(penalty, 1)
        self._random = np.random.default_rng(random_seed)

    def best(self, defaults: list[int], max_rules: int) -> DraftList:
        """The cheapest list that ends in one of these decisions; a near tie goes to the first."""
        best = min(
            (self._improved(self._listed([], each), max_rules, _FEWEST_DRAWS) for each in defaults),
            key=lambda draft: self._cost(draft, _NEAR_TIE_BITS * (draft.default != defaults[0])),
        )
        # Among thousands of errors, those of a small rule are seldom drawn.
        best = self._improved(best, max_rules, min(best.errors // _ERRORS_A_DRAW, _MOST_DRAWS))
        convincing = (
            self._evidence(rule, best.fired >= place) >= self._doubt * rule.bits
            for place, rule in enumerate(best.rules)
        )
        return best if any(convincing) else self._listed([], defaults[0])

    def _cost(self, draft: DraftList, bits: float = 0) -> float:
        bits += sum(rule.bits + _RULE_BITS for rule in draft.rules)
        return math.sqrt(draft.errors + 1) + self._penalty * bits

    def _improved(self, best: DraftList, max_rules: int, draws: int) -> DraftList:
        """Until this many draws of seeds in a row bring nothing."""
        rows = self._seeds.rows
        while len(best.rules) < max_rules:
            wrong = self._random.permutation(rows[(best.predicted != self._decisions)[rows]])
            for start in range(0, len(wrong), _SEEDS_A_DRAW)[:draws]:
                longer = self._extended(best, wrong[start : start + _SEEDS_A_DRAW], max_rules)
                if longer is best:
                    continue
                if self._cost(revised := self._revised(longer)) < self._cost(best):
                    best = revised
                    break
            else:
                break
        return best

    def _listed(self, rules: list[Draft], default: int) -> DraftList:
        fired = np.full(len(self._decisions), len(rules))
        for place in reversed(range(len(rules))):
            np.putmask(fired, rules[place].covered, place)
        predicted = np.array([*(rule.decision for rule in rules), default])[fired]
        errors = int(np.count_nonzero(predicted != self._decisions))
        return DraftList(rules, default, fired, predicted, errors)

    def _bit_price(self, draft: DraftList) -> float:
        """The errors that one more bit must save."""
        return 2 * self._penalty * math.sqrt(draft.errors + 1)

    def _extended(self, draft: DraftList, seeds: Indices, max_rules: int) -> DraftList:
        """Put the best rules from these seeds just before the rules that misjudge them."""
        groups = defaultdict(list)
        for row in seeds.tolist():
            groups[int(self._decisions[row]), int(draft.fired[row])].append(row)
        price, offers = self._bit_price(draft), []
        for (decision, place), rows in groups.items():
            reached = draft.fired >= place
            if rule := self._grown(decision, rows, reached & (draft.predicted != decision), price):
                offers.append((self._gain(rule, reached, draft.predicted, price), rule, place))
        offers.sort(key=lambda offer: -offer[0])
        longer, before = draft, [*draft.rules, None]
        for _, rule, old_place in offers:
            place = [*longer.rules, None].index(before[old_place])
            gain = self._gain(rule, longer.fired >= place, longer.predicted, price)
            if gain > max(offers[0][0] / 2, 0) and len(longer.rules) < max_rules:
                rules = [*longer.rules[:place], rule, *longer.rules[place:]]
                longer = self._listed(rules, draft.default)
        return longer

    def _grown(
        self, decision: int, seeds: list[int], at_stake: Flags, price: float
    ) -> Draft | None:
        rows, wanted = np.flatnonzero(at_stake), self._decisions == decision
        key = hash((decision, np.packbits(at_stake).tobytes()))
        best = max(
            self._reducts(seeds, rows, wanted, key),
            key=lambda reduct: reduct[1] - price * reduct[2],
            default=None,
        )
        return best and self._polished(Draft(self._space, decision, best[0]), rows, price)

    def _reducts(
        self, seeds: list[int], rows: Indices, wanted: Flags, key: int
    ) -> Iterator[tuple[dict[int, Flags], int, float]]:
        """Every stage of each seed's greedy reduct, its wanted less its unwanted rows, its bits."""
        space = self._space
        for row in seeds:
            at_random = self._random.random() < _SHARE_OF_RANDOM_STARTS
            first = int(self._random.integers(len(space.sizes))) if at_random else -1
            attributes, new_masks, balances = conditions.grow(
                space, rows, wanted, self._tally, key, row, self._seeds.description(row), first
            )
            masks: dict[int, Flags] = {}
            bits: dict[int, float] = {}
            for attribute, mask, balance in zip(
                attributes.tolist(), new_masks, balances.tolist(), strict=True
            ):
                masks = masks | {attribute: mask & masks.get(attribute, mask)}
                bits[attribute] = conditions.condition_bits(space, attribute, masks[attribute])
                yield masks, balance, sum(bits.values())

    def _polished(self, rule: Draft, rows: Indices, price: float) -> Draft:
        wanted = self._decisions == rule.decision
        for _ in range(_MAX_REVISIONS):
            attribute, mask = conditions.best_change(self._space, rows, wanted, *rule.arrays, price)
            if attribute < 0:
                break
            masks = rule.masks | {attribute: mask}
            if not mask.any():
                del masks[attribute]
            rule = Draft(self._space, rule.decision, masks)
        return rule

    def _gain(self, rule: Draft, reached: Flags, fallback: Indices, price: float) -> float:
        """The errors that a rule saves beyond its price; 0 if chance could explain it."""
        if self._evidence(rule, reached) < self._doubt * _EVIDENCE_PER_BIT * rule.bits:
            return 0
        fires = reached & rule.covered
        right = np.count_nonzero(fires & (self._decisions == rule.decision))
        saved = int(right - np.count_nonzero(fires & (self._decisions == fallback)))
        return saved - price * (rule.bits + _RULE_BITS)

    def _evidence(self, rule: Draft, reached: Flags) -> float:
        """The bits that a rule tells about which of the rows that reach it have its decision."""
        wanted, fires = self._decisions == rule.decision, reached & rule.covered
        parts = _entropy(fires, wanted) + _entropy(reached ^ fires, wanted)
        return _entropy(reached, wanted) - parts

    def _revised(self, draft: DraftList) -> DraftList:
        """From the last rule up, polish each among the others, and drop it if it does not pay."""
        for _ in range(_MAX_REVISIONS):
            price, kept = self._bit_price(draft), []
            fallback = np.full(len(self._decisions), draft.default)
            for place in reversed(range(len(draft.rules))):
                rule, reached = draft.rules[place], draft.fired >= place
                matters = (self._decisions == rule.decision) != (self._decisions == fallback)
                rule = self._polished(rule, np.flatnonzero(reached & matters), price)
                if self._gain(rule, reached, fallback, price) > 0:
                    kept.append(rule)
                    np.putmask(fallback, rule.covered, rule.decision)
            if kept[::-1] == draft.rules:
                break
            draft = self._listed(kept[::-1], draft.default)
        return draft


def _entropy(rows: Flags, wanted: Flags) -> float:
    """The bits that say which of these rows are wanted."""
    whole, part = int(np.count_nonzero(rows)), int(np.count_nonzero(rows & wanted))
    return -sum(count * math.log2(count / whole) for count in (part, whole - part) if count)

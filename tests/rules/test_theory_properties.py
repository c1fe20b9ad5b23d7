"""The exact theory against the definitions, computed by trying every subset."""

import itertools
import math
import random
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from siftstream.errors import UserError
from siftstream.rules import analyse

DOMAINS = {"a": [1, 2], "b": [1, 2, 3], "c": [1, 2], "e": [1, 2, 3, 4]}
CELLS = {name: st.sampled_from([None, *values[:3]]) for name, values in DOMAINS.items()}
TABLES = st.lists(
    st.fixed_dictionaries(CELLS | {"d": st.sampled_from("xyz")}), min_size=1, max_size=7
)


def subsets(items):
    return [frozenset(c) for n in range(len(items) + 1) for c in itertools.combinations(items, n)]


def minimal(sets):
    return {each for each in sets if not any(other < each for other in sets)}


def discerning(x, y, names):
    return {a for a in names if None not in (x[a], y[a]) and x[a] != y[a]}


def maximal_classes(rows, names):
    cliques = [
        each
        for each in subsets(range(len(rows)))
        if not any(discerning(rows[x], rows[y], names) for x, y in itertools.combinations(each, 2))
    ]
    return {each for each in cliques if not any(each < other for other in cliques)}


def likeness(x, y, names, method):
    if method == 2:
        return sum(x[a] is not None and x[a] == y[a] for a in names)
    return math.prod(Fraction(1, len(DOMAINS[a])) ** [x[a], y[a]].count(None) for a in names)


def optimal_classes(rows, names, method):
    classes, optimal = maximal_classes(rows, names), []
    for x, row in enumerate(rows):
        scores = {
            each: Fraction(sum(likeness(row, rows[y], names, method) for y in each - {x}))
            / max(len(each) - 1, 1)
            for each in classes
            if x in each
        }
        best = [each for each, score in scores.items() if score == max(scores.values())]
        optimal.append(frozenset.intersection(*best))
    return optimal


def generalised_decisions(rows, names, method):
    return [{rows[y]["d"] for y in each} for each in optimal_classes(rows, names, method)]


def hitting_sets(clauses):
    return minimal([each for each in subsets(DOMAINS) if all(each & c for c in clauses if c)])


def places(ids):
    return frozenset(each - 1 for each in ids)


def as_sets(lists):
    assert len(set(map(frozenset, lists))) == len(lists)
    return set(map(frozenset, lists))


@settings(max_examples=200)
@given(TABLES, st.sampled_from([1, 2]))
def test_every_part_equals_brute_force(rows, method):
    analysis = analyse(rows, "d", method=method, domains=DOMAINS)
    optimal = optimal_classes(rows, DOMAINS, method)
    decisions = generalised_decisions(rows, DOMAINS, method)
    assert as_sets(list(map(places, analysis.maximal_classes))) == maximal_classes(rows, DOMAINS)
    all_clauses, rules = [], set()
    for x, (row, found) in enumerate(zip(rows, analysis.objects, strict=True)):
        alphas = [discerning(row, other, DOMAINS) for other in rows]
        clauses = [
            alpha for alpha, y in zip(alphas, rows, strict=True) if y["d"] not in decisions[x]
        ]
        assert places(found.tolerance_class) == {y for y, alpha in enumerate(alphas) if not alpha}
        assert places(found.optimal_class) == optimal[x]
        assert set(found.generalised_decision) == decisions[x]
        assert as_sets(found.discernibility) == minimal([frozenset(c) for c in clauses if c])
        assert as_sets(found.reducts) == hitting_sets(clauses)
        all_clauses += clauses
        rules |= {
            (frozenset((a, row[a]) for a in reduct), frozenset(decisions[x]))
            for reduct in hitting_sets(clauses)
        }
    assert as_sets(analysis.reducts) == hitting_sets(all_clauses)
    assert as_sets(analysis.preserving_reducts) == minimal(
        [a for a in subsets(DOMAINS) if generalised_decisions(rows, a, method) == decisions]
    )
    assert len(analysis.rules) == len(rules)
    for rule in analysis.rules:
        assert (frozenset(rule.conditions.items()), frozenset(rule.decisions)) in rules
        met = [row["d"] in rule.decisions for row in rows if rule.conditions.items() <= row.items()]
        assert (rule.support, rule.confidence) == (len(met), Fraction(sum(met), len(met)))
    for each in analysis.approximations:
        inside = {x for x, row in enumerate(rows) if row["d"] == each.decision}
        assert places(each.lower) == {x for x, own in enumerate(optimal) if own <= inside}
        assert places(each.upper) == {x for x, own in enumerate(optimal) if own & inside}


def random_rows(count, width, missing):
    generator = random.Random(0)
    return [
        {
            f"a{a}": None if generator.random() < missing else generator.randrange(3)
            for a in range(width)
        }
        | {"d": generator.choice("xy")}
        for _ in range(count)
    ]


@pytest.mark.parametrize("budget", [10, 300, 1500, 4000, 10_000])
def test_a_budget_only_leaves_things_out_and_says_so(budget):
    rows = random_rows(30, 7, 0.35)
    whole, cut = analyse(rows, "d"), analyse(rows, "d", budget=budget)
    assert not whole.budget_reached
    assert cut.budget_reached
    for part in ("maximal_classes", "reducts", "preserving_reducts", "approximations"):
        assert all(each in getattr(whole, part) for each in getattr(cut, part) or ())
    for partial, full in zip(cut.objects, whole.objects, strict=True):
        assert partial.optimal_class in (None, full.optimal_class)
        assert all(reduct in full.reducts for reduct in partial.reducts or ())


def test_an_exploding_table_ends_at_the_default_budget():
    analysis = analyse(random_rows(600, 30, 0.7), "d")
    assert analysis.budget_reached == ["maximal_classes"]
    assert analysis.rules is None


def test_limits_and_wrong_domains_are_named():
    with pytest.raises(UserError, match="1 to 2,000 rows"):
        analyse(random_rows(2001, 1, 0))
    with pytest.raises(UserError, match="'a' has the value 2, which its domain lacks"):
        analyse([{"a": 2}], domains={"A": [1, 3]})

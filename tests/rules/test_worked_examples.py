"""Tables 1 and 2 are quoted from Xu, Zhang, Sun, Lin and Cheng, "Rules Mining Based on Rough Set
of Compatible Relation", TELKOMNIKA 12(8), 2014; Table 1 goes back to M. Kryszkiewicz.

The expected values follow from the paper's definitions, and correct its misprints.
"""

from fractions import Fraction

import pytest

from siftstream.rules import analyse
from tests.rules.paper import CARS, MEDICAL, rows_of

MILEAGE = {"Mileage": ["High", "Low"]}


def sets(text):
    """`12 3 7X` is [[1, 2], [3], [7, 10]]."""
    return [[10 if digit == "X" else int(digit) for digit in each] for each in text.split()]


def attribute_sets(text):
    return [[f"a{digit}" for digit in each] for each in text.split()]


def scores(analysis):
    return [
        {
            "".join("X" if n == 10 else str(n) for n in analysis.maximal_classes[place]): score
            for place, score in each.scores
        }
        for each in analysis.objects
    ]


def expected_scores(text):
    """`12=1/8,3 ...`: for each object, its classes with their scores, if any."""
    pairs = ([pair.partition("=") for pair in each.split(",")] for each in text.split())
    return [{name: Fraction(score) if score else None for name, _, score in p} for p in pairs]


@pytest.mark.parametrize(
    ("method", "expected", "optimal"),
    [
        (1, "1 26=1/4 3 45=1/8 45=1/8,56=1/8 26=1/4,56=1/8", "1 26 3 45 5 26"),
        (2, "1 26=2 3 45=2 45=2,56=1 26=2,56=1", "1 26 3 45 45 26"),
    ],
)
def test_cars(method, expected, optimal):
    analysis = analyse(rows_of(CARS), method=method, domains=MILEAGE)
    assert analysis.maximal_classes == sets("1 26 3 45 56")
    assert [each.tolerance_class for each in analysis.objects] == sets("1 26 3 45 456 256")
    assert scores(analysis) == expected_scores(expected)
    assert [each.optimal_class for each in analysis.objects] == sets(optimal)
    assert analysis.rules is None


def test_the_tie_of_car_5_needs_the_declared_domain():
    analysis = analyse(rows_of(CARS), method=1)
    assert scores(analysis)[4] == {"45": Fraction(1, 2), "56": Fraction(1, 4)}
    assert analysis.objects[4].optimal_class == [4, 5]


MEDICAL_SCORES = {
    1: """123=1/8,1257=11/144,145=5/32 123=3/16,1257=1/9 123=3/16 145=1/4 1257=11/144,145=5/32 6
          1257=1/18,7X=1/24 8X=1/12 9 7X=1/24,8X=1/12""",
    2: """123=2,1257=1,145=3/2 123=2,1257=4/3 123=2 145=2 1257=1,145=3/2 6
          1257=2/3,7X=0 8X=1 9 7X=0,8X=1""",
}
# Optimal class, generalised decision, reducts and skipped objects.
FIRST_OBJECT = {1: ("145", "12", "4", ""), 2: ("123", "1", "14", "457")}
OTHER_OBJECTS = [
    ("123", "1", "24", "57"),
    ("123", "1", "34", ""),
    ("145", "12", "4 12 13", ""),
    ("145", "12", "13", ""),
    ("6", "2", "13 14", ""),
    ("1257", "12", "3", "X"),
    ("8X", "3", "34", ""),
    ("9", "3", "13 34 124", ""),
    ("8X", "3", "1", "7"),
]
APPROXIMATIONS = {
    1: [("23 123457", "1/3"), ("6 14567", "1/5"), ("89X 89X", "1")],
    2: [("123 123457", "1/2"), ("6 4567", "1/4"), ("89X 89X", "1")],
}
# Conditions: decisions, the objects that give the rule, and its compatible counter-examples.
RULES = {
    "a4=2": ("12", "4", ""),
    "a2=2 a4=2": ("1", "2", "57"),
    "a3=2 a4=2": ("1", "3", ""),
    "a1=1 a2=1": ("12", "4", ""),
    "a1=1 a3=1": ("12", "45", ""),
    "a1=2 a3=1": ("2", "6", ""),
    "a1=2 a4=2": ("2", "6", ""),
    "a3=1": ("12", "7", "X"),
    "a3=2 a4=1": ("3", "89", ""),
    "a1=2 a3=2": ("3", "9", ""),
    "a1=2 a2=1 a4=1": ("3", "9", ""),
    "a1=3": ("3", "X", "7"),
}
RULES_OF_FIRST_OBJECT = {1: {"a4=2": ("12", "14", "")}, 2: {"a1=1 a4=2": ("1", "1", "457")}}


def one_set(text):
    return sets(text)[0] if text else []


@pytest.fixture(params=[1, 2], ids=["method 1", "method 2"])
def medical(request):
    return analyse(rows_of(MEDICAL), "d", method=request.param)


def test_medical_classes(medical):
    assert list(map(len, medical.domains.values())) == [3, 2, 2, 2]
    assert medical.maximal_classes == sets("123 1257 145 6 7X 8X 9")
    assert [each.tolerance_class for each in medical.objects] == sets(
        "123457 12357 123 145 12457 6 1257X 8X 9 78X"
    )
    assert scores(medical) == expected_scores(MEDICAL_SCORES[medical.method])
    assert medical.budget_reached == []


def test_medical_objects(medical):
    expected = [FIRST_OBJECT[medical.method], *OTHER_OBJECTS]
    for each, (optimal, decisions, reducts, skipped) in zip(medical.objects, expected, strict=True):
        assert each.optimal_class == one_set(optimal)
        assert each.generalised_decision == list(decisions)
        assert each.reducts == attribute_sets(reducts)
        assert each.skipped == one_set(skipped)


def test_medical_table_has_one_reduct_in_both_senses(medical):
    assert medical.reducts == medical.preserving_reducts == attribute_sets("1234")


def test_medical_approximations(medical):
    assert [([a.lower, a.upper], a.accuracy) for a in medical.approximations] == [
        (sets(both), Fraction(accuracy)) for both, accuracy in APPROXIMATIONS[medical.method]
    ]


def test_medical_rules(medical):
    found = {
        " ".join(map("=".join, rule.conditions.items())): (
            rule.decisions,
            rule.objects,
            rule.counter_examples,
        )
        for rule in medical.rules
    }
    expected = RULES | RULES_OF_FIRST_OBJECT[medical.method]
    assert len(medical.rules) == {1: 12, 2: 13}[medical.method]
    assert found == {
        conditions: (list(decisions), one_set(objects), one_set(against))
        for conditions, (decisions, objects, against) in expected.items()
    }


def test_plain_tolerance_classes_would_give_a_smaller_reduct(medical):
    rows = rows_of(MEDICAL)

    def decisions(names):
        table = [{name: row[name] for name in names} for row in rows]
        return [{rows[y - 1]["d"] for y in x.tolerance_class} for x in analyse(table).objects]

    whole = decisions(medical.domains)
    assert [n for n in medical.domains if decisions(medical.domains.keys() - {n}) == whole] == [
        "a2"
    ]


def test_the_misprinted_rules_r1_to_r10_are_another_table():
    printed = "1**2 12*2 1*22 1112 111* 2*12 *11* *221 2121 3**1"
    analysis = analyse([dict(zip("abcd", row, strict=True)) for row in printed.split()])
    assert analysis.maximal_classes == sets("123 1457 67 7X 8X 9")

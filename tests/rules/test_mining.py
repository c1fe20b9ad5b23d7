import json
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftstream.errors import UserError
from siftstream.rules import RuleList, evaluate, mine, read_table
from siftstream.rules.engine.grid import Grid
from siftstream.rules.engine.seeds import Seeds
from siftstream.rules.engine.table import as_table
from tests.support.planted import PLANTED, count_found, planted_table


@pytest.fixture
def random():
    return np.random.default_rng(0)


def premises(mined):
    return [" and ".join(sorted(rule.premise().split(" and "))) for rule in mined.rules[:-1]]


def test_planted_rules_are_found_through_gaps_and_noise():
    mined = mine(planted_table(20_000, missing=0.1), "decision")
    assert count_found(mined.to_dict()["rules"]) == len(PLANTED) == len(mined.rules) - 1


def test_the_order_of_rows_and_columns_changes_nothing(random):
    columns, order = planted_table(1500, missing=0.2, noise=0.2), random.permutation(1500)
    shuffled = {name: columns[name][order] for name in reversed(columns)}
    mined = mine(columns, "decision", penalty=0.3)
    assert len(mined.rules) > 5
    assert mine(shuffled, "decision", penalty=0.3) == mined


def test_pure_noise_gives_no_rule(random):
    for rows in (100, 1000, 10_000):
        columns = {f"n{a}": random.random(rows) for a in range(5)}
        columns |= {f"c{a}": random.choice(list("abcdef"), rows) for a in range(5)}
        columns |= {"name": [f"row {n}" for n in range(rows)], "d": random.choice(["x", "y"], rows)}
        assert premises(mine(columns, "d")) == []


def test_thresholds_are_round_and_codes_are_named(random):
    amount, code = random.uniform(0, 5000, 20_000), random.integers(0, 6, 20_000)
    fraud = (amount > 1000) & (amount <= 1500) & (code == 2)
    mined = mine({"amount": amount, "code": code, "fraud": fraud}, "fraud")
    assert premises(mined) == ["amount <= 1500 and amount > 1000 and code = 2"]
    assert mined.predict_one({"amount": "1,200.50", "code": "2.0"}) == (True, 1)


def test_numbers_can_be_declared_nominal(random):
    code = random.integers(0, 9, 500)
    mined = mine({"code": code, "d": np.isin(code, [1, 4, 7])}, "d", nominal=["CODE"])
    assert premises(mined) == ["code in {1, 4, 7}"]


def test_conditions_that_only_pay_together_are_found(random):
    columns = {f"a{a}": random.choice(["on", "off"], 1000) for a in range(8)}
    mined = mine(columns | {"d": columns["a2"] == columns["a5"]}, "d")
    assert (len(mined.rules), mined.to_dict()["training_accuracy"]) == (3, 1)


def test_a_gap_meets_no_condition_but_missing_and_unseen_values_are_just_different():
    rows = [{"route": route, "d": "late"} for route in "abcdef" * 10]
    rows += [{"route": "direct", "d": "fine"}] * 100 + [{"route": "?", "d": "lost"}] * 30
    mined = mine(rows, "d")
    assert set(premises(mined)) == {"route != direct", "route is missing"}
    new = [{"route": "new"}, {"ROUTE": " Direct "}, {}, {"route": "NA"}]
    assert [mined.predict_one(row).decision for row in new] == ["late", "fine", "lost", "lost"]


def test_a_seed_is_completed_by_its_optimal_class_unless_that_outvotes_it():
    rows = ["a?", "ax", "ax", "?x", "?y", "by"]
    table = as_table([dict(zip("pq", row, strict=True)) for row in rows])
    grid = Grid(table)
    seeds = Seeds(grid, np.array([0, 0, 0, 1, 1, 1]), method=2)
    assert seeds.description(0).tolist() == grid.cells[1].tolist()
    assert seeds.description(4).tolist() == grid.cells[5].tolist()
    assert seeds.description(3).tolist() == grid.cells[3].tolist()


def test_budgets_and_limits_are_reported():
    sparse = mine(planted_table(2000, missing=0.7), "decision")
    assert sparse.budget_reached and "Budget reached" in sparse.notes[0]
    short = mine(planted_table(5000, missing=0), "decision", max_rules=2)
    assert len(short.rules) == 2 and "limit of 2 rules" in short.notes[-1]


def test_the_last_rule_can_be_chosen():
    rows = [{"a": "x", "d": "spam"}] * 90 + [{"a": "y", "d": "ham"}] * 10
    assert [rule.decision for rule in mine(rows, "d", otherwise="HAM").rules] == ["spam", "ham"]


CELLS = st.sampled_from([None, "a", "b", "c", 0, 1, 2.5, -1e308, 1e308, 5e-324, 10**30, True])
NUMBERS = st.none() | st.floats() | st.integers(0, 3)
ROWS = st.fixed_dictionaries({"d": st.sampled_from("xyz")}, optional={"p": CELLS, "q": NUMBERS})


@given(st.lists(ROWS, min_size=1, max_size=40), st.sampled_from([0, 1]), st.sampled_from([1, 2]))
def test_saved_rules_repeat_their_support_and_confidence(rows, penalty, method):
    mined = mine(rows * 3, "d", penalty=penalty, method=method)
    assert mined == mine(rows * 3, "d", penalty=penalty, method=method)
    loaded = RuleList.from_json(json.dumps(mined.to_dict()))
    assert loaded == mined
    for number, rule in enumerate(mined.rules, 1):
        right = [
            row["d"] == rule.decision for row in rows if loaded.predict_one(row).rule == number
        ]
        assert rule.support == 3 * len(right)
        assert rule.confidence == pytest.approx(np.mean(right) if right else 0)


def test_evaluation_never_shows_the_miner_a_held_out_row(random):
    columns = {"number": np.arange(120), "d": random.choice(["x", "y"], 120)}
    assert mine(columns, "d", penalty=0).to_dict()["training_accuracy"] > 0.8
    assert evaluate(columns, "d", penalty=0).accuracy < 0.65
    learnable = evaluate(planted_table(3000, missing=0), "decision", folds=3)
    assert learnable.accuracy > 0.97 > 0.92 > learnable.baseline


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([], "no rows"),
        ([{"a": 1}], "no column named 'd'"),
        ([{"a": 1, "d": "?"}], "no row has a decision"),
        ([{"a": [1], "d": 1}], "'a' holds a list"),
        ([["a", "d"]], "must be a dictionary"),
        ([{"a": 1, "d": n} for n in range(257)], "257 different values"),
        ([dict.fromkeys(["d", *map(str, range(1001))], 1)], "limit of 1,000 attributes"),
    ],
)
def test_unusable_tables_are_refused_with_the_cause(rows, cause):
    with pytest.raises(UserError, match=cause):
        mine(rows, "d")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "format 2 is unknown"),
        ({"format": "model"}, "not a rules file"),
        ({"rules": []}, "last rule must have no conditions"),
        ({"attributes": {}}, "`attributes` lacks"),
        (
            {"rules": [{"conditions": [{"attribute": "a", "operator": ">"}], "decision": 1}]},
            "thresh",
        ),
    ],
)
def test_damaged_rule_files_are_refused(change, cause):
    mined = mine([{"a": n % 2, "d": n % 2} for n in range(40)], "d")
    with pytest.raises(UserError, match=cause):
        RuleList.from_json(json.dumps(mined.to_dict() | change))


@pytest.mark.skipif("SIFTSTREAM_DATA" not in os.environ, reason="needs the real tables")
@pytest.mark.parametrize(
    ("name", "accuracy", "rules"),
    [("house-votes-84", 0.93, 7), ("soybean-large", 0.9, 28), ("mushroom", 0.999, 7)],
)
def test_real_tables(name, accuracy, rules):
    scores = evaluate(read_table(Path(os.environ["SIFTSTREAM_DATA"], "rules", f"{name}.csv")))
    assert scores.accuracy >= accuracy and scores.rules <= rules

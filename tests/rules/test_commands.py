import json

from tests.rules.paper import CARS, MEDICAL
from tests.support.deployment import json_lines, siftstream

TABLE = "class;size;colour\n" + "big;9,5;red\nsmall;1,5;red\nsmall;9,5;blue\nsmall;2;?\n" * 20


def test_mine_apply_and_evaluate(tmp_path):
    rules = tmp_path / "rules.json"
    mined = siftstream("rules", "mine", "-", "--decision", "Class", "--out", rules, input=TABLE)
    assert json_lines(mined.stdout) == json.loads(rules.read_text())["rules"]
    assert [rule["text"].partition(": ")[2] for rule in json_lines(mined.stdout)] == [
        "big, 100% of 20",
        "small, 100% of 60",
    ]

    new = "id\tCOLOUR\tSize\nseen\tred\t8\ngap\tred\t\nunseen\tmauve\t8\n"
    applied = json_lines(siftstream("rules", "apply", rules, "-", input=new).stdout)
    assert [(row["id"], row["decision"], row["rule"]) for row in applied] == [
        ("seen", "big", 1),
        ("gap", "small", 2),
        ("unseen", "small", 2),
    ]
    wrong = siftstream("rules", "apply", rules, "-", input=CARS.replace("Size", "x"), check=False)
    assert wrong.returncode == 2 and "none of the rules' columns" in wrong.stderr

    scores = siftstream("rules", "evaluate", "-", "--decision", "class", input=TABLE).stdout
    assert {"accuracy": 1, "baseline": 0.75, "rules": 2}.items() <= json.loads(scores).items()


def test_analyse():
    flags = ["--no-decision", "--domain", "Mileage=High,Low"]
    cars = json.loads(siftstream("rules", "analyse", "-", *flags, input=CARS).stdout)
    assert cars["objects"][4]["scores"] == [[3, "1/8"], [4, "1/8"]]
    assert cars["objects"][4]["optimal_class"] == ["5"]
    cut = siftstream("rules", "analyse", "-", "--method", "2", "--budget", "1000", input=MEDICAL)
    assert len(json.loads(cut.stdout)["rules"]) == 13
    assert "Budget reached in: preserving reducts" in cut.stderr

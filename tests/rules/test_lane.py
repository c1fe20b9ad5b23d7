import itertools
import json

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftstream.collections.job import Job
from siftstream.errors import Refused
from siftstream.rules import RuleList, demo, job, records
from siftstream.rules.engine.table import Table
from siftstream.rules.settings import Settings
from siftstream.rules.stored_rows import table_of
from tests.support.deployment import eventually, json_lines, siftstream


def summary_of(values):
    payloads = [records.parse(orjson.loads(value))[1] for value in values]
    ids = list(map(str, range(len(payloads))))
    return job.run(Settings(), Job("default", ids, payloads, [0] * len(ids), 0, {}, {}, 0)).summary


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"decision": "a"}, "missing_field"),
        ({"attributes": {}}, "missing_field"),
        ({"attributes": {}, "decision": "?"}, "missing_field"),
        ({"attributes": {}, "decision": ["a"]}, "invalid_field"),
        ({"attributes": {"a": {}}, "decision": "a"}, "invalid_field"),
        ({"attributes": {"a": "x" * 1025}, "decision": "a"}, "too_large"),
        ({"deleted": True}, "missing_field"),
    ],
)
def test_bad_records_are_refused(fields, cause):
    with pytest.raises(Refused) as refusal:
        records.parse(fields)
    assert refusal.value.cause == cause


TEXT = st.text('a1.,:"\\{}é\n', max_size=3)
CELL = TEXT | st.none() | st.booleans() | st.integers(-9, 9) | st.floats(-1e20, 1e20)
ROW = st.tuples(st.dictionaries(TEXT, CELL), st.sampled_from(['a"}', "b,", 3, True]))


@given(st.lists(ROW, min_size=1))
def test_stored_rows_give_the_table_that_the_rows_themselves_give(rows):
    def contents(columns):
        return [(column.name, column.values, column.codes.tolist()) for column in columns]

    fields = [{"attributes": row, "decision": decision, "sample": {}} for row, decision in rows]
    table = table_of([records.parse(each)[1] for each in fields])
    assert contents(table.attributes) == contents(Table.from_rows(r for r, _ in rows).attributes)
    decisions = Table.from_columns({"decision": [decision for _, decision in rows]})
    assert contents([table.decision]) == contents(decisions.attributes)


def test_odd_rows_do_not_stop_a_collection():
    rows = [{"attributes": {"decision": n % 2, f"x{n}": 1}, "decision": n % 2} for n in range(1100)]
    summary = summary_of(map(orjson.dumps, rows))
    assert summary["training_accuracy"] == 1
    assert "1,000 commonest of 1,101" in summary["notes"][0]
    [only] = summary_of([b'{"attributes": {}, "decision": false}'])["rules"]
    assert only["text"] == "otherwise: false, 100% of 1"


def test_the_demo_gives_a_rule_for_each_outcome():
    seconds = itertools.islice(demo.traffic(0), 5)
    rules = summary_of(value for second in seconds for _, _, value in second)["rules"]
    assert {rule["decision"] for rule in rules} == {"rejected", "garbled", "expired", "delivered"}


def test_rows_and_verdicts_become_rules(deployment):
    flags = ["--lanes", "rules", "--rules-interval", "1", "--rules-window-items", "200"]
    worker = deployment.start(*flags, "--rules-why-spam-fields", "route")
    assert worker.http.get("/v1/rules/why-spam").json()["rules"] == []

    def rows(start, count, limit):
        return [
            {"collection": "sizes", "id": n, "attributes": {"size": n % 10, "note": None}}
            | {"decision": "big" if n % 10 > limit else "small"}
            for n in range(start, start + count)
        ]

    def latest(collection, rows):
        def found():
            summaries = deployment.read_json("rules.mined")
            own = [each for each in summaries if each["collection"] == collection]
            return own and own[-1]["rows"] == rows and own[-1]

        return eventually(found)

    table = "colour;class\n" + "red;stop\ngreen;go\n?;go\n" * 20
    deployment.run("send", "rules.records", "-", input=table)
    deployment.send("rules.records", [*rows(0, 150, 6), {"attributes": {}}])
    for verdict, route, count in (("ham", 1, 150), ("ham", 3, 150), ("spam", 2, 100)):
        message = {"text": "secret words", "recipient": "+15555550100", "verdict": verdict}
        deployment.send("sms.sample", [message | {"fields": {"route": route}}] * count)

    assert RuleList.from_json(json.dumps(latest("default", 60))).predict_one({}).decision == "go"
    assert latest("sizes", 150)["rules"][0]["text"] == "size > 6: big, 100% of 45"
    assert latest("why-spam", 200)["rules"][0]["text"].startswith("route = 2: spam, 100% of ")
    assert [letter["value"] for letter in deployment.dead_letters(1)] == [b'{"attributes": {}}']
    for message in deployment.read("siftstream.rules.state"):
        assert b"secret" not in message.value() and b"5555550100" not in message.value()
    explained = worker.http.post("/v1/rules/why-spam", json={"text": "", "route": "2"}).json()
    assert (explained["decision"], explained["rule"]) == ("spam", 1)

    # The window forgets the old rows, and a deletion takes one of the new.
    newer = rows(1000, 200, 2)
    assert worker.http.post("/v1/rules/records", json=[*newer, {}]).status_code == 400
    deployment.send("rules.records", newer)
    latest("sizes", 200)
    deployment.send("rules.records", [{"collection": "sizes", "id": 1199, "deleted": True}])
    before = latest("sizes", 199)
    assert before["rules"][0]["confidence"] == before["rules"][1]["confidence"] == 1
    shown = siftstream(
        "rules", "result", "--collection", "sizes", "--run", "--url", worker.url
    ).stdout
    assert json_lines(shown) == before["rules"]
    assert worker.http.get("/v1/rules/status?collection=sizes").json()["run"] > before["run"]
    asked = [{"attributes": {"size": 3}}, {"attributes": {"size": 2}}]
    answers = worker.http.post("/v1/rules/apply?collection=sizes", json=asked).json()
    assert [answer["decision"] for answer in answers] == ["big", "small"]
    assert worker.http.post("/v1/rules/apply?collection=other", json=asked).status_code == 404
    posted = {"collection": "posted", "attributes": {}, "decision": 1}
    assert worker.http.post("/v1/rules/records", json=posted).json() == {"accepted": 1}
    assert latest("posted", 1)["decisions"] == {"1": 1}

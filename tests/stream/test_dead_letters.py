"""Crashes, and replaying or dismissing what they and bad records leave."""

import pytest

from siftstream.errors import Refused, UserError
from siftstream.runtime import Forwarded, Output, parse_object
from siftstream.runtime.crashes import CrashLimit
from tests.support.deployment import eventually, json_lines


def outcomes(answer):
    return {(row["lane"], row["outcome"]): row["letters"] for row in answer}


def test_a_crash_costs_two_restores_and_many_stop_the_partition(deployment, start_tally, tmp_path):
    (tmp_path / "fragile").touch()
    worker = start_tally(deployment, "--partitions", "1")
    deployment.send("tally.in", [{}])
    deployment.read("tally.totals", at_least=1)

    deployment.send("tally.in", [{"poison": n % 700 == 350} for n in range(3500)])
    totals = deployment.read_json("tally.totals", at_least=3496)
    assert [row["total"] for row in totals] == list(range(1, 3497))
    assert 5 <= worker.http.get("/v1/tally/restores").json() <= 10

    deployment.send("tally.in", [{"poison": n % 4 == 0} for n in range(400)])
    eventually(lambda: "--max-crash-share" in worker.readiness()["problems"].get("tally", ""))
    assert len(deployment.dead_letters()) < 25

    worker.stop()
    (tmp_path / "fragile").unlink()
    start_tally(deployment)
    deployment.run("replay")
    assert deployment.read_json("tally.totals", at_least=3901)[-1]["total"] == 3901


@pytest.mark.parametrize(("share", "gap", "stops"), [(0.02, 50, 1), (0.02, 53, 0), (1, 1, 0)])
def test_the_crash_limit(share, gap, stops):
    limit, stopped = CrashLimit(share), False
    try:
        for _ in range(100):
            limit.count_crash()
            limit.records += gap
    except UserError:
        stopped = True
    assert stopped == stops


def test_a_refusal_keeps_no_frames():
    out, record = Output(), Forwarded("", None, b"{oops", [], 0, "", 0, 0)
    try:
        parse_object(record.value)
    except Refused as refusal:
        out.reject(record, refusal)
    [(_, kept)] = out.rejected
    assert (kept.__traceback__, kept.__context__) == (None, None)


def test_letters_are_settled_by_choice_and_each_only_once(deployment, start_tally, tmp_path):
    (tmp_path / "fragile").touch()
    worker = start_tally(deployment, "--partitions", "1")
    deployment.send("tally.in", [b"{oops", {"picky": True}, b"[]"] * 3)
    deployment.dead_letters(at_least=9)
    (tmp_path / "fragile").unlink()

    def waiting():
        causes = worker.http.get("/v1/dead-letters").json()["causes"]
        return {each["cause"]: each["letters"] for each in causes}

    def post(action, **choice):
        return outcomes(worker.http.post(f"/v1/dead-letters/{action}", params=choice).json())

    assert post("replay", lane="sms") == {}
    assert post("replay", cause="invalid_field") == {("tally", "replayed"): 3}
    assert post("replay", cause="invalid_field") == {}
    assert len(deployment.read("tally.totals", at_least=3)) == 3
    newest = worker.http.get("/v1/dead-letters?cause=not_json").json()["newest"]
    assert post("dismiss", id=newest[1]["id"]) == {("tally", "dismissed"): 1}
    assert waiting() == {"not_json": 2, "not_object": 3}
    assert worker.http.post("/v1/dead-letters/dismiss").status_code == 400
    dismissed = deployment.run("dismiss", "--lane", "tally", "--cause", "not_object").stdout
    assert outcomes(json_lines(dismissed)) == {("tally", "dismissed"): 3}

    worker.stop()
    untried = outcomes(json_lines(deployment.run("replay").stdout))
    assert untried == {("tally", "still waiting: no worker runs the lane"): 2}
    worker = start_tally(deployment)
    assert waiting() == {"not_json": 2}
    assert post("replay") == {("tally", "replayed"): 2}
    assert len(deployment.dead_letters(at_least=11)) == 11
    assert post("dismiss", all=True) == {("tally", "dismissed"): 2}
    assert waiting() == {}

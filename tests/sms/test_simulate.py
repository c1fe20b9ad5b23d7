import json

from tests.sms.live.samples import HAM, SPAM
from tests.support.deployment import json_lines, siftstream

PRIZE = SPAM.partition(" To claim")[0]


def test_a_log_meets_history_policy_and_corrections_in_order_of_time(tmp_path):
    rows = [
        ("2024-03-09T10:00", "Lotto", "ham", PRIZE),
        ("2024-03-09T11:00", "+447700900123", "spam", "Are you around this evening?"),
        ("", "Shady", "spam", HAM),
        *((f"2024-03-0{day}T10:00", "Lotto", "ham", HAM) for day in range(1, 6)),
    ]
    log, policy, reports = (tmp_path / name for name in ("log.tsv", "policy.json", "reports.tsv"))
    log.write_text("\n".join(map("\t".join, [("time", "sender", "label", "text"), *rows])))
    policy.write_text(json.dumps({"action": "block", "sender": "shady"}))
    reports.write_text("spam\tare you around this evening\n")
    ran = siftstream("sms", "simulate", log, "--policy", policy, "--corrections", reports)
    settled, reported, blocked, *earlier = json_lines(ran.stdout)
    assert settled["history"] < earlier[-1]["history"] < 0 == earlier[0]["history"]
    assert (reported["reason"], blocked["reason"]) == ("correction", "block_list")
    assert "100.0% of spam (2 of 2)" in ran.stderr

    policy.write_text(json.dumps({"action": "block", "sendr": "shady"}))
    refused = siftstream("sms", "simulate", log, "--policy", policy, check=False)
    assert (refused.returncode, "entry 1, `sendr`" in refused.stderr) == (2, True)

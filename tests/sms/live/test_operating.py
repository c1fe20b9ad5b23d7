"""Corrections, sender lists and models, on two real workers."""

import json
import signal

from tests.sms.live.samples import CODE, HALVES, HAM, SPAM, VERDICTS, gardeners_model
from tests.support.deployment import eventually, json_lines, siftstream


def classify(worker, text, **fields):
    return worker.http.post("/v1/sms/classify", json={"text": text} | fields).json()


def everywhere(workers, text, field, expected, **fields):
    for worker in workers:
        eventually(lambda w=worker: classify(w, text, **fields).get(field) == expected)


def test_shared_state_reaches_every_worker_and_outlives_them(deployment, tmp_path):
    workers = [deployment.start("--lanes", "sms", ready=False) for _ in range(2)]
    first, second = (worker.wait_until_ready() for worker in workers)
    starter = classify(first, HAM)["model"]

    report = {"text": "call me now", "label": "spam"}
    deployment.send("sms.feedback", [report, {"text": "x", "label": "eggs"}, report])
    everywhere(workers, "Call me now!", "siftstream_reason", "correction")
    assert [letter["cause"] for letter in deployment.dead_letters(1)] == ["invalid_field"]
    siftstream("sms", "correct", "ham", SPAM, "--url", first.url)
    assert classify(first, SPAM)["verdict"] == "ham"
    everywhere(workers, SPAM.replace("900", "750"), "verdict", "ham")
    for worker in workers:
        eventually(lambda w=worker: w.metric("siftstream_sms_corrections") == 2)

    siftstream("sms", "block", "+44 20 7946 0001", "Shady Loans", "--url", second.url)
    first.http.post("/v1/sms/senders", json={"sender": 62442, "list": "allow"}).raise_for_status()
    everywhere(workers, HAM, "siftstream_reason", "block_list", sender="020 7946 0001")
    everywhere(workers, "call me now", "siftstream_reason", "allow_list", sender="62442")
    siftstream("sms", "unlist", "SHADY LOANS", "--url", second.url)
    listed = json_lines(siftstream("sms", "senders", "--url", second.url).stdout)
    assert [(row["sender"], row["list"]) for row in listed] == [
        ("62442", "allow"),
        ("+442079460001", "block"),
    ]

    model, file = gardeners_model(), tmp_path / "garden.model"
    file.write_bytes(model.to_bytes()[:-9])
    refused = deployment.run("sms", "publish", file, check=False)
    assert (refused.returncode, "damaged" in refused.stderr) == (2, True)
    model.save(file)
    deployment.send("sms.inbound", [{"text": HAM, "n": n} for n in range(3000)])
    deployment.read(*VERDICTS, at_least=1)
    deployment.run("sms", "publish", file, "--force")
    everywhere(workers, HAM, "model", model.name)
    deployment.send("sms.inbound", [{"text": HAM, "n": n} for n in range(3000, 6000)])
    rows = deployment.read_json(*VERDICTS, at_least=6000)
    assert sorted(row["n"] for row in rows) == list(range(6000))
    assert {row["model"] for row in rows if row["n"] == 0} == {starter}
    assert {row["model"] for row in rows if row["n"] >= 3000} == {model.name}

    # Only something other than `publish` can put a damaged model on the topic.
    deployment.send("siftstream.sms-models.shared", [b"junk"], key=b"use/broken")
    eventually(lambda: first.metric("siftstream_sms_unreadable_state") == 1)
    texts = [
        {"text": text} for text in (HAM, SPAM, CODE, "call me now", "prune the roses in the garden")
    ]
    before = first.http.post("/v1/sms/classify", json=texts).json()
    assert [row["verdict"] for row in before] == ["ham", "ham", "ham", "spam", "spam"]
    second.stop()
    first.stop(signal.SIGKILL)
    third = deployment.start("--lanes", "sms", ready=False)
    # It answers once it has the shared state, long before the killed worker's session ends.
    eventually(lambda: any(third.readiness().values()) and "verdict" in classify(third, HAM))
    assert third.http.post("/v1/sms/classify", json=texts).json() == before
    assert classify(third, HAM, sender="00442079460001")["verdict"] == "spam"

    assert deployment.run("sms", "restore", "nonesuch", check=False).returncode == 2
    deployment.run("sms", "restore", "default")
    everywhere([third], HAM, "model", starter)
    restored = third.http.post("/v1/sms/models/restore", json={"model": model.name}).json()
    assert (restored["model"], restored["corrections"]) == (model.name, 2)
    rows = json_lines(deployment.run("sms", "models").stdout)
    assert [(row["model"], row["active"]) for row in rows[:2]] == [
        (model.name, True),
        ("default", False),
    ]
    assert third.metric("siftstream_sms_model_info", model=model.name) == 1


def test_recent_verdicts_are_masked_and_corrected_by_their_place(deployment):
    worker = deployment.start("--lanes", "sms")
    assert worker.http.get("/v1/sms/verdicts").json() == []
    parts = [
        {"id": f"part {n}", "text": text, "part": {"ref": 1, "index": n, "total": 2}}
        for n, text in enumerate(HALVES, 1)
    ]
    records = [
        {"id": "code", "text": CODE, "recipient": "+447700900555", "note": "482913"},
        {"id": "mixed", "text": "Use code K7PW3Q to open the gate \ud83d"},
        {"id": "spam", "text": SPAM, "siftstream_reason": "allow_list"},
    ]
    deployment.send("sms.inbound", records + parts, partition=2)
    deployment.read(*VERDICTS, at_least=5)

    answer = worker.http.get("/v1/sms/verdicts")
    rows = {row["id"]: row for row in answer.json()}
    shown = json.dumps([[row["text"], row["recipient"], row["evidence"]] for row in rows.values()])
    assert not any(secret in shown.lower() for secret in ("482913", "900555", "k7pw", "ktpweq"))
    assert rows["code"]["text"] == CODE.replace("482913", "••••••")
    assert (rows["spam"]["text"], rows["spam"]["reason"]) == (SPAM, None)
    assert all(row["evidence"] for row in rows.values())
    newest = worker.http.get("/v1/sms/verdicts?limit=1&verdict=spam").json()
    assert [row["id"] for row in newest] == ["part 2"]

    for name, label, text in (("code", "spam", CODE), ("part 1", "ham", "".join(HALVES))):
        place = {field: rows[name][field] for field in ("topic", "partition", "offset")}
        [made] = worker.http.post("/v1/sms/corrections", json=place | {"label": label}).json()[
            "corrections"
        ]
        explained = worker.http.post("/v1/sms/explain", json={"text": text}).json()
        assert (explained["verdict"], explained["reason"]) == (label, "correction")
        assert "482913" not in worker.http.get("/v1/sms/corrections").text
        assert worker.http.delete(f"/v1/sms/corrections/{made}").status_code == 200
        assert classify(worker, text)["verdict"] != label
    gone = {"topic": "sms.ham", "partition": 2, "offset": 99, "label": "ham"}
    assert worker.http.post("/v1/sms/corrections", json=gone).status_code == 404
    assert worker.http.post("/v1/sms/corrections", json={"label": "ham"}).status_code == 400
    assert worker.metric("siftstream_sms_feedback_total") == 2
    assert worker.metric("siftstream_sms_score_count") >= 5
    assert "482913" not in worker.log()

"""History, the sample and the review queue, on real workers."""

import signal
import time

from siftstream.sms.live.corrections import correction_id
from siftstream.sms.live.memory import DAY_SECONDS
from tests.sms.live.samples import CODE, HAM, SPAM, gardeners_model
from tests.support.deployment import eventually, json_lines, siftstream


def score(worker, text, **fields):
    return worker.http.post("/v1/sms/classify", json={"text": text} | fields).json()["score"]


def test_history_goes_by_record_time_and_outlives_its_worker(deployment):
    worker = deployment.start("--lanes", "sms")
    for day in range(1, 6):
        sent = {"id": day, "text": HAM, "sender": "+447700900123"}
        deployment.send(
            "sms.inbound", [sent], timestamp=int((time.time() - day * DAY_SECONDS) * 1e3)
        )
    prize = SPAM.partition(" To claim")[0]
    eventually(lambda: score(worker, prize, sender="447700900123") < score(worker, prize))
    sample = deployment.read_json("sms.sample", at_least=6)
    assert [(row["id"], row["weight"]) for row in sample if row["id"]] == [
        (str(day), 1) for day in range(1, 6)
    ]
    worker.stop(signal.SIGKILL)
    worker = deployment.start("--lanes", "sms")
    assert score(worker, prize, sender="447700900123") < score(worker, prize)
    # The report names no sender; the sample knows who sent that text.
    worker.http.post("/v1/sms/corrections", json={"text": HAM, "label": "spam"}).raise_for_status()
    why = worker.http.post(
        "/v1/sms/explain", json={"text": prize, "sender": "+447700900123"}
    ).json()
    assert (why["standing"], why["history"]) == ("reported", 0)


def test_answers_teach_whole_messages_and_can_be_found_previewed_and_undone(deployment, tmp_path):
    worker = deployment.start("--lanes", "sms")
    http = worker.http
    assert http.get("/v1/sms/review").json() == {"messages": [], "by_doubt": False}
    texts = [HAM, SPAM, *(CODE.replace("482913", f"48291{n}") for n in range(10))]
    sent = [{"id": n, "text": text, "sender": "NorthBank"} for n, text in enumerate(texts)]
    deployment.send("sms.inbound", sent)
    deployment.read("sms.sample", at_least=len(sent))

    def ask():
        return {row["id"]: row for row in http.get("/v1/sms/review").json()["messages"]}

    def correct(path="", **report):
        return http.post(f"/v1/sms/corrections{path}", json=report).raise_for_status().json()

    def listed(**query):
        return http.get("/v1/sms/corrections", params=query).json()

    questions = ask()
    assert sorted(questions) == ["0", "1", "11"]
    assert "48291" not in str(questions)
    place = {name: questions["11"][name] for name in ("topic", "partition", "offset")}
    preview = correct("/preview", label="spam", **place)
    assert (preview["to_spam"], preview["to_ham"], listed()["total"]) == (10, 0, 0)
    [code] = correct(label="spam", **place)["corrections"]
    assert sorted(ask()) == ["0", "1"]
    assert code != correction_id(texts[11])
    why = http.post("/v1/sms/explain", json={"text": CODE}).json()
    assert (why["verdict"], why["correction"]["id"]) == ("spam", code)
    assert "48291" not in str(why["correction"])
    [row] = http.get("/v1/sms/messages", params={"id": "11"}).json()["messages"]
    assert row["correction"] == {"id": code, "label": "spam"}

    # A text that was copied with its mask stands for the whole one.
    again = correct(label="ham", text=questions["11"]["text"])
    assert (again["corrections"], again["replaced"][0]["label"]) == ([code], "spam")
    http.delete(f"/v1/sms/corrections/{code}").raise_for_status()
    assert correct(label="spam", correction=code)["replaced"] == [None]
    correct(label="ham", text=HAM)
    assert [listed(search=s)["found"] for s in ("NORTHBANK", "48291", code, "")] == [1, 0, 1, 2]
    assert [row["id"] for row in listed(limit=1, offset=1)["corrections"]] == [code]
    progress = http.get("/v1/sms/review/progress").json()
    assert progress == {"answers": 2, "tested": 2, "model_right": 1, "filter_right": 1}
    exported = json_lines(deployment.run("sms", "corrections").stdout)
    assert [(row["label"], row["text"]) for row in exported] == [("spam", texts[11]), ("ham", HAM)]

    http.post("/v1/sms/policy", json={"action": "block", "sender": "Shady"}).raise_for_status()
    assert correct(label="ham", text=HAM, sender="shady")["overruled_by"] != [None]
    log = tmp_path / "log.csv"
    log.write_text(f'time,sender,text\n1,Shady,Hello\n2,Ana,"{CODE}"\n')
    simulated = json_lines(deployment.run("sms", "simulate", log, "--live").stdout)
    assert [row["reason"] for row in simulated] == ["block_list", "correction"]

    file = tmp_path / "garden.model"
    gardeners_model().save(file)
    shown = siftstream("sms", "publish", file, "--preview", "--url", worker.url)
    assert json_lines(shown.stdout)[0]["to_ham"] == 1
    refused = deployment.run("sms", "publish", file, check=False)
    assert (refused.returncode, "clearly worse" in refused.stderr) == (2, True)
    deployment.run("sms", "publish", file, "--force", "--name", "garden")
    eventually(lambda: http.get("/v1/sms/model").json()["name"] == "garden")
    published = http.get("/v1/sms/models").json()[0]
    for name in ("default", "garden"):
        http.post("/v1/sms/models/restore", json={"model": name}).raise_for_status()
    restored = http.get("/v1/sms/models").json()[0]
    assert restored["chosen"] > restored["time"] == published["time"]
    deployment.run("sms", "retrain", "--name", "march")
    eventually(lambda: http.get("/v1/sms/model").json()["name"] == "march")
    event = http.get("/v1/audit").json()["events"][0]
    assert (event["path"], event["request"]["name"]) == ("sms publish", "march")

"""History, the sample and the review queue, on real workers."""

import signal
import time

from siftstream.sms.live.memory import DAY_SECONDS
from tests.sms.live.samples import HAM, SPAM
from tests.support.deployment import eventually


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

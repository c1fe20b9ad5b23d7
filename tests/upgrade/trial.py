"""`make upgrade`: the last release fills every lane, and this one takes over worker by worker."""

import os
import time
from collections import Counter
from functools import partial

import pytest

from tests.faults import audit
from tests.faults.traffic import Sender, records
from tests.support.deployment import Deployment, eventually

COUNT = 60_000
LESSON = {"text": "Minutes of the allotment society, as promised", "label": "spam"}
BLOCKED = "+442079460001"


@pytest.mark.timeout(900)
def test_a_rolling_upgrade_loses_and_repeats_nothing(deployment, tmp_path):
    site, release = deployment, (os.environ["SIFTSTREAM_RELEASE"], "serve")
    old = [site.start(command=release) for _ in range(2)]
    sender = Sender(site, records(COUNT), rationed=True)
    sender.ration(COUNT // 2, 0)
    sender.start()
    fill_the_rest(site, old[0])

    sender.ration(COUNT // 2, COUNT // 2)
    for leaving in old:
        new = site.start()
        assert len(new.http.get("/v1/overview").json()["workers"]) == 3
        time.sleep(5)
        assert leaving.stop() == 0
    sender.finish()
    audit.wait_until_drained(site)
    new.wait_until_ready()

    audit.check_sms(site, COUNT)
    audit.check_periodic_results(site, new)
    for message in (LESSON, {"text": "See you at lunch", "sender": BLOCKED}):
        assert new.http.post("/v1/sms/classify", json=message).json()["verdict"] == "spam"
    letters = Counter(letter["cause"] for letter in site.dead_letters())
    assert letters == {"not_json": 2, "not_object": 1}
    assert new.http.get("/v1/dead-letters").json()["letters"] == 2

    stored = audit.stored(site, new)
    with Deployment(site.brokers, f"calm-{site.prefix}", tmp_path) as calm:
        audit.check_state_equals_undisturbed(calm, COUNT, stored, upgraded=True)


def has_run(worker, lane, name):
    query = {"collection": name, "wait": True}
    return worker.http.post(f"/v1/{lane}/run", params=query, timeout=600).status_code == 200


def fill_the_rest(site, worker):
    """Results of periodic runs, a correction, a listing, and dead letters, one replayed."""
    for lane in ("docs", "graph", "rules"):
        for name in audit.COLLECTIONS:
            eventually(partial(has_run, worker, lane, name), 600)
    site.send("sms.feedback", [LESSON])
    worker.http.post(
        "/v1/sms/senders", json={"sender": BLOCKED, "list": "block"}
    ).raise_for_status()
    site.send("sms.inbound", [b"{oops"])
    site.dead_letters(at_least=1)
    worker.http.post("/v1/dead-letters/replay").raise_for_status()
    site.send("sms.inbound", [b"[]"])
    site.dead_letters(at_least=3)

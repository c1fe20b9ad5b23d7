"""Writes that HTTP callers wait for."""

from tests.support.burst import statuses_at_once
from tests.support.deployment import eventually


def test_a_burst_is_merged_and_one_too_large_fails_alone(deployment, start_tally):
    notes = "siftstream.tally.shared"
    deployment.create_topic(notes, 1, cleanup_policy="compact", max_message_bytes=5000)
    worker = start_tally(deployment)
    texts = ["x" * 6000 if number == 700 else "short" for number in range(2001)]

    puts = [(f"/v1/tally/notes/{n}", {"params": {"text": text}}) for n, text in enumerate(texts)]
    assert statuses_at_once(worker.url, "PUT", puts) == [200] * 700 + [413] + [200] * 1300
    assert len(deployment.read(notes)) == 2000
    eventually(lambda: len(worker.http.get("/v1/tally/notes").json()) == 2000)

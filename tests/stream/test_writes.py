"""Writes that HTTP callers wait for."""

import asyncio
import time

import pytest

from siftstream.kafka.deadlines import Deadlines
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


def test_a_burst_of_gateway_calls_is_accepted_and_judged(deployment):
    worker, ids = deployment.start("--lanes", "sms"), [f"SM{number}" for number in range(2000)]
    forms = [{"MessageSid": id_, "From": "+1", "To": id_, "Body": "See you at 8"} for id_ in ids]

    posts = [("/v1/sms", {"data": form}) for form in forms]
    assert statuses_at_once(worker.url, "POST", posts) == [200] * len(ids)
    verdicts = deployment.read_json("sms.ham", "sms.spam", at_least=len(ids))
    assert sorted(verdict["id"] for verdict in verdicts) == sorted(ids)


@pytest.mark.parametrize("is_answered", [True, False])
def test_a_busy_loop_does_not_use_up_a_writes_time_but_silence_does(is_answered):
    async def write():
        confirmations = [asyncio.get_running_loop().create_future() for _ in range(2)]
        waiting = asyncio.create_task(Deadlines().wait(confirmations, 0.5))
        for _ in range(4):
            await asyncio.sleep(0)
            time.sleep(0.2)
        for confirmed in confirmations[: 2 if is_answered else 1]:
            confirmed.set_result(None)
        await asyncio.wait([waiting])
        return waiting.exception()

    assert isinstance(asyncio.run(write()), type(None) if is_answered else TimeoutError)

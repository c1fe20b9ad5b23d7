"""Writes that HTTP callers wait for."""

import asyncio

import aiohttp

from tests.support.deployment import eventually


def put_at_once(worker, texts):
    async def put(session, number, text):
        async with session.put(f"/v1/tally/notes/{number}", params={"text": text}) as answer:
            return answer.status

    async def put_all():
        unlimited = aiohttp.TCPConnector(limit=0)
        async with aiohttp.ClientSession(worker.url, connector=unlimited) as session:
            return await asyncio.gather(*(put(session, *note) for note in enumerate(texts)))

    return asyncio.run(put_all())


def test_a_burst_is_merged_and_one_too_large_fails_alone(deployment, start_tally):
    notes = "siftstream.tally.shared"
    deployment.create_topic(notes, 1, cleanup_policy="compact", max_message_bytes=5000)
    worker = start_tally(deployment)
    texts = ["x" * 6000 if number == 700 else "short" for number in range(2001)]

    assert put_at_once(worker, texts) == [200] * 700 + [413] + [200] * 1300
    assert len(deployment.read(notes)) == 2000
    eventually(lambda: len(worker.http.get("/v1/tally/notes").json()) == 2000)

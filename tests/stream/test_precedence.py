import asyncio
import itertools
from types import SimpleNamespace

import pytest

from siftstream.runtime import precedence


@pytest.mark.parametrize(
    ("backlog_seconds", "stopping", "waited"),
    [(0, False, 1), (3, False, 4), (1000, False, 10), (1000, True, 1)],
)
def test_sampling_waits_out_a_burst_but_no_flood(monkeypatch, backlog_seconds, stopping, waited):
    order, pauses = precedence.Precedence(), []

    async def sleep(seconds):
        pauses.append(seconds)
        if sum(pauses) <= backlog_seconds:
            order.note_backlog()

    monkeypatch.setattr(precedence, "asyncio", SimpleNamespace(sleep=sleep))
    monkeypatch.setattr(precedence, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    asyncio.run(order.give_way(lambda: stopping, 10))
    assert sum(pauses) == waited

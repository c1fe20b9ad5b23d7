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


@pytest.mark.parametrize(
    ("worked", "backlog", "turn"), [(0.1, False, 0.0001), (0.9, False, 0.002), (0.1, True, 0.002)]
)
def test_turns_are_short_unless_only_the_rate_counts(monkeypatch, worked, backlog, turn):
    clock, turns = SimpleNamespace(monotonic=lambda: 0, thread_time=lambda: 0), []
    monkeypatch.setattr(precedence, "time", clock)
    monkeypatch.setattr(precedence, "sys", SimpleNamespace(setswitchinterval=turns.append))
    order = precedence.Precedence()
    clock.monotonic, clock.thread_time = lambda: 1, lambda: worked
    if backlog:
        order.note_backlog()
    asyncio.run(order.set_turns())
    assert turns == [turn]

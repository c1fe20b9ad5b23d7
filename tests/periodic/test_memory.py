import asyncio
import queue

from siftstream.collections.budget import BUDGET, Budget
from siftstream.collections.job import Item
from siftstream.collections.launcher import Launcher, Run


def test_a_run_that_outgrows_its_share_is_stopped(monkeypatch):
    monkeypatch.setattr(BUDGET, "work_limit", 1)
    monkeypatch.setattr(BUDGET, "work", {})
    done = queue.Queue()
    run = Run(print, {}, [Item("a", b"", b"", None, 0, 0, 0)], False, 60, done.put)
    Launcher().submit(run, requested=True, first=True)
    assert "needs more memory" in done.get(timeout=60).error
    assert not BUDGET.work


def test_requests_wait_until_they_fit_and_one_alone_always_does():
    budget, together = Budget(), []
    budget.work_limit = 100

    async def request(size):
        async with budget.working(size):
            together.append(sorted(budget.work.values()))
            await asyncio.sleep(0)

    async def requests():
        await asyncio.gather(*map(request, (60, 40, 500)))

    asyncio.run(requests())
    assert together == [[60], [40, 60], [500]]

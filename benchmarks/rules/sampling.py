"""What sampling the filter's verdicts for why-spam costs."""

import itertools
import time
from types import SimpleNamespace

from benchmarks.report import table
from siftstream.rules.why_spam.sampling import Sampler
from siftstream.sms import demo

_FLOOD = 200_000


def run():
    table(f"Sampling {_FLOOD:,} verdicts a second", [_sampling(seconds) for seconds in (5, 60)])


def _sampling(seconds):
    """The sampler alone, on a simulated clock, in ten batches a second."""
    messages = itertools.chain.from_iterable(demo.traffic(0))
    batch = [
        SimpleNamespace(value=value, timestamp=0)
        for _, _, value in itertools.islice(messages, _FLOOD // 10)
    ]
    Sampler(100, 1).derive("ham", batch, 0)
    sampler = Sampler(50_000, 86_400, clock=itertools.count(0, 0.1).__next__)
    started = time.process_time()
    taken = sum(len(sampler.derive("ham", batch, 0)) for _ in range(10 * seconds))
    each = (time.process_time() - started) / (_FLOOD * seconds) * 1e6
    return {"seconds of flood": seconds, "rows taken": taken, "µs a verdict": each}

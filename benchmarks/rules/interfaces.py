"""Mining and applying through Python, the command line, Kafka and HTTP; the cost of why-spam."""

import itertools
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import orjson

from benchmarks.report import data_file, kafka, table
from benchmarks.rules.scale import command
from siftstream import rules
from siftstream.rules.sending import keyed_records
from siftstream.rules.why_spam.sampling import Sampler
from siftstream.sms import demo
from tests.support.deployment import eventually

_FLOOD = 200_000


def run(data):
    paths = [data_file(data, "rules", f"{name}.csv") for name in ("hepatitis", "adult")]
    rules.mine(rules.read_table(paths[0]))
    with kafka() as deploy, deploy() as deployment:
        worker = deployment.start("--lanes", "rules")
        timed = {path.stem: _local(path) | _served(path, deployment, worker) for path in paths}
    steps = next(iter(timed.values()))
    table(
        "Seconds", [{"step": step} | {name: timed[name][step] for name in timed} for step in steps]
    )
    table(f"Sampling {_FLOOD:,} verdicts a second", [_sampling(seconds) for seconds in (5, 60)])


def _timed(function):
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def _local(path):
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "rules.json")
        return {
            "Python: read and mine": _timed(lambda: rules.mine(rules.read_table(path))),
            "rules mine": command("mine", path, "--out", saved)[1],
            "rules apply": command("apply", saved, path)[1],
            "rules evaluate": command("evaluate", path)[1],
        }


def _served(path, deployment, worker):
    http, query = worker.http, {"collection": path.stem}
    records = [orjson.loads(value) | query for _, value in keyed_records(path)]
    values, asked = list(map(orjson.dumps, records)), records[:1000]

    def store():
        deployment.send("rules.records", values)
        status = lambda: http.get("/v1/rules/status", params=query).json()  # noqa: E731
        eventually(lambda: status().get("items") == len(records))

    def post(route, **options):
        http.post(f"/v1/rules/{route}", **options).raise_for_status()

    return {
        "Kafka: send until stored": _timed(store),
        "HTTP: run and wait": _timed(lambda: post("run", params=query | {"wait": True})),
        "HTTP: apply to one row": _timed(lambda: post("apply", params=query, json=asked[0])),
        "HTTP: apply to up to 1,000": _timed(lambda: post("apply", params=query, json=asked)),
    }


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

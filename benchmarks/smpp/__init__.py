"""The SMPP proxy, beside a direct connection and beside Jasmin with an interceptor."""

import gc
import tempfile
from pathlib import Path

import psutil

from benchmarks.report import data_file, kafka, table
from benchmarks.smpp import load
from benchmarks.sms_live.corpora import labelled
from siftstream.broker.ports import free_port
from tests.sms.gateways.jasmin import jasmin
from tests.support.deployment import eventually

_INTERCEPTOR = Path(__file__).with_name("interceptor.txt")


def run(data: Path) -> None:
    submits = load.submits(labelled(data_file(data, "sms"), "UCI")[0])
    # Collecting among these would pause the client, and count as delay.
    gc.freeze()
    with kafka() as deployment, deployment() as site, load.centre() as centre:
        port = free_port()
        flags = "--smpp-port", port, "--smpp-upstream", f"127.0.0.1:{centre}"
        worker = site.start("--lanes", "sms", *flags)
        rates, delays = [], []
        for name, target in (("direct", centre), ("siftstream", port)):
            delays += [_delays(name, target, submits, rate) for rate in (100, 2000)]
            rates += _rates(name, target, submits, worker)
        _check_all_recorded(site, worker)
        with tempfile.TemporaryDirectory() as folder, jasmin(Path(folder)) as gateway:
            script = Path(folder) / "interceptor.py"
            script.write_text(_INTERCEPTOR.read_text().replace("WORKER_PORT", str(worker.port)))
            gateway.route_to(centre, "jasmin")
            gateway.add("mtinterceptor", type="DefaultInterceptor", script=f"python3({script})")
            delays.append(_delays("Jasmin", gateway.smpp_port, submits, 100))
            rates += _rates("Jasmin", gateway.smpp_port, submits, worker)
    table(f"As fast as {load.BINDS} binds can submit", rates)
    table("From a submit to its response", delays)


def _rates(name, port, submits, worker):
    process = psutil.Process(worker.process.pid)
    for window in (10, 100):
        before = sum(process.cpu_times()[:2])
        result = load.saturate(port, submits, window)
        used = sum(process.cpu_times()[:2]) - before
        yield {
            "through": name,
            "window": window,
            "submits a second": result.count / result.seconds,
            "refused": f"{result.refused / result.count:.1%}",
            "worker's µs a submit": used / result.count * 1e6 if name != "direct" else "",
        }


def _delays(name, port, submits, rate):
    median, p99 = load.delays(port, submits, rate)
    return {"through": name, "a second": rate, "median ms": median, "p99 ms": p99}


def _check_all_recorded(site, worker):
    """A proxy that skipped its work would be fast too."""
    assert worker.metric("siftstream_smpp_unjudged_total") == 0
    assert worker.metric("siftstream_sms_unrecorded_total") == 0
    judged = worker.metric("siftstream_sms_classified_total")
    eventually(lambda: sum(1 for _ in site.messages("sms.inline")) >= judged > 0)

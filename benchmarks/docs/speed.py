"""From a file to printed clusters, as a user runs it."""

import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import orjson
import psutil
from sklearn.metrics import normalized_mutual_info_score

from benchmarks.docs import corpora
from benchmarks.report import table
from tests.support.deployment import ROOT, SIFTSTREAM

PEER = (sys.executable, Path(__file__).with_name("peers.py"))


def run(data, sizes=(100, 20_000, 200_000), peer_up_to=20_000):
    with tempfile.TemporaryDirectory() as folder:
        files = [("bbc_news", corpora.path_of(data, "bbc_news"), corpora.load(data, "bbc_news")[1])]
        for size in sizes:
            path = Path(folder, f"{size}.jsonl")
            files.append((f"{size:,} spliced articles", path, write(data, size, path)))
        timed([*SIFTSTREAM, "docs", "cluster", files[1][1]], files[1][2], folder)
        rows = []
        for name, path, labels in files:
            ours = [*SIFTSTREAM, "docs", "cluster", path]
            commands = {
                "siftstream, k found": ours,
                "siftstream, k given": [*ours, "--clusters", 5],
            }
            if len(labels) <= peer_up_to:
                commands["LSA k-means, k given"] = [*PEER, path, 5]
            rows += [
                {"file": name, "program": title} | timed(command, labels, folder)
                for title, command in commands.items()
            ]
    table("From a file to clusters", rows)


def write(data, size, path):
    labels = []
    # One emoji makes Python store a whole text at four bytes a character, and real feeds have them.
    endings = itertools.cycle([" 🙂", *[""] * 999])
    with path.open("wb") as lines:
        for record, label in corpora.spliced_news(data, size):
            record["text"] += next(endings)
            lines.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
            labels.append(label)
    return labels


def timed(command, labels, folder):
    output, peak = Path(folder, "output"), 0
    started = time.monotonic()
    with output.open("wb") as lines:
        process = psutil.Popen(
            list(map(str, command)), stdout=lines, stdin=subprocess.DEVNULL, cwd=ROOT
        )
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
    seconds = time.monotonic() - started
    assert process.returncode == 0
    clusters = [orjson.loads(line)["cluster"] for line in output.read_bytes().splitlines()]
    return {
        "seconds": seconds,
        "peak MB": peak / 1e6,
        "NMI": normalized_mutual_info_score(labels, clusters),
    }

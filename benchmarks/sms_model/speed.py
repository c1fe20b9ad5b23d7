"""Scoring per CPU-second, and the time and memory that training takes."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

import psutil

from benchmarks.report import data_file, table
from benchmarks.sms_model.corpora import labelled, nus_chat
from benchmarks.sms_model.filters import FILTERS
from siftstream.sms import Model

LARGE = 500_000


def rate(flag, texts, batch):
    """The best of three passes. No filter here keeps anything from one message to the next."""
    flag(texts[:10])
    seconds = []
    for _ in range(3):
        start = time.process_time()
        for first in range(0, len(texts), batch):
            flag(texts[first : first + batch])
        seconds.append(time.process_time() - start)
    return len(texts) / min(seconds)


def scoring(data: Path) -> None:
    uci = labelled(data, "SMSSpamCollection")
    model = Model.starter()
    filters = {name: learn(*uci) for name, learn in FILTERS.items() if name != "siftstream"}
    filters = {"siftstream": lambda texts: model.score(texts) >= model.threshold, **filters}
    distinct = list(dict.fromkeys(uci[0]))
    cases = {
        "UCI": (distinct, 10_000),
        "NUS chat": (list(nus_chat(data)[:10_000]), 10_000),
        "DS_latest": (list(dict.fromkeys(labelled(data, "DS_latest.csv.gz")[0]))[:5000], 10_000),
        "UCI, one at a time": (distinct[:300], 1),
    }
    rows = [
        {"messages": name, **{peer: rate(flag, *case) for peer, flag in filters.items()}}
        for name, case in cases.items()
    ]
    table("Messages scored per CPU-second", rows)


def spliced(data: Path, count: int) -> str:
    """Halves of real messages of the same class joined at random, one in four of them spam."""
    texts, spam = labelled(data, "DS_latest.csv.gz")
    pools = {"spam": list(texts[spam]), "ham": [*texts[~spam], *nus_chat(data)]}
    random, lines = Random(0), []
    for label in random.choices(["ham", "spam"], [3, 1], k=count):
        first, second = (text.split() for text in random.choices(pools[label], k=2))
        words = first[: len(first) // 2 + 1] + second[len(second) // 2 :]
        lines.append(f"{label}\t{' '.join(words)}\n")
    return "".join(lines)


def training(data: Path) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        large, out = Path(folder) / "large.tsv", Path(folder) / "model"
        large.write_text(spliced(data, LARGE), encoding="utf-8")
        for count, path in ((5574, data_file(data, "sms", "SMSSpamCollection")), (LARGE, large)):
            command = [sys.executable, "-m", "siftstream.app", "sms", "train", path, "--out", out]
            start = time.perf_counter()
            child, peak = psutil.Popen(command, stdout=subprocess.DEVNULL), 0
            while child.poll() is None:
                peak = max(peak, child.memory_info().rss)
                time.sleep(0.02)
            assert child.returncode == 0, "training failed"
            rows.append(
                {
                    "messages": count,
                    "seconds": time.perf_counter() - start,
                    "peak MB": peak / 2**20,
                    "model MB": out.stat().st_size / 1e6,
                }
            )
    table("sms train", rows)


def run(data: Path) -> None:
    scoring(data)
    training(data)

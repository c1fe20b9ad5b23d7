"""Large and sparse tables through the command line, start-up and reading included."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import orjson
import psutil

from benchmarks.report import table
from tests.support.deployment import SIFTSTREAM
from tests.support.planted import PLANTED, count_found, planted_table


def command(*arguments):
    """Its output, seconds and peak memory in MB."""
    with tempfile.TemporaryFile() as output:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [*SIFTSTREAM, "rules", *map(str, arguments)], stdout=output, stderr=subprocess.DEVNULL
        )
        # Sampled, because the kernel's own peak starts from that of the parent.
        while process.status() != psutil.STATUS_ZOMBIE:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
        assert process.wait() == os.EX_OK, arguments
        seconds = time.perf_counter() - started
        output.seek(0)
        return output.read(), seconds, peak // 10**6


def write_csv(path, columns):
    with path.open("w") as file:
        file.write(",".join(columns) + "\n")
        file.writelines(",".join(row) + "\n" for row in zip(*columns.values(), strict=True))


def run():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for verb, size, missing in (
            ("mine", 2000, 0.7),
            ("analyse", 2000, 0.7),
            ("analyse", 2000, 0.1),
            ("mine", 100_000, 0.1),
            ("mine", 1_000_000, 0.1),
        ):
            write_csv(path, planted_table(size, missing))
            if not rows:
                command(verb, path)
            output, seconds, memory = command(verb, path)
            row = {"command": verb, "rows": size, "missing": f"{missing:.0%}"}
            row |= {"seconds": seconds, "peak MB": memory}
            if verb == "mine":
                mined = list(map(orjson.loads, output.splitlines()))
                row |= {
                    "rules": len(mined),
                    "planted found": f"{count_found(mined)} of {len(PLANTED)}",
                }
            rows.append(row)
    table("30 attributes, 2% noise", rows)

"""Each lane's main job by Python, command, Kafka and HTTP, and every command on a small file."""

import os
from pathlib import Path

from benchmarks.interfaces import commands, lanes


def run(data: Path) -> None:
    """SIFTSTREAM_LANES, such as `graph,rules`, leaves out the other lanes."""
    chosen = os.environ.get("SIFTSTREAM_LANES", "sms,xml,docs,graph,rules").split(",")
    commands.report(data, chosen)
    lanes.report(data, chosen)

"""Each lane's main job by Python, command, Kafka and HTTP, and every command on a small file."""

from pathlib import Path

from benchmarks.interfaces import commands, lanes


def run(data: Path) -> None:
    commands.report(data)
    lanes.report(data)

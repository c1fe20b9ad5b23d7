"""Document clustering: quality and speed beside scikit-learn and tomotopy."""

from pathlib import Path

from benchmarks.docs import quality, sampler, speed, stream


def run(data: Path) -> None:
    quality.run(data)
    sampler.run(data)
    speed.run(data)
    stream.run(data)

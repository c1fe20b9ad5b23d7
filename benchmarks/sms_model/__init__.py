"""The SMS model beside scikit-learn and fastText: accuracy, robustness, the starter, and speed."""

from pathlib import Path


def run(data: Path) -> None:
    from benchmarks.sms_model import accuracy, by_time, speed, starter

    accuracy.run(data)
    by_time.run(data)
    starter.run(data)
    speed.run(data)

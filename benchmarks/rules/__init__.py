"""The rules lane beside pruned CART and RIPPER, and on planted rules."""

from pathlib import Path

from benchmarks.rules import accuracy, scale


def run(data: Path) -> None:
    accuracy.run(data)
    scale.run()

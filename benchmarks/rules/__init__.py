"""The rules lane beside pruned CART and RIPPER, on planted rules, and through each interface."""

from pathlib import Path

from benchmarks.rules import accuracy, interfaces, scale


def run(data: Path) -> None:
    accuracy.run(data)
    scale.run()
    interfaces.run(data)

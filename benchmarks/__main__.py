"""`python -m benchmarks DATA [NAME...]`: runs each named benchmark, or all, and prints tables."""

import importlib
import pkgutil
import sys
from pathlib import Path

NAMES = [
    module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.ispkg
]


def main(data: str = "", *names: str) -> None:
    if not data or not Path(data).is_dir() or set(names) - set(NAMES):
        sys.exit(
            f'usage: make bench DATA=folder [ONLY="{" ".join(NAMES)}"]; see docs/benchmarks.md'
        )
    for name in names or NAMES:
        importlib.import_module(f"benchmarks.{name}").run(Path(data))


if __name__ == "__main__":
    main(*sys.argv[1:])

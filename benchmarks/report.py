"""What all benchmarks share: their data, their Kafka and their Markdown tables."""

import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

from siftstream.broker.embedded import EmbeddedKafka
from tests.support.deployment import Deployment


def data_file(data: Path, lane: str, name: str = "") -> Path:
    """DATA holds a folder for each lane, or is that folder itself."""
    path = (data / lane if (data / lane).is_dir() else data) / name
    if not path.exists():
        sys.exit(f"{path} is missing; docs/benchmarks.md lists the data")
    return path


def seconds_of(function) -> float:
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def table(title: str, rows: list[dict]) -> None:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{' --- |' * len(columns)}")
    for row in rows:
        print(f"| {' | '.join(_cell(row.get(column, '')) for column in columns)} |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 100 else f"{value:,.0f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


@contextmanager
def kafka(properties=None):
    """A throwaway broker; yields a function that opens a deployment under a fresh prefix."""
    with (
        tempfile.TemporaryDirectory() as folder,
        EmbeddedKafka(Path(folder), properties=properties) as broker,
    ):
        yield lambda: Deployment(broker.address, f"b{uuid.uuid4().hex[:8]}.", Path(folder))

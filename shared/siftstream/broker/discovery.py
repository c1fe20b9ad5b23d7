"""Lets commands find the embedded Kafka that `serve` or `demo` is running."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import platformdirs

from siftstream.errors import UserError
from siftstream.program.settings import KafkaSettings


def _folder() -> Path:
    return platformdirs.user_state_path("siftstream") / "running"


@contextmanager
def announced(address: str) -> Iterator[None]:
    """The file is locked for as long as its writer lives, so a stale one misleads nobody."""
    _folder().mkdir(parents=True, exist_ok=True)
    path = _folder() / str(os.getpid())
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        print(address, file=file, flush=True)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def with_brokers(kafka: KafkaSettings) -> KafkaSettings:
    """The settings as given if they name brokers, or else with the running embedded Kafka."""
    if kafka.brokers:
        return kafka
    addresses = []
    for path in _folder().glob("*"):
        with suppress(FileNotFoundError), path.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                addresses.append(file.read().strip())
    if not addresses:
        raise UserError("no embedded Kafka is running: start `siftstream serve`, or pass --brokers")
    if len(addresses) > 1:
        choices = " or ".join(sorted(addresses))
        raise UserError(f"several embedded Kafkas are running: pass --brokers {choices}")
    return replace(kafka, brokers=addresses[0])

"""What a lane declares. The app knows a lane by this alone."""

from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from typer import Typer

from siftstream.kafka.records import KeyValue
from siftstream.kafka.topics import Topic
from siftstream.records.options import AnyReading
from siftstream.runtime.topology import Topology

if TYPE_CHECKING:
    from fastapi import APIRouter

    from siftstream.runtime.runtime import Runtime

Settings = TypeVar("Settings")
Built = TypeVar("Built", bound=Topology)

# An endless series of lists of (topic, key, value), one list a second.
Traffic = Iterator[Sequence[tuple[Topic, bytes | None, bytes | None]]]


@dataclass(frozen=True, kw_only=True)
class Streaming(Generic[Settings, Built]):
    """The parts of a lane that only a worker needs."""

    topology: Callable[[Settings], Built]
    # Served under /v1/<lane>.
    routes: Callable[[Built, "Runtime"], "APIRouter"]
    # Sample traffic, from a seed.
    demo: Callable[[int], Traffic]
    # Runs on the event loop while the brokers can be reached, and anew after each outage.
    background: Callable[[Built, "Runtime"], Coroutine[Any, Any, None]] | None = None
    # Entered when the worker starts, with or without Kafka. It drains on leaving, before the lanes.
    server: Callable[[Built, "Runtime"], AbstractAsyncContextManager[None]] | None = None


@dataclass(frozen=True, kw_only=True)
class Lane(Generic[Settings]):
    name: str
    # A dataclass whose fields are flags of `serve`.
    settings: type[Settings]
    inputs: Sequence[Topic]
    commands: Typer
    # The collections that the lane fills itself, to which users cannot send.
    reserved: Sequence[str] = ()
    # A file as records of one of the inputs, for `send`.
    records: Callable[[Topic, Path, AnyReading], Iterator[KeyValue]]
    # Imports the engine and the metrics, which `--help` must not wait for.
    streaming: Callable[[], Streaming[Settings, Any]]

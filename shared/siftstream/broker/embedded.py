"""Starts and stops KRaft nodes on the loopback address."""

import base64
import fcntl
import re
import shutil
import signal
import subprocess
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from siftstream.broker.java import java_command
from siftstream.broker.ports import free_port, is_listening, require_free
from siftstream.errors import UserError
from siftstream.program.lifeline import tied_to_us

_START_SECONDS = 120
# A write that found no room may leave this much, which is the largest batch.
MIN_FREE_BYTES = 64 * 2**20
_LOG_CONFIG = """\
rootLogger.level=WARN
rootLogger.appenderRef.out.ref=out
appender.out.type=Console
appender.out.name=out
appender.out.layout.type=PatternLayout
appender.out.layout.pattern=%d %p %m%n
"""
# Few and short collections, which otherwise set the p99, and the quick compiler alone, since the
# optimising one competes with the worker for minutes. A heap that has to grow takes long ones.
_JVM_FLAGS = (
    "-Xms1g",
    "-Xmx1g",
    "-XX:MetaspaceSize=128m",
    "-XX:+UseParallelGC",
    "-Xmn384m",
    "-XX:MaxTenuringThreshold=1",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
)


class Node:
    """One broker process. It never outlives this one, even after `kill -9`."""

    def __init__(self, folder: Path, port: int, properties: Mapping[str, object]) -> None:
        self.folder, self.port = folder, port
        self._properties = {**properties, "log.dirs": folder / "logs"}
        self._process: subprocess.Popen[bytes] | None = None
        self._running = ExitStack()

    def launch(self, cluster_id: str, format_arguments: Sequence[str]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        config, log_config = self.folder / "server.properties", self.folder / "log4j2.properties"
        lines = "".join(f"{name}={value}\n" for name, value in self._properties.items())
        # Java reads properties as Latin-1 with \uXXXX escapes.
        config.write_text("".join(c if c.isascii() else _escape(c) for c in lines))
        log_config.write_text(_LOG_CONFIG)
        java = [*java_command(), *_JVM_FLAGS, f"-Dlog4j2.configurationFile={log_config.as_uri()}"]
        with (self.folder / "kafka.log").open("wb") as log:
            if not (self.folder / "logs" / "meta.properties").exists():
                storage = ["kafka.tools.StorageTool", "format", f"--cluster-id={cluster_id}"]
                command = [*java, *storage, "-c", str(config), *format_arguments]
                if subprocess.run(command, stdout=log, stderr=log, check=False).returncode:
                    raise self._failure()
            broker = tied_to_us([*java, "kafka.Kafka", str(config)], log)
            self._process = self._running.enter_context(broker)

    def wait_until_listening(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not is_listening(self.port):
            if not self._process or self._process.poll() is not None or time.monotonic() > deadline:
                raise self._failure()
            time.sleep(0.05)

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        with self._running, suppress(subprocess.TimeoutExpired):
            if self._process:
                self._process.send_signal(how)
                self._process.wait(30)

    def has_ended(self) -> bool:
        return self._process is not None and self._process.poll() is not None

    def is_out_of_space(self) -> bool:
        return shutil.disk_usage(self.folder).free < MIN_FREE_BYTES

    def cause_of_end(self) -> str:
        if self.is_out_of_space():
            return f"the disk that holds {self.folder} is full"
        code = self._process.returncode if self._process else None
        if code and code < 0:
            return f"it was killed by {signal.Signals(-code).name}"
        log = self.folder / "kafka.log"
        failures = re.findall(r"(?m) (?:ERROR|FATAL) (.{1,300})", log.read_text(errors="replace"))
        return f"{failures[-1]}; see {log}" if failures else f"see {log}"

    def _failure(self) -> UserError:
        return UserError(f"the embedded Kafka did not start: {self.cause_of_end()}")


def _escape(character: str) -> str:
    units = character.encode("utf-16-be").hex(" ", 2).split()
    return "".join(f"\\u{unit}" for unit in units)


class EmbeddedKafka:
    """A cluster that lives for a `with` block, with its data in `folder`.

    A `durable` one syncs every write to disk, since it has no replica to fall back on.
    """

    def __init__(
        self,
        folder: Path,
        *,
        port: int | None = None,
        durable: bool = False,
        size: int = 1,
        properties: Mapping[str, object] | None = None,
        format_arguments: Sequence[str] = (),
    ) -> None:
        self._folder = folder.resolve()
        self._durable, self._format_arguments = durable, format_arguments
        self._cluster_id = base64.urlsafe_b64encode(b"\0" + uuid.uuid4().bytes[1:])[:22].decode()
        self._cleanup = ExitStack()
        ports = [port or free_port(), *(free_port() for _ in range(size - 1))]
        controllers = [free_port() for _ in ports]
        self.address = ",".join(f"127.0.0.1:{port}" for port in ports)
        self.nodes = [
            Node(
                self._folder / f"node-{number}",
                port,
                _properties(number, port, controllers, durable) | dict(properties or {}),
            )
            for number, port in enumerate(ports)
        ]

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            try:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                lock = cleanup.enter_context((self._folder / "lock").open("w"))
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UserError(
                    f"another embedded Kafka is using {self._folder}: "
                    "join it with --brokers, or choose another folder with --data"
                ) from None
            except OSError as error:
                raise UserError(f"cannot write to {self._folder}: {error.strerror}") from error
            for node in self.nodes:
                cleanup.callback(node.stop, signal.SIGTERM if self._durable else signal.SIGKILL)
            self.start(*self.nodes)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def start(self, *nodes: Node) -> None:
        """Start nodes, or start them again after `Node.stop`."""
        for node in nodes:
            require_free("127.0.0.1", node.port, "--kafka-port")
            node.launch(self._cluster_id, self._format_arguments)
        for node in nodes:
            node.wait_until_listening()


def _properties(number: int, port: int, controllers: list[int], durable: bool) -> dict[str, object]:
    replicas = min(3, len(controllers))
    in_sync = 2 if replicas == 3 else 1
    return {
        "process.roles": "broker,controller",
        "node.id": number,
        "controller.quorum.voters": ",".join(
            f"{voter}@127.0.0.1:{controller}" for voter, controller in enumerate(controllers)
        ),
        "controller.listener.names": "CONTROLLER",
        "listeners": f"CLIENT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controllers[number]}",
        "listener.security.protocol.map": "CLIENT:PLAINTEXT,CONTROLLER:PLAINTEXT",
        "inter.broker.listener.name": "CLIENT",
        "num.partitions": 4,
        "default.replication.factor": replicas,
        "min.insync.replicas": in_sync,
        "offsets.topic.num.partitions": 2,
        "offsets.topic.replication.factor": replicas,
        # So that the lag of a lane that was off for weeks is still known.
        "offsets.retention.minutes": 10 * 365 * 24 * 60,
        "transaction.state.log.num.partitions": 2,
        "transaction.state.log.replication.factor": replicas,
        "transaction.state.log.min.isr": in_sync,
        "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
        "group.initial.rebalance.delay.ms": 0,
        "group.coordinator.append.linger.ms": 0,
        "log.cleaner.dedupe.buffer.size": 32 * 2**20,
        "socket.send.buffer.bytes": -1,
        "socket.receive.buffer.bytes": -1,
        # After a crash, a node cannot register again until its last session has run out.
        "broker.session.timeout.ms": 4000,
        "broker.heartbeat.interval.ms": 500,
    } | ({"log.flush.interval.messages": 1} if durable else {})

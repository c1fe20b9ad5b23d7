"""A record of the audit topic, which routes and commands both write."""

import getpass
import time
from typing import Any

from pydantic import BaseModel

from siftstream.kafka import commands
from siftstream.kafka.topics import AUDIT
from siftstream.program.settings import KafkaSettings


class AuditEvent(BaseModel):
    """`request` and `answer` are the bodies, with long lists and texts cut and codes masked."""

    version: int = 1
    time: float
    operator: str
    method: str
    path: str
    query: dict[str, str]
    request: Any
    answer: Any


def audit_command(kafka: KafkaSettings, command: str, request: dict[str, Any]) -> None:
    """For a command that goes straight to Kafka. It has no token, so its login names it."""
    event = AuditEvent(
        time=time.time(),
        operator=kafka.kafka_username or _login(),
        method="COMMAND",
        path=command,
        query={},
        request=request,
        answer=None,
    )
    commands.run(kafka, commands.send(kafka, AUDIT, [(None, event.model_dump_json().encode())]))


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        # A container may run under a user id that has no name.
        return "unknown"

"""Choosing and checking TCP ports."""

import random
import socket

from siftstream.errors import UserError


def require_free(host: str, port: int, flag: str) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        reason = (error.strerror or "").partition(" (while")[0].lower()
        raise UserError(
            f"cannot listen on {host}:{port} ({reason}): free it, or choose another with {flag}"
        ) from error


def free_port() -> int:
    # Below the range that outgoing connections use, one of which could take it before we do.
    while True:
        port = random.SystemRandom().randrange(10_000, 32_000)
        try:
            require_free("127.0.0.1", port, "")
        except UserError:
            continue
        return port


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

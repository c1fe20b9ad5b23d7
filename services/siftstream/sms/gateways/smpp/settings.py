"""The proxy's settings."""

import re
from dataclasses import dataclass
from pathlib import Path

from siftstream.errors import UserError
from siftstream.program.settings import is_loopback, setting


@dataclass(frozen=True)
class SmppSettings:
    smpp_port: int | None = setting(
        None, "The SMPP proxy's port. Without it, there is no proxy.", min=1, max=65535
    )
    smpp_upstream: str = setting("", "The SMS centre behind the proxy.", metavar="HOST:PORT")
    smpp_host: str = setting("127.0.0.1", "The address that the proxy listens on.")
    smpp_cert: Path | None = setting(None, "A PEM certificate. With it, clients must use TLS.")
    smpp_key: Path | None = setting(None, "Its PEM key, if that is a separate file.")
    smpp_upstream_tls: bool = setting(False, "Use TLS to the centre.")
    smpp_upstream_ca: Path | None = setting(
        None, "Use TLS to the centre, and trust this PEM file in place of the system's roots."
    )
    smpp_latin1: bool = setting(False, "The centre's default alphabet is Latin-1, not GSM 03.38.")
    smpp_ack_blocked_mo: bool = setting(
        False, "Answer a blocked message from the centre with success, if it retries every error."
    )

    def __post_init__(self) -> None:
        if bool(self.smpp_port) != bool(self.smpp_upstream):
            raise UserError("the SMPP proxy needs both --smpp-port and --smpp-upstream")
        if self.smpp_key and not self.smpp_cert:
            raise UserError("--smpp-key needs --smpp-cert")
        if self.smpp_port:
            host, port = self.smpp_centre
            if port == self.smpp_port and (is_loopback(host) or host == self.smpp_host):
                raise UserError("--smpp-upstream is the proxy's own port: give the centre's")

    @property
    def smpp_centre(self) -> tuple[str, int]:
        address = re.fullmatch(r"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+)):(\d{1,5})", self.smpp_upstream)
        if not address or not 0 < int(address[3]) <= 65535:
            raise UserError(f"--smpp-upstream takes HOST:PORT, not {self.smpp_upstream!r}")
        return address[1] or address[2], int(address[3])

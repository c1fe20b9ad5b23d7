"""Jasmin from `make jasmin`, on Debian's RabbitMQ and Redis, with every listener on loopback."""

import signal
import socket
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx

from siftstream.broker.ports import free_port
from tests.sms.gateways.peers import PASSWORD
from tests.sms.gateways.programs import running
from tests.support.deployment import ROOT, eventually

_BIN = ROOT / ".venv/jasmin/bin"
_RABBITMQ = Path("/usr/lib/rabbitmq/bin/rabbitmq-server")
# Jasmin's wheel lacks this file.
_AMQP_SPEC = Path("/usr/share/amqp/specs/0-9-1/amqp0-9-1.stripped.xml")
_SERVERS = (
    *("interceptor", "client-management", "router", "jcli"),
    *("http-api", "smpp-server", "smpp-server-pb"),
)


class Jasmin:
    def __init__(self, ports, console):
        self.smpp_port, self._ports, self._socket = ports["smpp-server"], ports, console
        # It shows no prompt until it gets a line.
        self._console("")

    def add(self, manager, **values):
        """Add something as on the console: `add("group", gid="all")`."""
        pairs = (f"{name} {value}" for name, value in values.items())
        answer = self._console(f"{manager} -a", *pairs, "ok")
        assert "Successfully" in answer, answer

    def route_to(self, port, account):
        """Send what the user `acme` submits to this SMPP port."""
        self.add("group", gid="all")
        self.add("user", uid="acme", gid="all", username="acme", password=PASSWORD.decode())
        self.add(
            "smppccm", cid="centre", host="127.0.0.1", port=port, username=account,
            password=PASSWORD.decode(), submit_throughput=0,
        )  # fmt: skip
        self._console("smppccm -1 centre")
        self.add("mtrouter", type="DefaultRoute", connector="smppc(centre)", rate=0)
        eventually(lambda: "BOUND_TRX" in self._console("smppccm -l"))

    def send(self, to, text, receipt_url):
        query = {"username": "acme", "password": PASSWORD.decode(), "to": to, "from": "Shop"}
        if any(ord(letter) > 255 for letter in text):
            query |= {"coding": 8, "hex-content": text.encode("utf-16-be").hex()}
        else:
            query["content"] = text
        query |= {"dlr": "yes", "dlr-level": 3, "dlr-method": "GET", "dlr-url": receipt_url}
        url = f"http://127.0.0.1:{self._ports['http-api']}/send"
        answer = httpx.get(url, params=query, trust_env=False, timeout=60)
        assert answer.is_success, answer.text
        return answer.text.split('"')[1]

    def _console(self, *lines):
        for line in lines:
            self._socket.sendall(line.encode() + b"\r\n")
            answer = b""
            while not answer.endswith((b"jcli : ", b"> ")):
                more = self._socket.recv(4096)
                assert more, answer
                answer += more
        return answer.decode(errors="replace")


@contextmanager
def jasmin(folder, more_settings=""):
    for needed in (_BIN / "jasmind.py", _RABBITMQ, _AMQP_SPEC):
        assert needed.exists(), f"{needed} is missing; see docs/gateways.md"
    ports = {name: free_port() for name in (*_SERVERS, "redis", "amqp", "epmd", "erlang")}
    (folder / "jasmin.cfg").write_text(_configuration(ports) + more_settings)
    paths = dict.fromkeys(("LOG_PATH", "STORE_PATH", "CONFIG_PATH"), str(folder))
    throwers = "dlr-thrower", "dlr-lookup", "interceptor-client"
    redis = ["redis-server", "--bind", "127.0.0.1", "--port", ports["redis"], "--save", ""]
    with ExitStack() as servers:
        servers.enter_context(running(redis, ports["redis"], folder))
        servers.enter_context(_rabbitmq(ports, folder))
        for daemon, flags, last_port in (
            ("interceptord.py", [], ports["interceptor"]),
            ("jasmind.py", [f"--enable-{name}" for name in throwers], ports["jcli"]),
        ):
            command = [_BIN / "python", _BIN / daemon, "--config", "jasmin.cfg", *flags]
            # Only on SIGTERM does it remove its lock file.
            servers.enter_context(running(command, last_port, folder, signal.SIGTERM, **paths))
        with socket.create_connection(("127.0.0.1", ports["jcli"]), 60) as console:
            yield Jasmin(ports, console)


def _configuration(ports):
    common = "bind = 127.0.0.1\nlog_level = WARNING"
    servers = "".join(f"[{name}]\nport = {ports[name]}\n{common}\n" for name in _SERVERS)
    return servers.replace("[jcli]\n", "[jcli]\nauthentication = False\n") + (
        f"[interceptor-client]\nport = {ports['interceptor']}\n"
        f"[amqp-broker]\nport = {ports['amqp']}\nspec = {_AMQP_SPEC}\n"
        f"[redis-client]\nport = {ports['redis']}\n"
        "[sm-listener]\nlog_level = WARNING\n"
    )


@contextmanager
def _rabbitmq(ports, folder):
    (folder / "rabbitmq.conf").write_text(f"listeners.tcp.1 = 127.0.0.1:{ports['amqp']}\n")
    environment = {
        "HOME": folder,
        "ERL_EPMD_ADDRESS": "127.0.0.1",
        "ERL_EPMD_PORT": ports["epmd"],
        "ERL_AFLAGS": "-kernel inet_dist_use_interface {127,0,0,1}",
        "RABBITMQ_NODENAME": "rabbit@localhost",
        "RABBITMQ_DIST_PORT": ports["erlang"],
        "RABBITMQ_CONFIG_FILE": folder / "rabbitmq.conf",
        "RABBITMQ_ENABLED_PLUGINS_FILE": folder / "plugins",
        "RABBITMQ_MNESIA_BASE": folder / "mnesia",
        "RABBITMQ_LOG_BASE": folder,
    }
    environment = {name: str(value) for name, value in environment.items()}
    with (
        running(["epmd"], ports["epmd"], folder, **environment),
        running([_RABBITMQ], ports["amqp"], folder, **environment),
    ):
        yield

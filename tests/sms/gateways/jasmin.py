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
    def __init__(self, ports):
        self.smpp_port, self._ports = ports["smpp-server"], ports

    def add(self, manager, **values):
        """Add something as on the console: `add("group", gid="all")`."""
        pairs = (f"{name} {value}" for name, value in values.items())
        assert "Successfully" in (answer := self._console(f"{manager} -a", *pairs, "ok")), answer

    def route_to(self, port, account, connectors=1):
        """Send what the user `acme` submits to this SMPP port."""
        self.add("group", gid="all")
        self.add("user", uid="acme", gid="all", username="acme", password=PASSWORD.decode())
        names = [f"centre{number}" for number in range(connectors)]
        for name in names:
            self.add(
                "smppccm", cid=name, host="127.0.0.1", port=port, username=account,
                password=PASSWORD.decode(), submit_throughput=0,
            )  # fmt: skip
            self._console(f"smppccm -1 {name}")
        self.add("mtrouter", type="DefaultRoute", connector=f"smppc({names[0]})", rate=0)
        eventually(lambda: self._console("smppccm -l").count("BOUND_TRX") == connectors)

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
        with socket.create_connection(("127.0.0.1", self._ports["jcli"]), 60) as console:
            _until_prompt(console)
            for line in lines:
                console.sendall(line.encode() + b"\r\n")
                answer = _until_prompt(console)
        return answer


def _until_prompt(console):
    seen = b""
    while not seen.endswith((b"jcli : ", b"> ")):
        assert (more := console.recv(4096)), seen
        seen += more
    return seen.decode(errors="replace")


@contextmanager
def jasmin(folder, more_settings=""):
    for needed in (_BIN / "jasmind.py", _RABBITMQ, _AMQP_SPEC):
        assert needed.exists(), f"{needed} is missing; see docs/gateways.md"
    ports = {name: free_port() for name in (*_SERVERS, "redis", "amqp", "epmd", "erlang")}
    (folder / "jasmin.cfg").write_text(_configuration(ports) + more_settings)
    paths = dict.fromkeys(("LOG_PATH", "STORE_PATH", "CONFIG_PATH"), str(folder))
    throwers = "dlr-thrower", "dlr-lookup", "deliver-thrower", "interceptor-client"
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
        yield Jasmin(ports)


def _configuration(ports):
    common = "bind = 127.0.0.1\nauthentication = False\nlog_level = WARNING"
    return "".join(f"[{name}]\nport = {ports[name]}\n{common}\n" for name in _SERVERS) + (
        f"[interceptor-client]\nport = {ports['interceptor']}\nusername = None\npassword = None\n"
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

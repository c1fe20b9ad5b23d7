"""Settings are dataclass fields, each of which is a flag and an environment variable too."""

import dataclasses
import functools
import inspect
import ipaddress
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_type_hints

import typer

from siftstream.errors import UserError

Value = TypeVar("Value")
Command = Callable[..., None]


def setting(default: Value, description: str, **option: Any) -> Value:
    """Declare a field; `option` goes to `typer.Option` (`min`, `max`, `metavar`)."""
    return dataclasses.field(default=default, metadata={"help": description, **option})


def secret(description: str) -> str:
    advice = "Set it in the environment, where other users cannot see it."
    return dataclasses.field(default="", repr=False, metadata={"help": f"{description} {advice}"})


def with_settings(**groups: type[Any]) -> Callable[[Command], Command]:
    """Give a command the flags of each settings class, and pass it an instance by that name."""

    def decorate(command: Command) -> Command:
        parameters = [
            parameter
            for name, parameter in inspect.signature(command).parameters.items()
            if name not in groups and parameter.kind is not parameter.VAR_KEYWORD
        ]
        for group in groups.values():
            parameters += _flags(group)

        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            for name, group in groups.items():
                values = {f.name: arguments.pop(f.name) for f in dataclasses.fields(group)}
                arguments[name] = group(**values)
            command(**arguments)

        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _flags(group: type[Any]) -> list[inspect.Parameter]:
    types = get_type_hints(group)
    return [
        inspect.Parameter(
            field.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=field.default,
            annotation=Annotated[
                types[field.name],
                typer.Option(envvar=f"SIFTSTREAM_{field.name.upper()}", **field.metadata),
            ],
        )
        for field in dataclasses.fields(group)
    ]


@dataclass(frozen=True)
class KafkaSettings:
    """How to reach Kafka; every command that talks to it takes these."""

    brokers: str = setting(
        "", "Kafka brokers. Without them, the embedded Kafka.", metavar="HOST:PORT,..."
    )
    prefix: str = setting("", "Goes before every topic, group and transactional id.")
    partitions: int = setting(4, "Partitions of each topic that has to be created.", min=1)
    retention_days: str = setting(
        "",
        "How long topics keep records, existing topics too: DAYS for all but the audit, "
        "TOPIC=DAYS for one, with commas. Without it, new topics keep 7 days, and dead "
        "letters 30.",
        metavar="DAYS,TOPIC=DAYS",
    )
    kafka_tls: bool = setting(False, "Use TLS. Any of the three files below does so too.")
    kafka_ca: Path | None = setting(None, "Trust this PEM file in place of the system's roots.")
    kafka_cert: Path | None = setting(None, "A PEM client certificate.")
    kafka_key: Path | None = setting(None, "Its PEM key, if that is a separate file.")
    kafka_sasl: str = setting("", "PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.", metavar="MECHANISM")
    kafka_username: str = setting("", "The SASL user.")
    kafka_password: str = secret("The SASL password.")

    @property
    def uses_tls(self) -> bool:
        return bool(self.kafka_tls or self.kafka_ca or self.kafka_cert or self.kafka_key)

    @property
    def retentions(self) -> dict[str, int]:
        """Days by topic; those for all other topics are under the empty name."""
        retentions = {}
        for entry in self.retention_days.split(",") if self.retention_days else ():
            parts = re.fullmatch(r"(?:([\w.-]+)=)?([1-9]\d{0,4})", entry.strip())
            if not parts:
                raise UserError(f"--retention-days takes DAYS or TOPIC=DAYS, and not {entry!r}")
            retentions[parts[1] or ""] = int(parts[2])
        return retentions

    def retention_of(self, topic: str) -> int | None:
        """Shortening the traffic's retention must not erase the audit along with it."""
        return self.retentions.get(topic, None if topic == "audit" else self.retentions.get(""))

    def __post_init__(self) -> None:
        self.retention_of("")
        sasl = [self.kafka_sasl, self.kafka_username, self.kafka_password]
        if any(sasl) and not all(sasl):
            raise UserError("SASL needs all of --kafka-sasl, --kafka-username and --kafka-password")
        if self.kafka_sasl.upper() not in ("", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"):
            raise UserError("--kafka-sasl must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")
        if (self.uses_tls or self.kafka_sasl) and not self.brokers:
            raise UserError("TLS and SASL need --brokers: the embedded Kafka offers neither")
        if self.kafka_key and not self.kafka_cert:
            raise UserError("--kafka-key needs --kafka-cert")
        if not re.fullmatch(r"[A-Za-z0-9._-]{0,100}", self.prefix):
            raise UserError("--prefix may hold up to 100 letters, digits, '.', '_' and '-'")
        for broker in self.brokers.split(",") if self.brokers else ():
            address = re.fullmatch(r"(?:\[[0-9a-fA-F:.]+\]|[\w.-]+):(\d+)", broker.strip())
            if not address or int(address[1]) > 65535:
                raise UserError(f"--brokers takes HOST:PORT pairs, and {broker!r} is not one")


@dataclass(frozen=True)
class WorkerSettings:
    lanes: str = setting("", "The lanes to run, with commas. Without it, all.", metavar="NAMES")
    host: str = setting("127.0.0.1", "The address that HTTP listens on.")
    port: int = setting(6066, "The HTTP port.", min=1, max=65535)
    advertise: str = setting(
        "", "Where other workers reach this one. Without it, host and port.", metavar="HOST:PORT"
    )
    data: Path | None = setting(
        None, "Where the embedded Kafka keeps its data. Without it, your user data folder."
    )
    kafka_port: int = setting(9092, "The embedded Kafka's port.", min=1, max=65535)
    memory: int = setting(
        0,
        "MiB that this worker may use. Without it, its container's limit or the machine's memory.",
        min=0,
        metavar="MIB",
    )
    max_crash_share: float = setting(
        0.02, "A partition stops when more of its records than this crash an engine.", min=0, max=1
    )
    verbose: bool = setting(False, "Also log what Faust and the Kafka client report.")
    token: str = secret("The operator's token. Needed to listen on anything but loopback.")
    operator_tokens: str = secret("More operators, for the audit: NAME=TOKEN, with spaces between.")
    reader_tokens: str = secret("The same, for those who may change nothing.")
    gateway_token: str = secret("A token that can only submit and classify messages.")
    twilio_secret: str = secret("Twilio's auth token. Its signature then admits its webhooks.")
    vonage_secret: str = secret("Vonage's signature secret, which does the same for Vonage.")

    def __post_init__(self) -> None:
        if not self.token and not is_loopback(self.host):
            raise UserError(f"listening on {self.host!r} needs a token: set SIFTSTREAM_TOKEN")
        if self.gateway_token and self.token in ("", self.gateway_token):
            raise UserError("SIFTSTREAM_GATEWAY_TOKEN needs a different SIFTSTREAM_TOKEN beside it")
        if (self.twilio_secret or self.vonage_secret) and not self.token:
            raise UserError("a vendor's secret needs SIFTSTREAM_TOKEN, or unsigned requests pass")
        if not re.fullmatch(r"[!-~]*", self.token + self.gateway_token):
            raise UserError("a token may hold only printable ASCII characters, and no spaces")
        tokens = [token for _, token, _ in self.operators()] + [self.gateway_token or " "]
        if len(set(tokens)) < len(tokens):
            raise UserError("two names have the same token")
        if (self.operator_tokens or self.reader_tokens) and not self.token:
            raise UserError("named tokens need SIFTSTREAM_TOKEN beside them")

    def operators(self) -> list[tuple[str, str, bool]]:
        """Each one's name and token, and whether it is read-only."""
        found = [("admin", self.token, False)]
        for tokens, read_only in ((self.operator_tokens, False), (self.reader_tokens, True)):
            for pair in tokens.split():
                if not (named := re.fullmatch(r"([\w.@-]{1,64})=((?:(?!,[\w.@-]+=)[!-~])+)", pair)):
                    raise UserError("named tokens are written NAME=TOKEN, with spaces between")
                found.append((named[1], named[2], read_only))
        return found


@functools.lru_cache(maxsize=16)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"

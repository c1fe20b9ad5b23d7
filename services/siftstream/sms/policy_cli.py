"""The commands that change the policy of a running deployment."""

from datetime import UTC, datetime
from typing import Annotated, Any

import orjson
import typer

from siftstream.program.client import Service
from siftstream.program.settings import with_settings
from siftstream.program.terminal import JsonFlag, command_group, print_rows

app = command_group("")

Senders = Annotated[list[str], typer.Argument(help="Numbers, short codes or names.")]


@app.command()
@with_settings(service=Service)
def allow(senders: Senders, service: Service, as_json: JsonFlag = False) -> None:
    """Deliver all that these senders send."""
    _put_on_list("allow", senders, service, as_json)


@app.command()
@with_settings(service=Service)
def block(senders: Senders, service: Service, as_json: JsonFlag = False) -> None:
    """Take all that these senders send for spam."""
    _put_on_list("block", senders, service, as_json)


@app.command()
@with_settings(service=Service)
def unlist(senders: Senders, service: Service) -> None:
    """Take senders off the allow or block list."""
    for sender in senders:
        service.request("DELETE", "/v1/sms/senders", sender=sender)


@app.command("senders")
@with_settings(service=Service)
def list_senders(service: Service, as_json: JsonFlag = False) -> None:
    """Show the allow and block lists."""
    # The largest page, so that the lists are read at one moment.
    print_dated(list(service.pages("/v1/sms/senders", 200_000, "senders")), as_json)


def _put_on_list(which: str, senders: list[str], service: Service, as_json: bool) -> None:
    entries = [{"sender": sender, "list": which} for sender in senders]
    print_dated(orjson.loads(service.request("POST", "/v1/sms/senders", entries)), as_json)


def print_dated(rows: list[dict[str, Any]], as_json: bool) -> None:
    for row in rows:
        if row["time"]:
            row["time"] = datetime.fromtimestamp(row["time"], UTC).isoformat(timespec="seconds")
    print_rows(rows, as_json)

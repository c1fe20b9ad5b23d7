"""The commands for customers, and for single messages, of a running deployment."""

import itertools
import sys
from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated, Any

import orjson
import typer

from siftstream.errors import UserError
from siftstream.program.client import Service
from siftstream.program.settings import with_settings
from siftstream.program.terminal import JsonFlag, command_group, note, print_rows, wants_json
from siftstream.sms.policy_cli import CustomerFlag, SearchFlag, print_dated

app = command_group("")

_PAGE = 1000
_PLACE = ("topic", "partition", "offset")
_OUTCOME = ("verdict", "shadow", "reason", "policy", "released")
_COLUMNS = ("time", "id", "sender", *_OUTCOME, *_PLACE, "text")
_GROUNDS = (
    "verdict", "shadow", "reason", "policy", "score", "threshold", "model_score", "standing",
    "history", "learned",
)  # fmt: skip
_EVIDENCE = 5

TimeFlag = Annotated[str | None, typer.Option(help="ISO 8601, or how long ago: 90m, 2h, 7d.")]


class Switch(StrEnum):
    ON = "on"
    OFF = "off"


@app.command()
@with_settings(service=Service)
def customers(
    service: Service,
    search: SearchFlag = None,
    since: TimeFlag = None,
    until: TimeFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Show each customer's traffic, blocks and would-be blocks; by default of the last day."""
    query = {"search": search, "since": since, "until": until}
    print_rows(service.pages("/v1/sms/customers", _PAGE, "customers", **query), as_json)


@app.command()
@with_settings(service=Service)
def customer(
    name: str,
    service: Service,
    threshold: Annotated[
        str | None, typer.Option(help="The score from which a message is spam, or `default`.")
    ] = None,
    shadow: Annotated[Switch | None, typer.Option(help="Deliver all, and only mark.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Set a customer's threshold or shadow mode."""
    terms: dict[str, object] = {"customer": name}
    if threshold is not None:
        terms["threshold"] = None if threshold == "default" else threshold
    if shadow is not None:
        terms["shadow"] = shadow == Switch.ON
    print_rows([orjson.loads(service.request("POST", "/v1/sms/customers", terms))], as_json)


@app.command()
@with_settings(service=Service)
def shadow(
    service: Service,
    switch: Annotated[Switch | None, typer.Argument(help="Without it, show which.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Deliver every customer's messages, marked with what would have happened."""
    if switch is not None:
        service.request("POST", "/v1/sms/shadow", {"shadow": switch == Switch.ON})
    print_rows([service.get("/v1/sms/shadow")], as_json)


@app.command()
@with_settings(service=Service)
def find(
    service: Service,
    id: Annotated[str | None, typer.Option(help="The record's own id.")] = None,
    sender: Annotated[str | None, typer.Option(help="In any spelling.")] = None,
    recipient: Annotated[str | None, typer.Option(help="In any spelling.")] = None,
    customer: CustomerFlag = None,
    text: Annotated[str | None, typer.Option(help="Words that stand in it, in any case.")] = None,
    verdict: Annotated[str | None, typer.Option(help="ham or spam.")] = None,
    policy: Annotated[str | None, typer.Option(help="The id of the entry that decided.")] = None,
    shadow: Annotated[
        str | None, typer.Option(help="What it would have been: ham or spam.")
    ] = None,
    since: TimeFlag = None,
    until: TimeFlag = None,
    limit: Annotated[int, typer.Option(min=1, help="Stop after this many.")] = 50,
    as_json: JsonFlag = False,
) -> None:
    """Find messages, the newest first; by default in the last hour. Codes are masked."""
    query = {
        "id": id, "sender": sender, "recipient": recipient, "customer": customer, "text": text,
        "verdict": verdict, "policy": policy, "shadow": shadow, "since": since, "until": until,
        "limit": min(limit + 1, _PAGE),
    }  # fmt: skip
    rows = list(itertools.islice(_messages(service, query), limit + 1))
    if not rows:
        note("No message matches." if since else "None within an hour; --since looks further back.")
    elif rows[limit:]:
        note(f"These are the newest {limit:,}; raise --limit for the rest.")
        del rows[limit:]
    shown = rows if wants_json(as_json) else ({n: row[n] for n in _COLUMNS} for row in rows)
    print_dated(shown, as_json)


@app.command()
@with_settings(service=Service)
def why(
    text: str,
    service: Service,
    sender: str | None = None,
    recipient: str | None = None,
    customer: str | None = None,
    as_json: JsonFlag = False,
) -> None:
    """Show the verdict that the running filter would give a message now, and what decides it."""
    message = {"text": text, "sender": sender, "recipient": recipient, "customer": customer}
    found = service.post("/v1/sms/explain", message)
    if wants_json(as_json):
        print_rows([found], as_json)
        return
    parts = {name: found[name] for name in _GROUNDS} | {
        "correction": found["correction"] and found["correction"]["id"],
        "evidence": [
            f"{each['feature']} {each['weight']:+.1f}" for each in found["evidence"][:_EVIDENCE]
        ],
    }
    print_rows({"part": name, "value": it} for name, it in parts.items() if it is not None)


@app.command()
@with_settings(service=Service)
def release(
    service: Service,
    topic: Annotated[
        str, typer.Argument(help="As `sms find` shows it, like the next two; - reads its output.")
    ],
    partition: Annotated[int | None, typer.Argument()] = None,
    offset: Annotated[int | None, typer.Argument()] = None,
    as_json: JsonFlag = False,
) -> None:
    """Put a blocked message on sms.ham, once; or all that a piped `sms find` lists as spam."""
    if (partition, offset).count(None) != (2 if topic == "-" else 0):
        raise UserError("give a topic, partition and offset from `sms find`, or only -")
    given = {"topic": topic, "partition": partition, "offset": offset}
    places = _piped_spam() if topic == "-" else [given]
    if not places:
        note("None of these messages was blocked.")
    print_rows((service.post("/v1/sms/release", place) for place in places), as_json)


def _piped_spam() -> list[dict[str, Any]]:
    try:
        found = [orjson.loads(line) for line in sys.stdin.buffer if line.strip()]
        return [{name: row[name] for name in _PLACE} for row in found if row["verdict"] == "spam"]
    except (orjson.JSONDecodeError, KeyError, TypeError) as error:
        raise UserError("standard input is not what `sms find` prints into a pipe") from error


def _messages(service: Service, query: dict[str, Any]) -> Iterator[dict[str, Any]]:
    while True:
        page = service.get("/v1/sms/messages", **query)
        yield from page["messages"]
        if not page["next"]:
            return
        query |= {"cursor": page["next"], "since": page["since"]}

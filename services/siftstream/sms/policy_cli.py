"""The commands that change the policy of a running deployment."""

from collections.abc import Iterable
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import orjson
import typer

from siftstream.errors import UserError
from siftstream.program.client import Service
from siftstream.program.settings import with_settings
from siftstream.program.terminal import JsonFlag, command_group, note, print_rows, wants_json
from siftstream.records.options import Reading

app = command_group("")
policy = command_group("Allow or block by sender, recipient, link, number, text or campaign.")
app.add_typer(policy, name="policy")

_PATH = "/v1/sms/policy"
_ENTRIES_A_REQUEST = 10_000
_NOTED_LINES = 10
_TIMES = ("time", "expires", "last_hit")


class Action(StrEnum):
    ALLOW = "allow"
    BLOCK = "block"


def _values(description: str) -> Any:
    return typer.Option(help=f"{description} Repeat it for any of several.")


Senders = Annotated[list[str], typer.Argument(help="Numbers, short codes or names.")]
CustomerFlag = Annotated[str | None, typer.Option(help="For this customer's messages only.")]
ExpiresFlag = Annotated[str | None, typer.Option(help="A span such as 2h or 7d, or ISO 8601.")]
SearchFlag = Annotated[str | None, typer.Option(help="Only what has this in it.")]
OriginFlag = Annotated[str | None, typer.Option(help="A feed's name.")]


@app.command()
@with_settings(service=Service)
def allow(
    senders: Senders, service: Service, customer: CustomerFlag = None, as_json: JsonFlag = False
) -> None:
    """Deliver all that these senders send."""
    _put_on_list("allow", senders, customer, service, as_json)


@app.command()
@with_settings(service=Service)
def block(
    senders: Senders, service: Service, customer: CustomerFlag = None, as_json: JsonFlag = False
) -> None:
    """Take all that these senders send for spam."""
    _put_on_list("block", senders, customer, service, as_json)


@app.command()
@with_settings(service=Service)
def unlist(senders: Senders, service: Service, customer: CustomerFlag = None) -> None:
    """Take senders off the allow or block list."""
    for sender in senders:
        answer = service.request("DELETE", "/v1/sms/senders", sender=sender, customer=customer)
        note(f"Removed {orjson.loads(answer)['deleted'][0]}")


@app.command("senders")
@with_settings(service=Service)
def list_senders(service: Service, search: SearchFlag = None, as_json: JsonFlag = False) -> None:
    """Show the allow and block lists."""
    # The largest page, so that the lists are read at one moment.
    print_dated(service.pages("/v1/sms/senders", 500_000, "senders", search=search), as_json)


@policy.command()
@with_settings(service=Service)
def add(
    action: Action,
    service: Service,
    sender: Annotated[list[str] | None, _values("A number, short code or name.")] = None,
    sender_prefix: Annotated[list[str] | None, _values("The start of a sender.")] = None,
    recipient_prefix: Annotated[list[str] | None, _values("The start of a recipient.")] = None,
    country: Annotated[list[str] | None, _values("The recipient's, such as NG.")] = None,
    domain: Annotated[list[str] | None, _values("A link's, with its subdomains.")] = None,
    number: Annotated[list[str] | None, _values("A call-back number in the text.")] = None,
    pattern: Annotated[list[str] | None, _values("A regular expression.")] = None,
    template: Annotated[list[str] | None, _values("A message, for all that are like it.")] = None,
    campaign: Annotated[int | None, typer.Option(help="A campaign's id.")] = None,
    customer: CustomerFlag = None,
    rate: Annotated[int | None, typer.Option(help="So many messages a minute pass.")] = None,
    expires: ExpiresFlag = None,
    note: Annotated[str, typer.Option(help="Why the entry is there.")] = "",
    preview: Annotated[bool, typer.Option("--preview", help="Only show what it would do.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Add an entry for the messages that meet all the conditions given."""
    draft = {
        "action": action, "sender": sender, "sender_prefix": sender_prefix,
        "recipient_prefix": recipient_prefix, "country": country, "domain": domain,
        "number": number, "pattern": pattern, "template": template, "campaign": campaign,
        "customer": customer, "rate": rate, "expires": expires, "note": note,
    }  # fmt: skip
    if preview:
        print_preview(orjson.loads(service.request("POST", f"{_PATH}/preview", draft)), as_json)
    else:
        print_dated(orjson.loads(service.request("POST", _PATH, draft))["entries"], as_json)


@policy.command("list")
@with_settings(service=Service)
def list_entries(
    service: Service,
    search: SearchFlag = None,
    customer: CustomerFlag = None,
    origin: OriginFlag = None,
    by_hits: Annotated[bool, typer.Option("--by-hits", help="Most hits first.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show the entries with their hits, the newest first."""
    query = {"search": search, "customer": customer, "origin": origin, "by_hits": by_hits}
    print_dated(service.pages(_PATH, _ENTRIES_A_REQUEST, "entries", **query), as_json)


@policy.command()
@with_settings(service=Service)
def remove(
    service: Service,
    ids: Annotated[list[str] | None, typer.Argument(help="From `sms policy list`.")] = None,
    origin: OriginFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Remove entries by their ids, or all of a feed."""
    if bool(ids) == bool(origin) or not all(
        each.isalnum() and each.isascii() for each in ids or ()
    ):
        raise UserError("give ids from `sms policy list`, or --origin")
    if origin:
        print_rows([{"removed": _remove_feed(service, origin)}], as_json)
    for each in ids or ():
        print_dated(orjson.loads(service.request("DELETE", f"{_PATH}/{each}"))["entries"], as_json)


@policy.command("import")
@with_settings(service=Service, reading=Reading)
def import_feed(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="A domain a line, hosts or CSV.")],
    service: Service,
    reading: Reading,
    origin: Annotated[str | None, typer.Option(help="The feed's name. Else the file's.")] = None,
    customer: CustomerFlag = None,
    expires: ExpiresFlag = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Remove what the feed had before and has no more.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Block every domain of a feed."""
    from siftstream.sms.feeds import read_feed

    (domains, skipped), origin = read_feed(path, reading), origin or path.name
    for problem in skipped[:_NOTED_LINES]:
        note(f"Skipped {problem}")
    common = {"action": "block", "origin": origin, "customer": customer, "expires": expires}
    times = []
    for start in range(0, len(domains), _ENTRIES_A_REQUEST):
        drafts = [common | {"domain": d} for d in domains[start : start + _ENTRIES_A_REQUEST]]
        stored = orjson.loads(service.request("POST", _PATH, drafts, keep=True))["entries"]
        times += [entry["time"] for entry in stored]
    removed = _remove_feed(service, origin, min(times, default=None)) if replace else 0
    counts = {"imported": len(times), "had_an_entry": len(domains) - len(times)}
    print_rows([{"origin": origin, **counts, "skipped": len(skipped), "removed": removed}], as_json)


def print_preview(preview: dict[str, Any], as_json: bool) -> None:
    if wants_json(as_json):
        print_rows([preview], as_json)
        return
    print(
        f"Of the newest {preview['messages']:,} messages, {preview['to_spam']:,} more would be "
        f"blocked and {preview['to_ham']:,} more delivered."
    )
    print_rows({n: row[n] for n in ("becomes", "sender", "text")} for row in preview["examples"])


def print_dated(rows: Iterable[dict[str, Any]], as_json: bool) -> None:
    """A table leaves out the columns that are empty throughout."""
    dated = (row | {name: _dated(row[name]) for name in _TIMES if row.get(name)} for row in rows)
    if not wants_json(as_json):
        dated = ({n: v for n, v in row.items() if v not in (None, "")} for row in dated)
    print_rows(dated, as_json)


def _dated(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def _put_on_list(
    which: str, senders: list[str], customer: str | None, service: Service, as_json: bool
) -> None:
    listings = [{"sender": sender, "list": which, "customer": customer} for sender in senders]
    print_dated(orjson.loads(service.request("POST", "/v1/sms/senders", listings)), as_json)


def _remove_feed(service: Service, origin: str, before: float | None = None) -> int:
    answer = service.request("DELETE", _PATH, origin=origin, before=before)
    return int(orjson.loads(answer)["removed"])

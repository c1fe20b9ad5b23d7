"""The commands that show and stop attacks on a running deployment."""

from enum import StrEnum
from typing import Annotated, Any
from urllib.parse import quote

import typer

from siftstream.errors import UserError
from siftstream.program.client import Service
from siftstream.program.settings import with_settings
from siftstream.program.terminal import JsonFlag, command_group, note, print_rows, wants_json
from siftstream.sms.policy_cli import ExpiresFlag, SearchFlag, print_dated, print_preview

app = command_group("")
incident = command_group("Block or dismiss an incident, or set a standing rule.")
app.add_typer(incident, name="incident")

_PATH = "/v1/sms/incidents"
_PAGE = 1000
_COLUMNS = ("id", "kind", "status", "time", "recipients", "sender_count", "prefixes")


class Kind(StrEnum):
    SIM_FARM = "sim_farm"
    PUMPING = "pumping"


class Group(StrEnum):
    CAMPAIGN = "campaign"
    RING = "ring"


class Means(StrEnum):
    TEMPLATE = "template"
    CONTACTS = "contacts"
    SENDERS = "senders"


IncidentId = Annotated[str, typer.Argument(metavar="ID", help="From `sms incidents`.")]
GroupId = Annotated[int, typer.Argument(metavar="ID", help="From `docs campaigns`, `graph rings`.")]
PreviewFlag = Annotated[bool, typer.Option("--preview", help="Only show what it would do.")]


@app.command()
@with_settings(service=Service)
def incidents(service: Service, search: SearchFlag = None, as_json: JsonFlag = False) -> None:
    """Show SIM farms and SMS pumping, the newest first."""
    rows = service.pages(_PATH, _PAGE, "incidents", search=search)
    print_dated(
        rows if wants_json(as_json) else ({c: r[c] for c in _COLUMNS} for r in rows), as_json
    )


@incident.command()
@with_settings(service=Service)
def show(incident_id: IncidentId, service: Service) -> None:
    """Print an incident's evidence, as JSON."""
    print_rows([service.get(_path_of(incident_id))], True)


@incident.command()
@with_settings(service=Service)
def block(
    incident_id: IncidentId,
    service: Service,
    expires: ExpiresFlag = None,
    preview: PreviewFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Turn an incident into a policy entry."""
    if preview:
        print_preview(service.get(f"{_path_of(incident_id)}/preview"), as_json)
    else:
        answer = service.post(f"{_path_of(incident_id)}/block", {"expires": expires})
        print_dated(answer["entries"], as_json)


@incident.command()
@with_settings(service=Service)
def dismiss(incident_id: IncidentId, service: Service) -> None:
    """Close an incident that is no attack."""
    service.post(f"{_path_of(incident_id)}/dismissal")
    note("Dismissed.")


@incident.command()
@with_settings(service=Service)
def rule(
    kind: Kind,
    service: Service,
    hours: Annotated[float, typer.Option(min=0, help="Of each block; 0 is for ever.")] = 24,
    off: Annotated[bool, typer.Option("--off", help="Only raise them again.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """From now on, block each incident of a kind unasked."""
    terms = {"kind": kind, "block": not off, "seconds": 3600 * hours or None}
    print_rows([service.post(f"{_PATH}/rules", terms)], as_json)


@app.command()
@with_settings(service=Service)
def members(
    group: Group,
    group_id: GroupId,
    service: Service,
    search: SearchFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Show every link, call-back number and sender of a campaign or a ring."""
    print_rows(_members(service, group, group_id, search=search), as_json)


@app.command()
@with_settings(service=Service)
def stop(
    group: Group,
    group_id: GroupId,
    service: Service,
    by: Annotated[
        Means | None, typer.Option(help="Else a campaign's template, and a ring's contacts.")
    ] = None,
    spare: Annotated[list[str] | None, typer.Option(help="Leave this one out. Repeat it.")] = None,
    expires: ExpiresFlag = None,
    preview: PreviewFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Block a campaign or a ring by its template, its links and numbers, or its senders."""
    by = by or (Means.TEMPLATE if group == Group.CAMPAIGN else Means.CONTACTS)
    body: dict[str, Any] = {"origin": f"{group} {group_id} {by}", "expires": expires}
    if by == Means.TEMPLATE:
        if group == Group.RING:
            raise UserError("a ring has no template; stop it --by contacts or --by senders")
        body["campaign"] = group_id
    for kind in {Means.CONTACTS: ("link", "number"), Means.SENDERS: ("sender",)}.get(by, ()):
        names = (member["name"] for member in _members(service, group, group_id, kind=kind))
        body[f"{kind}s"] = [name for name in names if name not in (spare or ())]
    answer = service.post("/v1/sms/stop/preview" if preview else "/v1/sms/stop", body)
    for problem in answer["skipped"]:
        note(f"Skipped: {problem}")
    if not preview:
        print_rows([{name: answer[name] for name in ("entries", "origin")}], as_json)
        return
    for shared in answer["warnings"]:
        users = "settled senders" if shared["settled"] else "delivered messages"
        note(f"Warning: {users} use {shared['name']} too. {' '.join(shared['senders'])}".strip())
    print_preview(answer, as_json)


def _path_of(incident_id: str) -> str:
    return f"{_PATH}/{quote(incident_id, safe='')}"


def _members(service: Service, group: Group, group_id: int, **query: object) -> list[Any]:
    lane = "docs" if group == Group.CAMPAIGN else "graph"
    return list(
        service.pages(f"/v1/{lane}/{group}s/{group_id}/members", 10_000, "members", **query)
    )

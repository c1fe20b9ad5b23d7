"""`siftstream collections`: the collections of a running service."""

from typing import Annotated, Literal

import orjson
import typer

from siftstream.errors import UserError
from siftstream.program.client import Service
from siftstream.program.settings import with_settings
from siftstream.program.terminal import JsonFlag, command_group, note, print_rows

app = command_group("List, set up and drop the collections of a running service.")

Lane = Annotated[Literal["xml", "docs", "graph", "rules"], typer.Argument(help="The lane.")]
Name = Annotated[str, typer.Argument(help="The collection's name.")]


@app.command("list")
@with_settings(service=Service)
def list_(lane: Lane, service: Service, as_json: JsonFlag = False) -> None:
    """Show a lane's collections."""
    print_rows(service.get(f"/v1/{lane}/collections"), as_json)


@app.command()
@with_settings(service=Service)
def settings(
    lane: Lane,
    collection: Name,
    service: Service,
    changes: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME=VALUE]...", help="NAME= alone goes back to the default."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show a collection's settings, after changing any that are given."""
    path, body = f"/v1/{lane}/settings", dict(map(_change, changes or ()))
    answer = service.request("POST" if body else "GET", path, body or None, collection=collection)
    found = orjson.loads(answer)
    rows = [
        {"setting": name, "value": value, "overridden": name in found["overridden"]}
        for name, value in found["settings"].items()
    ]
    print_rows(rows, as_json)


@app.command()
@with_settings(service=Service)
def drop(lane: Lane, collection: Name, service: Service) -> None:
    """Delete a collection for good, with its results, history and settings."""
    service.request("DELETE", f"/v1/{lane}/collections", collection=collection)
    note(f"Dropped {collection}.")


def _change(argument: str) -> tuple[str, str | None]:
    name, equals, value = argument.partition("=")
    if not equals:
        raise UserError(f"give a setting as NAME=VALUE, unlike {argument!r}")
    return name.replace("-", "_"), value or None

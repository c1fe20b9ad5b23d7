"""The `siftstream xml` commands that ask a running worker."""

import sys
from datetime import UTC, datetime
from typing import Annotated

import typer

from siftstream.program.client import Service
from siftstream.program.settings import with_settings
from siftstream.program.terminal import (
    CollectionFlag,
    JsonFlag,
    command_group,
    note,
    print_rows,
    wants_json,
)
from siftstream.xml.printing import print_changes

app = command_group("")

Id = Annotated[str, typer.Argument(metavar="ID", help="The document's id.")]


@app.command()
@with_settings(service=Service)
def collections(service: Service, as_json: JsonFlag = False) -> None:
    """List the service's collections."""
    print_rows(service.get("/v1/xml/collections"), as_json)


@app.command()
@with_settings(service=Service)
def clusters(
    service: Service, collection: CollectionFlag = "default", as_json: JsonFlag = False
) -> None:
    """List the service's clusters, largest first."""
    print_rows(service.pages("/v1/xml/clusters", 1000, collection=collection), as_json)


@app.command()
@with_settings(service=Service)
def members(
    service: Service,
    cluster: Annotated[int | None, typer.Argument(help="Without it, every cluster.")] = None,
    collection: CollectionFlag = "default",
    as_json: JsonFlag = False,
) -> None:
    """List the documents in one of the service's clusters."""
    print_rows(
        service.pages("/v1/xml/members", 50_000, collection=collection, cluster=cluster), as_json
    )


@app.command()
@with_settings(service=Service)
def history(
    document: Id,
    service: Service,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="How many versions.")] = 50,
    before: Annotated[int | None, typer.Option(min=1, help="Only versions before this.")] = None,
    collection: CollectionFlag = "default",
    as_json: JsonFlag = False,
) -> None:
    """List a stored document's versions, newest first."""
    query = {"id": document, "collection": collection, "limit": limit, "before": before}
    rows = service.get("/v1/xml/history", **query)
    for row in () if wants_json(as_json) else rows:
        row["time"] = f"{datetime.fromtimestamp(row['time'], UTC):%Y-%m-%d %H:%M:%S} UTC"
    print_rows(rows, as_json)


@app.command()
@with_settings(service=Service)
def show(
    document: Id,
    service: Service,
    version: Annotated[int | None, typer.Argument(help="Without it, the current one.")] = None,
    collection: CollectionFlag = "default",
) -> None:
    """Write a stored version's exact bytes to standard output."""
    query = {"id": document, "collection": collection, "version": version}
    sys.stdout.buffer.write(service.request("GET", "/v1/xml/version", **query))


@app.command()
@with_settings(service=Service)
def changes(
    document: Id,
    service: Service,
    old: Annotated[int | None, typer.Argument(help="Without it, the one before NEW.")] = None,
    new: Annotated[int | None, typer.Argument(help="Without it, the current one.")] = None,
    collection: CollectionFlag = "default",
    as_json: JsonFlag = False,
) -> None:
    """Show the diff of two stored versions."""
    query = {"id": document, "collection": collection, "old": old, "new": new}
    found = service.get("/v1/xml/diff", limit=100_000, **query)
    print_changes(found["changes"], found["identical"], as_json)
    if (total := found["inserts"] + found["deletes"] + found["updates"]) > len(found["changes"]):
        note(f"These are the first of {total:,}; `xml show` and `xml diff` give them all.")


@app.command()
@with_settings(service=Service)
def nearest(
    document: Id,
    service: Service,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="How many documents.")] = 10,
    collection: CollectionFlag = "default",
    as_json: JsonFlag = False,
) -> None:
    """List the stored documents that are most like one."""
    query = {"id": document, "collection": collection, "limit": limit}
    print_rows(service.get("/v1/xml/nearest", **query), as_json)

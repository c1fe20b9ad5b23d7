"""The commands that ask a running service about single documents."""

from typing import Annotated, Any

import typer

from siftstream.program.client import Service
from siftstream.program.settings import with_settings
from siftstream.program.terminal import CollectionFlag, JsonFlag, note, print_rows, wants_json

app = typer.Typer()

Limit = Annotated[int, typer.Option(min=1, max=1000, help="How many to print.")]
Moment = Annotated[str | None, typer.Option(help="A date, or a date and time, in ISO 8601.")]
_GROUPS_A_PAGE = 1000


@app.command()
@with_settings(service=Service)
def search(
    service: Service,
    words: Annotated[list[str] | None, typer.Argument(help="All of them must occur.")] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A field of the metadata.")
    ] = None,
    cluster: Annotated[int | None, typer.Option(help="Only this cluster's documents.")] = None,
    since: Moment = None,
    until: Moment = None,
    collection: CollectionFlag = "default",
    limit: Limit = 20,
    as_json: JsonFlag = False,
) -> None:
    """Find documents by words and metadata."""
    query = {"q": " ".join(words or ()), "where": where, "since": since, "until": until}
    found = service.get(
        "/v1/docs/search", collection=collection, cluster=cluster, limit=limit, **query
    )
    _print_documents(found, as_json)


@app.command()
@with_settings(service=Service)
def similar(
    id: Annotated[str, typer.Argument(help="A document's id.")],
    service: Service,
    collection: CollectionFlag = "default",
    limit: Limit = 20,
    as_json: JsonFlag = False,
) -> None:
    """Print the documents that are most like one."""
    found = service.get("/v1/docs/similar", id=id, collection=collection, limit=limit)
    _print_documents(found, as_json)


@app.command()
@with_settings(service=Service)
def duplicates(
    service: Service,
    id: Annotated[str | None, typer.Argument(help="Without it, print every group.")] = None,
    collection: CollectionFlag = "default",
    as_json: JsonFlag = False,
) -> None:
    """Print near duplicates."""
    if id is None:
        route = "/v1/docs/duplicate-groups"
        print_rows(service.pages(route, _GROUPS_A_PAGE, "groups", collection=collection), as_json)
    else:
        found = service.get("/v1/docs/duplicates", id=id, collection=collection, limit=1000)
        _print_documents(found, as_json)


@app.command()
@with_settings(service=Service)
def place(
    text: Annotated[str, typer.Argument(help="It is not stored.")],
    service: Service,
    collection: CollectionFlag = "default",
    as_json: JsonFlag = False,
) -> None:
    """Print the cluster that a text would join, and how well it fits."""
    print_rows([service.post("/v1/docs/place", {"text": text}, collection=collection)], as_json)


def _print_documents(found: dict[str, Any], as_json: bool) -> None:
    rows = found["documents"]
    if not wants_json(as_json):
        rows = [{name: row[name] for name in ("id", "cluster", "score", "text")} for row in rows]
    print_rows(rows, as_json)
    if not rows or len(rows) < found["total"]:
        note(f"{len(rows):,} of {found['total']:,} documents." if rows else "Nothing was found.")

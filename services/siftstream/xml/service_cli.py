"""The `siftstream xml` commands that ask a running worker."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Annotated, Any

import typer

from siftstream.program.client import Service
from siftstream.program.settings import with_settings
from siftstream.program.terminal import (
    CollectionFlag,
    JsonFlag,
    command_group,
    note,
    print_rows,
    printable,
    wants_json,
)
from siftstream.records.values import iso_date
from siftstream.xml.printing import print_changes

app = command_group("")

_CHANGES_A_PAGE = 100_000
_PATH_HELP = "Such as product[@sku='B-200']/price."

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
    search: Annotated[str, typer.Option(help="Only ids with this part, in any case.")] = "",
    collection: CollectionFlag = "default",
    as_json: JsonFlag = False,
) -> None:
    """List the documents in one of the service's clusters."""
    query = {"collection": collection, "cluster": cluster, "search": search}
    _print_versions(service.pages("/v1/xml/members", 50_000, None, **query), as_json)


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
    _print_versions(service.get("/v1/xml/history", **query), as_json)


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
    found = service.get("/v1/xml/diff", limit=_CHANGES_A_PAGE, **query)
    if found["metadata"]:
        note(f"Version {found['new']}: {_in_words(found['metadata'])}")
    # A version that arrives meanwhile must not change what is compared.
    query |= {"old": found["old"], "new": found["new"], "limit": _CHANGES_A_PAGE}
    offsets = range(_CHANGES_A_PAGE, found["total"], _CHANGES_A_PAGE)
    pages = (service.get("/v1/xml/diff", offset=offset, **query)["changes"] for offset in offsets)
    print_changes(chain(found["changes"], chain.from_iterable(pages)), found["identical"], as_json)


@app.command()
@with_settings(service=Service)
def values(
    document: Id,
    path: Annotated[str, typer.Argument(help=_PATH_HELP)],
    service: Service,
    collection: CollectionFlag = "default",
    as_json: JsonFlag = False,
) -> None:
    """List what a path leads to in each stored version, newest first."""
    query = {"id": document, "collection": collection, "path": path}
    _print_versions(_follow(service, "/v1/xml/values", "versions", "before", query), as_json)


@app.command()
@with_settings(service=Service)
def recent(
    service: Service,
    path: Annotated[str, typer.Argument(help=_PATH_HELP)] = "",
    limit: Annotated[int, typer.Option(min=1, help="How many changes.")] = 50,
    collection: CollectionFlag = "default",
    as_json: JsonFlag = False,
) -> None:
    """Show a collection's latest changes at or below a path, newest first."""
    query = {"collection": collection, "path": path, "limit": min(limit, 1000)}
    if found := list(
        islice(_follow(service, "/v1/xml/changes", "changes", "cursor", query), limit)
    ):
        print_changes(found, identical=False, as_json=as_json)
    else:
        note("No stored change matches.")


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


def _follow(
    service: Service, route: str, field: str, cursor: str, query: Mapping[str, Any]
) -> Iterator[dict[str, Any]]:
    """The rows of a route whose pages name the next."""
    following = None
    while True:
        page = service.get(route, **query, **{cursor: following})
        yield from page[field]
        if (following := page["next"]) is None:
            return


def _print_versions(rows: Iterable[dict[str, Any]], as_json: bool) -> None:
    if not wants_json(as_json):
        rows = (
            row | {"time": iso_date(row["time"]), "metadata": _in_words(row["metadata"])}
            for row in rows
        )
    print_rows(rows, as_json)


def _in_words(metadata: Mapping[str, Any]) -> str:
    return printable(", ".join(f"{name}: {value}" for name, value in metadata.items()))

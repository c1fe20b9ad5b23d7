"""The document lane's commands."""

import unicodedata
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from siftstream.docs import search_cli
from siftstream.docs.engine.options import MAX_CLUSTERS, Link, MethodName
from siftstream.errors import UserError
from siftstream.kafka.topics import Topic
from siftstream.program.client import Service
from siftstream.program.settings import with_settings
from siftstream.program.terminal import (
    CollectionFlag,
    JsonFlag,
    RunFlag,
    SeedFlag,
    command_group,
    note,
    print_rows,
    wants_json,
)
from siftstream.records.files import portable_id, write_file
from siftstream.records.options import Reading

if TYPE_CHECKING:
    from siftstream.docs.reading import Document

app = command_group("Cluster documents by topic, and spam by campaign.")
app.add_typer(search_cli.app)

Source = Annotated[
    Path, typer.Argument(help="A table, JSON Lines, a text on each line, or a folder.")
]
Clusters = Annotated[
    int | None, typer.Option(min=1, max=MAX_CLUSTERS, help="How many. Without it, it is found.")
]
Method = Annotated[MethodName, typer.Option(help="The tuned method, or the paper's as it stands.")]
Language = Annotated[str, typer.Option(help="A code such as en or id, auto, or none.")]
LinkFlag = Annotated[
    Link | None, typer.Option(help="Cut a tree of this link, and try no other way.")
]
Fuzzy = Annotated[bool | None, typer.Option(help="The Sugeno step. On with --method paper.")]
LowerCutoff = Annotated[
    bool | None, typer.Option(help="Luhn's lower cut-off. On with --method paper.")
]


@app.command()
@with_settings(reading=Reading)
def cluster(
    path: Source,
    reading: Reading,
    clusters: Clusters = None,
    method: Method = "default",
    language: Language = "auto",
    link: LinkFlag = None,
    fuzzy: Fuzzy = None,
    lower_cutoff: LowerCutoff = None,
    summary: Annotated[
        bool, typer.Option("--summary", help="Print the clusters, not each document.")
    ] = False,
    recent: Annotated[
        int, typer.Option(min=0, help="Mark the topics that only the last so many documents have.")
    ] = 0,
    dendrogram: Annotated[Path | None, typer.Option(help="Write this SVG file.")] = None,
    topic_map: Annotated[Path | None, typer.Option("--map", help="Write this SVG file.")] = None,
    seed: SeedFlag = 0,
    as_json: JsonFlag = False,
) -> None:
    """Print each document's cluster."""
    from siftstream import docs

    documents = _standing(path, reading)
    ids, texts = [each.id for each in documents], [each.text for each in documents]
    if recent >= len(texts):
        raise UserError(f"--recent must be less than the number of documents, {len(texts):,}")
    run = partial(
        docs.cluster,
        clusters=clusters,
        method=method,
        language=language,
        link=link,
        fuzzy=fuzzy,
        lower_cutoff=lower_cutoff,
        seed=seed,
    )
    found = run(texts, after=run(texts[:-recent]) if recent else None)
    if dendrogram:
        write_file(dendrogram, docs.dendrogram(found).encode())
    if topic_map:
        write_file(topic_map, docs.topic_map(found).encode())
    if summary:
        trends = (
            docs.trends(found.labels, _times(documents, path, reading)) if reading.time else None
        )
        _print_clusters(found.summary(list(map(portable_id, ids)), texts, trends), as_json)
    else:
        rows = zip(map(portable_id, ids), found.labels, strict=True)
        print_rows(({"id": name, "cluster": label} for name, label in rows), as_json)
    if clusters and len(found.clusters) < clusters:
        note(f"The documents differ only enough for {len(found.clusters)} of {clusters} clusters.")
    if not summary and not wants_json(as_json):
        for each in found.clusters:
            title = "New cluster" if each.new else "Cluster"
            note(f"{title} {each.id}, size {each.size:,}: {', '.join(each.words[:6])}")


@app.command()
@with_settings(reading=Reading)
def evaluate(
    path: Source,
    reading: Reading,
    clusters: Clusters = None,
    method: Method = "default",
    language: Language = "auto",
    link: LinkFlag = None,
    fuzzy: Fuzzy = None,
    lower_cutoff: LowerCutoff = None,
    seed: SeedFlag = 0,
    as_json: JsonFlag = False,
) -> None:
    """Cluster without the labels, then score against them. In a folder, subfolders are labels."""
    from siftstream import docs

    documents = _standing(path, reading)
    if unlabelled := [each.id for each in documents if each.label is None]:
        raise UserError(
            f"{path}: document {unlabelled[0]} has no label; name its column with --label"
        )
    texts = [each.text for each in documents]
    labels = [_usual_label(each.label or "") for each in documents]
    found = docs.cluster(
        texts,
        clusters,
        method=method,
        language=language,
        link=link,
        fuzzy=fuzzy,
        lower_cutoff=lower_cutoff,
        seed=seed,
    )
    about = {
        "documents": len(texts),
        "labels": len(set(labels)),
        "clusters": len(found.clusters),
        "language": found.language,
    }
    print_rows([about | docs.evaluate(texts, labels, found)], as_json)


@app.command()
@with_settings(service=Service)
def result(
    service: Service,
    collection: CollectionFlag = "default",
    run: RunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Print the clusters that the running service has found."""
    _print_clusters(service.latest("docs", collection, run)["clusters"], as_json)


@app.command()
@with_settings(service=Service, reading=Reading)
def campaigns(
    service: Service,
    reading: Reading,
    path: Annotated[
        Path | None, typer.Argument(help="A file of spam. Without it, ask the running service.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Print spam campaigns, largest first."""
    from siftstream import docs

    if path is None:
        found = service.get("/v1/docs/campaigns")["clusters"]
    else:
        messages = [docs.Spam(each.text.decode(), each.sender) for each in _standing(path, reading)]
        found = docs.find_campaigns(messages).summary["clusters"]
    if not found:
        note("No campaign has been found.")
    _print_clusters(found, as_json)


def records(_: Topic, path: Path, reading: Reading) -> Iterator[tuple[bytes, bytes]]:
    from siftstream.docs.reading import keyed_records

    return keyed_records(path, reading)


def _standing(path: Path, reading: Reading) -> list["Document"]:
    """The documents that no later record of the file deletes."""
    from siftstream.docs.reading import read_documents

    standing, deleted = [], set()
    for document in reversed(read_documents(path, **vars(reading))):
        if document.deleted:
            deleted.add(str(document.id))
        elif str(document.id) not in deleted:
            standing.append(document)
    return standing[::-1]


def _times(documents: list["Document"], path: Path, reading: Reading) -> list[float]:
    from siftstream.records.times import add_times

    fields = [dict(document.metadata) for document in documents]
    add_times(fields, path, reading)
    for document, each in zip(documents, fields, strict=True):
        if not isinstance(each.get("time"), float | int):
            raise UserError(f"{path}: document {document.id} has no time")
    return [each["time"] for each in fields]


def _usual_label(label: str) -> str:
    """`Sport`, `sport.` and full-width letters are one label."""
    return unicodedata.normalize("NFKC", label).casefold().removesuffix(".")


def _print_clusters(clusters: list[dict[str, Any]], as_json: bool) -> None:
    print_rows(clusters if wants_json(as_json) else map(_short_row, clusters), as_json)


def _short_row(cluster: dict[str, Any]) -> dict[str, object]:
    row = {"id": cluster["id"], "size": cluster["size"]}
    growth = "" if cluster.get("growth") is None else f"{cluster['growth']:+.0%}"
    if "sample" not in cluster:
        mark = next((mark for mark in ("new", "surging") if cluster.get(mark)), growth)
        typical = "".join(each["text"][:60] for each in cluster["typical"][:1])
        return row | {"trend": mark, "words": cluster["words"][:6], "typical": typical}
    return row | {
        "growth": growth,
        "senders": cluster["sender_count"],
        "sample": cluster["sample"][:100],
    }

"""`siftstream graph ...`"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from siftstream.graph.engine.kinds import RINGS
from siftstream.graph.engine.options import MethodName, ObjectiveName, OptimiserName, Options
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
)
from siftstream.records.options import EdgeReading

app = command_group("Find communities in graphs, and spam rings.")


@app.command()
@with_settings(reading=EdgeReading)
def cluster(
    file: Annotated[Path, typer.Argument(help="An edge list or another graph; - is stdin.")],
    reading: EdgeReading,
    objective: Annotated[ObjectiveName, typer.Option(help="What to raise.")] = "evidence",
    resolution: Annotated[float, typer.Option(help="Modularity's: higher, more clusters.")] = 1,
    method: Annotated[MethodName, typer.Option(help="`paper`: plain Bat-Cluster.")] = "default",
    clusters: Annotated[int | None, typer.Option(help="Fix their number (paper only).")] = None,
    dimensions: Annotated[int | None, typer.Option(help="2 or 3 (paper only).")] = None,
    optimiser: Annotated[OptimiserName, typer.Option(help="Bats, or a rival.")] = "bat",
    summary: Annotated[bool, typer.Option("--summary", help="A row for each cluster.")] = False,
    svg: Annotated[Path | None, typer.Option(help="Write a picture here.")] = None,
    gexf: Annotated[Path | None, typer.Option(help="Write a file for Gephi here.")] = None,
    seed: SeedFlag = 0,
    as_json: JsonFlag = False,
) -> None:
    """Give every node a cluster."""
    options = Options(method, objective, optimiser, resolution, clusters, dimensions, seed)
    from siftstream.graph.reading import read_graph
    from siftstream.records.files import write_file

    graph = read_graph(file, **vars(reading))
    from siftstream.graph.engine import drawing
    from siftstream.graph.engine.pipeline import run

    found = run(graph, options, None)
    for path, draw in ((svg, drawing.svg), (gexf, drawing.gexf)):
        if path:
            write_file(path, draw(found))
    figures = found.summary(None if summary else 0)
    rows: Iterator[dict[str, Any]] = (
        {"node": node, "cluster": label} for node, label in found.assignments().items()
    )
    if graph.captions:
        rows = (row | {"label": graph.captions.get(row["node"], row["node"])} for row in rows)
    print_rows(_cluster_rows(figures) if summary else rows, as_json)
    note(_in_words(figures))


@app.command()
@with_settings(service=Service)
def result(
    service: Service,
    collection: CollectionFlag = "default",
    run: RunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Show the clusters that a running service last found."""
    figures = service.latest("graph", collection, run)
    print_rows(_cluster_rows(figures), as_json)
    note(_in_words(figures))


@app.command()
@with_settings(service=Service)
def rings(service: Service, run: RunFlag = False, as_json: JsonFlag = False) -> None:
    """Show the spam senders that work together, from a running service."""
    summary = service.latest("graph", RINGS, run)
    if summary.get("sampled"):
        note("The spam was sampled, so a ring may have more senders, links and numbers.")
    found = summary["clusters"]
    shown = ("sender_count", "links", "numbers", "senders")
    print_rows(({"ring": r["id"]} | {name: r.get(name) for name in shown} for r in found), as_json)


def records(_: Topic, path: Path, reading: EdgeReading) -> Iterator[tuple[bytes, bytes]]:
    from siftstream.graph.reading import keyed_records

    return keyed_records(path, reading)


def _cluster_rows(figures: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {"cluster": each["id"], "size": each["size"], "central": each["central"]}
        for each in figures["clusters"]
    ]


def _in_words(figures: dict[str, Any]) -> str:
    words = (
        "Nodes {nodes:,}, edges {edges:,}, clusters {cluster_count:,}, modularity {modularity:.4f}"
    ).format_map(figures)
    if figures["davies_bouldin"] is None:
        return f"{words}."
    doubt = "" if figures["significant"] else " A random graph could split as well."
    return f"{words}, Davies-Bouldin index {figures['davies_bouldin']:.3f}.{doubt}"

"""The `siftstream` command. Heavy modules load inside each command, so that help is quick."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from siftstream.app import letters_cli, workers_cli
from siftstream.app.lanes import LANES
from siftstream.app.sources.settings import SourceSettings
from siftstream.collections import cli as collections
from siftstream.errors import UserError
from siftstream.program.client import Service
from siftstream.program.process import prepare_process
from siftstream.program.settings import KafkaSettings, WorkerSettings, with_settings
from siftstream.program.terminal import (
    CollectionFlag,
    JsonFlag,
    SeedFlag,
    command_group,
    note,
)
from siftstream.records.options import AnyReading

app = command_group("Filter SMS, cluster XML, documents and graphs, and mine rules, on Kafka.")
for _lane in LANES.values():
    app.add_typer(_lane.commands, name=_lane.name)
app.add_typer(collections.app, name="collections")


@app.command()
def demo(
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long.")] = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The HTTP port.")] = 6066,
    seed: SeedFlag = 0,
) -> None:
    """Watch every lane work on sample traffic, on a throwaway Kafka."""
    from siftstream.app.demo import run_demo

    run_demo(seconds, port, seed)


@app.command()
@with_settings(
    kafka=KafkaSettings,
    worker=WorkerSettings,
    source=SourceSettings,
    **{name: lane.settings for name, lane in LANES.items()},
)
def serve(
    kafka: KafkaSettings, worker: WorkerSettings, source: SourceSettings, **lane_settings: Any
) -> None:
    """Run a worker. Without --brokers, on an embedded Kafka that keeps its data."""
    from siftstream.app.worker import serve

    serve(kafka, worker, source, lane_settings)


@app.command()
@with_settings(kafka=KafkaSettings, reading=AnyReading)
def send(
    topic: Annotated[str, typer.Argument(help="An input topic, such as sms.inbound.")],
    file: Annotated[Path, typer.Argument(help="What that lane's commands read; - is stdin.")],
    kafka: KafkaSettings,
    reading: AnyReading,
    collection: Annotated[str | None, typer.Option(help="For records that name none.")] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Keep following the folder.")] = False,
    git: Annotated[bool, typer.Option("--git", help="Send the folder's git history.")] = False,
    same_folder: Annotated[
        bool, typer.Option("--same-folder", help="Replace the files of a folder that has moved.")
    ] = False,
) -> None:
    """Put a file's records on a topic, keyed by id and without their labels."""
    from siftstream.app.sending import file_records, git_records, input_topic
    from siftstream.app.sources.folder_ids import kept_apart
    from siftstream.broker.discovery import with_brokers
    from siftstream.kafka import commands

    chosen = input_topic(topic)
    if watch and git:
        raise UserError("give --watch or --git, but not both")
    if watch:
        from siftstream.app.sources import watching
        from siftstream.app.sources.folder import Folder

        folder, kafka = Folder(chosen, file, reading, collection), with_brokers(kafka)
        commands.run(kafka, watching.watch(kafka, folder, same_folder))
        return
    pieces = (
        git_records(chosen, file, "default" if collection is None else collection)
        if git
        else [file_records(chosen, file, reading, collection)]
    )
    kafka = with_brokers(kafka)
    if file.is_dir() and not (git or same_folder):
        pieces = [commands.run(kafka, kept_apart(kafka, chosen, file, collection, *pieces))]
    count = sum(commands.run(kafka, commands.send(kafka, chosen, piece)) for piece in pieces)
    note(f"Sent {count:,} record{'s' * (count != 1)} to {kafka.prefix}{topic}.")


@app.command()
@with_settings(service=Service)
def export(
    lane: Annotated[
        Literal["docs", "xml", "graph", "rules"],
        typer.Argument(metavar="LANE", help="docs, xml, graph or rules."),
    ],
    service: Service,
    collection: CollectionFlag = "default",
    out: Annotated[Path | None, typer.Option(help="A file. Without it, standard output.")] = None,
    format: Annotated[
        Literal["csv", "jsonl"] | None, typer.Option(help="Without it, as --out ends, or jsonl.")
    ] = None,
) -> None:
    """Write a collection's members with their clusters and metadata, one row each."""
    from siftstream.records import exporting, files

    members = service.members(lane, collection)
    is_csv = format == "csv" or (not format and out and files.suffix(out) == ".csv")
    lines = exporting.csv_lines(members) if is_csv else exporting.json_lines(members)
    if out:
        files.write_file(out, b"".join(lines))
    else:
        sys.stdout.buffer.writelines(lines)


@app.command()
@with_settings(kafka=KafkaSettings)
def tail(
    topic: Annotated[str, typer.Argument(help="Any topic, such as sms.spam or dead-letters.")],
    kafka: KafkaSettings,
    follow: Annotated[bool, typer.Option(help="Keep waiting for more records.")] = True,
    new: Annotated[bool, typer.Option("--new", help="Skip the records already there.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show a topic's committed records, from its start and as they arrive."""
    from siftstream.app.tail import show_topic
    from siftstream.broker.discovery import with_brokers
    from siftstream.kafka import commands

    kafka = with_brokers(kafka)
    records = commands.watch(kafka, topic, from_start=not new, follow=follow)
    commands.run(kafka, show_topic(topic, records, limit, as_json))


app.command()(workers_cli.workers)
app.command()(letters_cli.replay)
app.command()(letters_cli.dismiss)


@app.command("compile")
def compile_() -> None:
    """Compile the lanes' kernels now, so that no later start has to."""
    from siftstream.app.warm import compile_kernels

    compile_kernels()


def main() -> None:
    prepare_process()
    try:
        sys.exit(app(prog_name="siftstream", standalone_mode=False))
    except UserError as error:
        note(f"siftstream: {error}")
        sys.exit(2)
    except typer.TyperException as error:
        message = error.format_message()
        # A group called with nothing after it answers with its whole help.
        print(
            message if message.startswith("Usage:") else f"siftstream: {message}", file=sys.stderr
        )
        sys.exit(2)
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(130)
    except BrokenPipeError:
        # Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

"""`siftstream xml`: the commands on files. Those that ask a worker are in `service_cli`."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from siftstream.errors import UserError
from siftstream.kafka.topics import Topic
from siftstream.program.settings import with_settings
from siftstream.program.terminal import JsonFlag, command_group, note, print_rows
from siftstream.records.files import read_bytes, write_file
from siftstream.records.options import Reading
from siftstream.xml import service_cli
from siftstream.xml.engine.profiles import (
    DEFAULT_LEVEL,
    DEFAULT_PROFILE,
    Profile,
    check_level,
    is_by_content,
)
from siftstream.xml.engine.source import MAX_BYTES, BadXml
from siftstream.xml.engine.version import Version
from siftstream.xml.printing import print_changes
from siftstream.xml.settings import LEVEL_HELP, PROFILE_HELP

app = command_group("Cluster, compare and archive XML, on files or in the running service.")

Paths = Annotated[
    list[Path],
    typer.Argument(metavar="PATH...", help="XML files, folders, or JSON Lines of versions."),
]
KeyFlag = Annotated[
    list[str] | None,
    typer.Option(
        "--key",
        metavar="ELEMENT=FIELDS",
        help="Match repeated elements by this key, such as product=@sku, and not by one found.",
    ),
]


@app.command()
@with_settings(reading=Reading)
def cluster(
    paths: Paths,
    reading: Reading,
    profile: Annotated[Profile, typer.Option(help=PROFILE_HELP)] = DEFAULT_PROFILE,
    level: Annotated[float, typer.Option(help=LEVEL_HELP)] = DEFAULT_LEVEL,
    as_json: JsonFlag = False,
) -> None:
    """Cluster documents, each by its last version."""
    from siftstream.xml.engine.document import checked
    from siftstream.xml.engine.features import Bag
    from siftstream.xml.engine.grouping import cluster_bags

    check_level(level)
    collections: defaultdict[str, dict[str, Bag]] = defaultdict(dict)

    def take(version: Version) -> None:
        bags = collections[version.collection]
        if version.xml is None:
            bags.pop(version.id, None)
        else:
            bags[version.id] = checked(version.xml).bag(is_by_content(profile))

    with _each_version(paths, reading, take):
        named = set(collections) != {"default"}
        rows = (
            {"id": name, "cluster": number} | ({"collection": collection} if named else {})
            for collection, bags in collections.items()
            for name, number in cluster_bags(bags, level).items()
        )
        print_rows(rows, as_json)


@app.command()
def diff(
    old: Annotated[Path, typer.Argument(help="The earlier XML file.")],
    new: Annotated[Path, typer.Argument(help="The later XML file.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DELTA", help="Also save the delta, for `patch`.")
    ] = None,
    keys: KeyFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Show the inserts, deletes, updates and moves between two files."""
    from siftstream.xml.engine.delta import diff_documents
    from siftstream.xml.engine.document import checked

    documents = []
    for path in old, new:
        content = read_bytes(path, MAX_BYTES)
        with _about(path):
            documents.append(checked(content))
    found = diff_documents(documents[0], documents[1], keys or ())
    if out:
        write_file(out, found.delta().to_bytes())
    print_changes((each.describe() for each in found.each_change()), found.identical, as_json)


@app.command()
def patch(
    file: Annotated[Path, typer.Argument(help="The XML file to start from.")],
    delta: Annotated[Path, typer.Argument(help="What `diff --out` saved.")],
    reverse: Annotated[bool, typer.Option("--reverse", help="Go from new to old.")] = False,
    changes: Annotated[
        bool, typer.Option("--changes", help="Show what the delta does, in place of its result.")
    ] = False,
    keys: KeyFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Apply a delta, and write the document's bytes to standard output."""
    from siftstream.xml.engine.delta import Delta, diff

    content, saved = read_bytes(file, MAX_BYTES), read_bytes(delta)
    with _about(delta):
        loaded = Delta.from_bytes(saved)
    with _about(file):
        result = (loaded.inverse() if reverse else loaded).apply(content)
    if changes:
        found = diff(content, result, keys or ())
        print_changes((each.describe() for each in found.each_change()), found.identical, as_json)
    else:
        sys.stdout.buffer.write(result)


@app.command()
@with_settings(reading=Reading)
def pack(
    paths: Paths,
    reading: Reading,
    out: Annotated[Path, typer.Option(metavar="ARCHIVE", help="The file to write.")],
) -> None:
    """Store versions in one small archive."""
    from siftstream.xml.engine.archive import Packer

    packer = Packer()
    with _each_version(paths, reading, packer.add) as count:
        archive = packer.finish()
        write_file(out, archive)
        note(f"Packed {count:,} versions into {len(archive):,} bytes.")


@app.command()
def unpack(archive: Annotated[Path, typer.Argument(help="What `pack` wrote.")]) -> None:
    """Write an archive's versions as JSON Lines, in the order they were packed."""
    from siftstream.xml.engine.archive import unpack
    from siftstream.xml.records import version_fields

    content = read_bytes(archive)
    with _about(archive):
        print_rows(map(version_fields, unpack(content)), as_json=True)


app.add_typer(service_cli.app)


def records(_: Topic, path: Path, reading: Reading) -> Iterator[tuple[bytes, bytes]]:
    from siftstream.xml.reading import keyed_records

    return keyed_records(path, reading)


@contextmanager
def _each_version(
    paths: Sequence[Path], reading: Reading, take: Callable[[Version], None]
) -> Iterator[int]:
    """Bad XML is named and left out. The block still runs for the rest, and then the run fails."""
    from siftstream.xml.reading import read_versions

    taken, faults = 0, []
    for where, version in read_versions(paths, reading):
        try:
            take(version)
            taken += 1
        except BadXml as error:
            faults.append(f"{where}: {error}")
    if taken:
        yield taken
    elif not faults:
        raise UserError(f"there is no version in {', '.join(map(str, paths))}")
    for fault in faults[:-1]:
        note(f"siftstream: {fault}")
    if faults:
        raise UserError(
            faults[-1] + (f" ({len(faults):,} left out, the rest done)" if taken else "")
        )


@contextmanager
def _about(path: Path) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{path}: {error}") from None

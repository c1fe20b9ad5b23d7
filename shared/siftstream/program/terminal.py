"""What commands print: a table on a terminal, JSON Lines elsewhere, progress on standard error."""

import itertools
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated

import orjson
import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON Lines on a terminal too.")]
CollectionFlag = Annotated[str, typer.Option(help="The collection's name.")]
RunFlag = Annotated[bool, typer.Option("--run", help="Run it anew first, and wait for that.")]
SeedFlag = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ROWS_THAT_SET_WIDTHS = 1000
_JSON_LINE = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY


def command_group(description: str) -> typer.Typer:
    # Plain help, because loading Rich would double the time that `--help` takes.
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def wants_json(flag: bool) -> bool:
    return flag or not sys.stdout.isatty()


def printable(value: object) -> str:
    """A value as one line that cannot steer the terminal."""
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:,.0f}"
    if isinstance(value, list | tuple):
        return ", ".join(map(printable, value))
    return "" if value is None else _CONTROL_CHARACTERS.sub(" ", str(value))


def print_rows(rows: Iterable[Mapping[str, object]], as_json: bool = False) -> None:
    if wants_json(as_json):
        sys.stdout.buffer.writelines(orjson.dumps(row, option=_JSON_LINE) for row in rows)
        sys.stdout.buffer.flush()
        return
    rows = iter(rows)
    first = list(itertools.islice(rows, _ROWS_THAT_SET_WIDTHS))
    widths = {
        column: max(len(column), *(len(printable(row.get(column))) for row in first))
        for column in dict.fromkeys(itertools.chain.from_iterable(first))
    }
    if widths:
        typer.secho(
            "  ".join(name.ljust(width) for name, width in widths.items()).rstrip(), bold=True
        )
    for row in itertools.chain(first, rows):
        cells = (printable(row.get(name)).ljust(width) for name, width in widths.items())
        print("  ".join(cells).rstrip())


def note(message: str) -> None:
    print(printable(message), file=sys.stderr)


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """Show a bar on a terminal; yields a function that takes the share done, from 0 to 1."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=1)
        yield lambda share: bar.update(task, completed=share)

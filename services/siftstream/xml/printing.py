"""A diff on the terminal."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

import typer

from siftstream.program.terminal import note, print_rows, printable, wants_json

_LINES_OF_A_VALUE = 12


def print_changes(changes: Iterable[Mapping[str, Any]], identical: bool, as_json: bool) -> None:
    changes = iter(changes)
    if (first := next(changes, None)) is None:
        note("The versions are identical." if identical else "Only formatting or encoding differs.")
        return
    changes = chain([first], changes)
    if wants_json(as_json):
        print_rows(changes, as_json)
        return
    for change in changes:
        if "version" in change:
            typer.echo(f"{printable(change['id'])}, version {change['version']}: ", nl=False)
        typer.secho(f"{change['op']} {printable(change['path'])}", bold=True)
        if change["op"] == "move":
            typer.echo(f"  from {printable(change['old'])} to {printable(change['new'])}")
        elif change.get("words"):
            _print_words(change["words"])
        else:
            _print_values(change)


def _print_words(runs: Iterable[Mapping[str, str]]) -> None:
    for run in runs:
        before, old, new, after = (
            printable(run[name]) for name in ("before", "old", "new", "after")
        )
        cut = typer.style(f"[-{old}-]", fg="red") if old else ""
        put = typer.style(f"{{+{new}+}}", fg="green") if new else ""
        typer.echo(f"  ... {before} {cut}{put} {after} ...")


def _print_values(change: Mapping[str, Any]) -> None:
    for sign, side, colour in ("-", "old", "red"), ("+", "new", "green"):
        lines = [] if change[side] is None else change[side].splitlines() or [""]
        if (more := len(lines) - _LINES_OF_A_VALUE) > 1:
            lines[_LINES_OF_A_VALUE:] = [f"... {more:,} more lines; --json has them"]
        for line in lines:
            typer.secho(f"  {sign} {printable(line)}", fg=colour)

"""`siftstream rules ...`"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import orjson
import typer

from siftstream import rules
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
    progress,
    wants_json,
)
from siftstream.records.options import TableReading
from siftstream.rules.settings import listed

if TYPE_CHECKING:
    from siftstream.rules.engine.table import Table

app = command_group("Mine readable rules from tables with missing values.")

File = Annotated[
    Path, typer.Argument(help="A table: CSV, a spreadsheet, ARFF or JSON; - is stdin.")
]
Nominal = Annotated[
    str, typer.Option(metavar="COLUMNS", help="Columns whose numbers are codes, with commas.")
]
Otherwise = Annotated[
    str | None,
    typer.Option(metavar="DECISION", help="The last rule's; the rest explain the others."),
]
MaxRules = Annotated[int, typer.Option(min=1, max=1000, help="The most rules in the list.")]
Penalty = Annotated[float, typer.Option(min=0, max=1000, help="More gives fewer, shorter rules.")]
Method = Annotated[
    int,
    typer.Option(
        min=1, max=2, help="The optimal class: 1 is the likeliest to be equal, 2 agrees the most."
    ),
]
Out = Annotated[Path | None, typer.Option(metavar="RULES", help="Save the rules as JSON.")]


@app.command()
@with_settings(reading=TableReading)
def mine(
    file: File,
    reading: TableReading,
    out: Out = None,
    nominal: Nominal = "",
    otherwise: Otherwise = None,
    max_rules: MaxRules = 100,
    penalty: Penalty = 1,
    method: Method = 2,
    seed: SeedFlag = 0,
    as_json: JsonFlag = False,
) -> None:
    """Find a short ordered list of rules, each with its support and confidence."""
    mined = rules.mine(
        _table(file, reading),
        nominal=listed(nominal),
        otherwise=otherwise,
        max_rules=max_rules,
        penalty=penalty,
        method=method,
        seed=seed,
    )
    if out:
        mined.save(out)
    _show(mined.to_dict(), as_json)


@app.command()
@with_settings(reading=TableReading)
def apply(
    rules_file: Annotated[Path, typer.Argument(metavar="RULES", help="What `mine --out` saved.")],
    file: File,
    reading: TableReading,
    as_json: JsonFlag = False,
) -> None:
    """Give each row's decision and the number of the rule that fired."""
    from siftstream.records.source import Source
    from siftstream.rules.reading import table_of

    mined, source = rules.RuleList.load(rules_file), Source(file, reading)
    table = table_of(source, reading, False, needed=mined.attributes, kept=mined.named_values())
    lacking = mined.lacking(table.columns())
    # A JSON row leaves out what it lacks, but a header without any such column is a wrong file.
    if lacking and len(lacking) == len(mined.attributes) and source.format != "json":
        raise UserError(f"{file} has none of the rules' columns, such as {lacking[0]!r}")
    _notes([*table.notes, *(f"There is no column {name!r}; it is missing" for name in lacking)])
    answers = [
        {"decision": rule.decision, "rule": number, "confidence": rule.confidence}
        | {"premise": rule.premise()}
        for number, rule in enumerate(mined.rules, 1)
    ]
    fired = zip(table.row_ids(), mined.fired(table).tolist(), strict=True)
    print_rows(({"id": row_id, **answers[place]} for row_id, place in fired), as_json)


@app.command()
@with_settings(reading=TableReading)
def evaluate(
    file: File,
    reading: TableReading,
    folds: Annotated[int, typer.Option(min=2, help="Stratified folds.")] = 10,
    nominal: Nominal = "",
    otherwise: Otherwise = None,
    max_rules: MaxRules = 100,
    penalty: Penalty = 1,
    method: Method = 2,
    seed: SeedFlag = 0,
    as_json: JsonFlag = False,
) -> None:
    """Cross-validate the miner on a table."""
    table = _table(file, reading)
    with progress("Folds") as advance:
        scores = rules.evaluate(
            table,
            folds=folds,
            seed=seed,
            progress=advance,
            nominal=listed(nominal),
            otherwise=otherwise,
            max_rules=max_rules,
            penalty=penalty,
            method=method,
        )
    _notes(scores.notes)
    print_rows([{name: value for name, value in vars(scores).items() if name != "notes"}], as_json)


@app.command()
@with_settings(reading=TableReading)
def analyse(
    file: File,
    reading: TableReading,
    no_decision: Annotated[
        bool, typer.Option("--no-decision", help="Every column is an attribute.")
    ] = False,
    method: Method = 1,
    domain: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=A,B,...", help="All the values that a column can take."),
    ] = None,
    budget: Annotated[
        int | None, typer.Option(min=1, help="Steps for each enumeration; 1,500,000 without it.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """The exact theory of a small table: classes, approximations, reducts and all rules."""
    from siftstream.rules.analysis_view import show
    from siftstream.rules.engine.analysis import DEFAULT_BUDGET

    declared = [each.partition("=") for each in domain or ()]
    if not all(values for _, _, values in declared):
        raise UserError("--domain takes a column and its values, as in Mileage=High,Low")
    if no_decision and reading.decision:
        raise UserError("--decision and --no-decision contradict each other")
    analysis = rules.analyse(
        _table(file, reading, not no_decision),
        method=method,
        domains={name: listed(values) for name, _, values in declared},
        budget=budget or DEFAULT_BUDGET,
    )
    show(analysis, as_json)
    _notes(analysis.notes)
    if parts := ", ".join(analysis.budget_reached).replace("_", " "):
        note(f"Budget reached in: {parts}. What is shown is exact but not all; raise --budget")


@app.command()
@with_settings(service=Service)
def result(
    service: Service,
    collection: CollectionFlag = "default",
    run: RunFlag = False,
    out: Out = None,
    as_json: JsonFlag = False,
) -> None:
    """Show the latest rules of a running service's collection, such as why-spam."""
    summary = service.latest("rules", collection, run)
    if out:
        rules.RuleList.from_json(orjson.dumps(summary)).save(out)
    _show(summary, as_json)


def records(topic: Topic, path: Path, reading: TableReading) -> Iterator[tuple[bytes, bytes]]:
    from siftstream.rules.sending import keyed_records

    return keyed_records(path, reading)


def _table(file: Path, reading: TableReading, has_decision: bool = True) -> "Table":
    from siftstream.records.source import Source
    from siftstream.rules.reading import table_of

    return table_of(Source(file, reading), reading, has_decision)


def _show(summary: dict[str, Any], as_json: bool) -> None:
    rows = summary["rules"]
    if not wants_json(as_json):
        rows = [{"rule": rule["rule"], f"for {summary['decision']}": rule["text"]} for rule in rows]
    print_rows(rows, as_json)
    _notes(summary["notes"])


def _notes(notes: Iterable[str]) -> None:
    for each in notes:
        note(each)

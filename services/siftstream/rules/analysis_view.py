"""An exact analysis as people and programs read it."""

import sys
from collections.abc import Iterable, Mapping
from fractions import Fraction

import orjson
import typer

from siftstream.program.terminal import print_rows, wants_json
from siftstream.rules.engine import cells
from siftstream.rules.engine.analysis import Analysis, ExactRule, ObjectAnalysis
from siftstream.rules.engine.cells import Value


def show(analysis: Analysis, as_json: bool) -> None:
    if wants_json(as_json):
        # A fraction goes as its text, "5/32", and stays exact.
        sys.stdout.buffer.write(orjson.dumps(analysis, Fraction.__str__, orjson.OPT_APPEND_NEWLINE))
        return
    objects, classes = analysis.objects, list(map(_set, analysis.maximal_classes))
    _section("Maximal compatible classes", [{"class": each} for each in classes])
    _section(f"Classes by method {analysis.method}", [_classes(each, classes) for each in objects])
    _section(
        "Approximations",
        [
            {"decision": a.decision, "lower": _set(a.lower), "upper": _set(a.upper)}
            | {"accuracy": a.accuracy}
            for a in analysis.approximations or ()
        ],
    )
    _section("Reducts of objects", [_reducts(each) for each in objects if each.reducts is not None])
    parts = {
        "discernibility function": _function(analysis.discernibility),
        "its prime implicants": _sets(analysis.reducts),
        "sets that keep every generalised decision": _sets(analysis.preserving_reducts),
    }
    _section("Reducts of the table", [{"part": k, "value": v} for k, v in parts.items() if v])
    _section("Rules", list(map(_rule, analysis.rules or ())))


def _section(title: str, rows: list[Mapping[str, object]]) -> None:
    if rows:
        typer.secho(title, fg="cyan", bold=True)
        print_rows(rows)
        print()


def _classes(each: ObjectAnalysis, classes: list[str]) -> Mapping[str, object]:
    row = {"object": each.id, "tolerance class": _set(each.tolerance_class)}
    if each.optimal_class is not None:
        scores = (f"{classes[at]}: {score}" for at, score in each.scores or () if score is not None)
        row |= {"scores": "; ".join(scores), "optimal class": _set(each.optimal_class)}
    if each.generalised_decision is not None:
        row["generalised decision"] = _set(each.generalised_decision)
    return row


def _reducts(each: ObjectAnalysis) -> Mapping[str, object]:
    return {
        "object": each.id,
        "discernibility function": _function(each.discernibility),
        "reducts": _sets(each.reducts),
        "skipped": each.skipped,
    }


def _rule(rule: ExactRule) -> Mapping[str, object]:
    conditions = (f"{name} = {cells.spelling(value)}" for name, value in rule.conditions.items())
    return {
        "if": " and ".join(conditions) or "always",
        "then": " or ".join(map(cells.spelling, rule.decisions)),
        "support": rule.support,
        "confidence": rule.confidence,
        "from": rule.objects,
        "compatible counter-examples": rule.counter_examples,
    }


def _set(values: Iterable[Value]) -> str:
    return "{" + ", ".join(map(cells.spelling, values)) + "}"


def _sets(sets: list[list[str]] | None) -> str:
    return " ".join(map(_set, sets or ()))


def _function(clauses: list[list[str]] | None) -> str:
    if clauses is None:
        return ""
    terms = (each[0] if len(each) == 1 else f"({' or '.join(each)})" for each in clauses)
    return " and ".join(terms) or "true"

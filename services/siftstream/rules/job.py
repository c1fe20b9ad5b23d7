"""One scheduled run: a collection's rows in, the summary for rules.mined out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import orjson

from siftstream.collections.job import Job, Result
from siftstream.rules import why_spam
from siftstream.rules.engine import cells
from siftstream.rules.engine.column import Coder
from siftstream.rules.engine.rule_list import RuleList
from siftstream.rules.engine.table import MAX_ATTRIBUTES, Table, matching_name
from siftstream.rules.settings import Settings, listed
from siftstream.rules.why_spam import holdout


def run(settings: Settings, job: Job) -> Result:
    if settings.rules_why_spam and job.collection == why_spam.COLLECTION:
        # A route or an account is a code, even when it is written in digits.
        codes = listed(settings.rules_why_spam_fields)
        return Result(holdout.summary_of(job, _table, partial(_mined, settings, codes, "ham")))
    table = _table(job.payloads)
    mined, decision = (
        _mined(settings, listed(settings.rules_nominal), None, table),
        table.decided()[1],
    )
    counts = zip(map(cells.spelling, decision.values), decision.counts()[1:].tolist(), strict=True)
    return Result(mined.to_dict() | {"decisions": dict(counts)})


def _mined(settings: Settings, nominal: list[str], otherwise: str | None, table: Table) -> RuleList:
    # Only the child process mines, so the worker never loads these kernels.
    from siftstream.rules.engine.mining import mine

    table, decision = table.decided()
    names = [column.name for column in table.attributes]
    return mine(
        table,
        nominal=[name for name in nominal if matching_name(name, names)],
        otherwise=otherwise if otherwise in decision.code_of else None,
        max_rules=settings.rules_max_rules,
        penalty=settings.rules_penalty,
    )


def _table(payloads: Sequence[bytes]) -> Table:
    """Rows may bring any names, and a few odd rows must not stop every later run."""
    names, decisions, notes = set[str](), [], []

    def rows_of_few_names() -> Iterator[dict[str, Any]]:
        for row in map(orjson.loads, payloads):
            names.update(row["attributes"])
            decisions.append(row["decision"])
            if len(names) <= MAX_ATTRIBUTES:
                yield row["attributes"]

    table = Table.from_rows(rows_of_few_names())
    if len(names) > MAX_ATTRIBUTES:
        uses = Counter(name for row in map(orjson.loads, payloads) for name in row["attributes"])
        kept = dict(uses.most_common(MAX_ATTRIBUTES))
        table = Table.from_rows(
            {name: value for name, value in row["attributes"].items() if name in kept}
            for row in map(orjson.loads, payloads)
        )
        notes.append(f"Only the {MAX_ATTRIBUTES:,} commonest of {len(uses):,} attributes are mined")
    decision = Coder("decision").add(decisions).finish(".")
    return replace(table, decision=decision, notes=(*table.notes, *notes))

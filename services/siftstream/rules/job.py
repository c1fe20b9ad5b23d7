"""One scheduled run: a collection's rows in, the summary for rules.mined out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from siftstream.collections.job import Job, Result
from siftstream.rules import why_spam
from siftstream.rules.engine import cells
from siftstream.rules.engine.column import Coder
from siftstream.rules.engine.rule_list import Wording
from siftstream.rules.engine.table import MAX_ATTRIBUTES, Table, matching_name
from siftstream.rules.settings import Settings, listed
from siftstream.rules.why_spam import metadata, sampling


def run(settings: Settings, job: Job) -> Result:
    if not (settings.rules_why_spam and job.collection == why_spam.COLLECTION):
        return Result(_mined(settings, _table(job.payloads), listed(settings.rules_nominal)))
    places, stride = sampling.evened_out(job, len(job.ids) >= settings.rules_why_spam_items)
    table, times = _table([job.payloads[p] for p in places]), [job.times[p] for p in places]
    # A route or an account is a code, even when it is written in digits.
    codes = listed(settings.rules_why_spam_fields)
    summary = _mined(settings, table, codes, "ham", metadata.wording)
    return Result(
        summary | {"sample": {"one_in": stride, "since": min(times), "until": max(times)}}
    )


def _mined(
    settings: Settings,
    table: Table,
    nominal: list[str],
    otherwise: str | None = None,
    wording: Wording = str,
) -> dict[str, Any]:
    # Only the child process mines, so the worker never loads these kernels.
    from siftstream.rules.engine.mining import mine

    table, decision = table.decided()
    names = [column.name for column in table.attributes]
    mined = mine(
        table,
        nominal=[name for name in nominal if matching_name(name, names)],
        otherwise=otherwise if otherwise in decision.code_of else None,
        max_rules=settings.rules_max_rules,
        penalty=settings.rules_penalty,
    )
    counts = zip(map(cells.spelling, decision.values), decision.counts()[1:].tolist(), strict=True)
    return mined.to_dict(wording) | {"decisions": dict(counts)}


class _Row(msgspec.Struct):
    attributes: dict[str, Any]
    decision: Any


def _table(payloads: Sequence[bytes]) -> Table:
    """Rows may bring any names, and a few odd rows must not stop every later run."""
    decode, names, decisions, notes = msgspec.json.Decoder(_Row).decode, set[str](), [], []

    def rows_of_few_names() -> Iterator[dict[str, Any]]:
        for row in map(decode, payloads):
            names.update(row.attributes)
            decisions.append(row.decision)
            if len(names) <= MAX_ATTRIBUTES:
                yield row.attributes

    table = Table.from_rows(rows_of_few_names())
    if len(names) > MAX_ATTRIBUTES:
        uses = Counter(name for row in map(decode, payloads) for name in row.attributes)
        kept = dict(uses.most_common(MAX_ATTRIBUTES))
        table = Table.from_rows(
            {name: value for name, value in row.attributes.items() if name in kept}
            for row in map(decode, payloads)
        )
        notes.append(f"Only the {MAX_ATTRIBUTES:,} commonest of {len(uses):,} attributes are mined")
    decision = Coder("decision").add(decisions).finish(".")
    return replace(table, decision=decision, notes=(*table.notes, *notes))

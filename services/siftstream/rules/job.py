"""One scheduled run: a collection's rows in, the summary for rules.mined out."""

from functools import partial

from siftstream.collections.job import Job, Result
from siftstream.rules import why_spam
from siftstream.rules.engine import cells
from siftstream.rules.engine.rule_list import RuleList
from siftstream.rules.engine.table import Table, matching_name
from siftstream.rules.settings import Settings, listed
from siftstream.rules.stored_rows import table_of
from siftstream.rules.why_spam import holdout


def run(settings: Settings, job: Job) -> Result:
    if settings.rules_why_spam and job.collection == why_spam.COLLECTION:
        # A route or an account is a code, even when it is written in digits.
        codes = listed(settings.rules_why_spam_fields)
        return Result(holdout.summary_of(job, table_of, partial(_mined, settings, codes, "ham")))
    table = table_of(job.payloads)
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

"""The rules lane on Kafka: rows in, and on a schedule their rules out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import orjson

from siftstream.collections.collection import Collection
from siftstream.collections.method import Method, Reserved
from siftstream.collections.settings import WindowSettings
from siftstream.collections.topology import Derived, PeriodicTopology, periodic_topology
from siftstream.kafka.topics import MIB
from siftstream.rules import job, records, why_spam
from siftstream.rules.engine.rule_list import RuleList
from siftstream.rules.settings import Settings, listed
from siftstream.rules.topics import RULES_MINED, RULES_RECORDS
from siftstream.rules.why_spam.sampling import Rows


@dataclass(frozen=True, kw_only=True)
class RulesTopology(PeriodicTopology):
    settings: Settings


def build(settings: Settings) -> RulesTopology:
    usual = WindowSettings(
        window_seconds=settings.rules_window_seconds, window_items=settings.rules_window_items
    )
    reserved, derived = {}, []
    if settings.rules_why_spam:
        seconds, items = settings.rules_why_spam_seconds, settings.rules_why_spam_items
        window = WindowSettings(window_seconds=seconds, window_items=items)
        reserved[why_spam.COLLECTION] = Reserved(window, records.users_record)
        rows = Rows(items, seconds, listed(settings.rules_why_spam_fields))
        derived = [Derived(why_spam.COLLECTION, rows)]
    method = Method(
        lane="rules",
        input=RULES_RECORDS,
        probe=records.PROBE,
        parse=records.parse,
        fields=records.FIELDS,
        run=partial(job.run, settings),
        results=RULES_MINED,
        describe=_describe,
        settings=usual,
        reserved=reserved,
        interval_seconds=settings.rules_interval,
        timeout_seconds=settings.rules_timeout,
        fetch_bytes=4 * MIB,
    )
    return RulesTopology(**vars(periodic_topology(method, derived)), settings=settings)


def _describe(table: Collection, ids: Sequence[str]) -> Iterator[dict[str, Any]]:
    """A row's cluster is the number of the latest rule that fires for it."""
    rows = [orjson.loads(table.items[row_id].payload) for row_id in ids]
    fired: Sequence[int | None] = [None] * len(rows)
    if table.summary and rows:
        predictions = RuleList.from_json(table.summary).predict([row["attributes"] for row in rows])
        fired = [prediction.rule for prediction in predictions]
    for row_id, row, rule in zip(ids, rows, fired, strict=True):
        yield table.describe(row_id) | row | {"cluster": rule}

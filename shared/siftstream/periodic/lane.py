"""Builds a whole lane from a `Method`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from siftstream.metrics import periodic as metrics
from siftstream.periodic.keeper import Keeper
from siftstream.periodic.launcher import Launcher
from siftstream.periodic.method import Method
from siftstream.stream import (
    Followed,
    Lane,
    Latest,
    Output,
    Processor,
    Record,
    Refused,
    Stage,
    collection_of,
    json_value,
    parse_object,
    state_topic,
    work_topic,
)
from siftstream.topics import Topic

_SMS_PROBE = b'{"text":"Claim at prize.example","sender":"+15555550100","verdict":"spam"}'


@dataclass(frozen=True)
class Derived:
    """A collection that the lane fills by itself, from a topic of the filter's verdicts."""

    topic: Topic
    collection: str
    # For a batch and its partition's number: the records to use, each with the input records
    # that it gives. This runs beside the filter at its full rate, so sample before parsing.
    derive: Callable[[Sequence[Record], int], Sequence[tuple[Record, dict[str, Any]]]]


@dataclass(frozen=True, kw_only=True)
class PeriodicLane(Lane):
    method: Method
    work: Topic
    # The latest summary of every collection in the deployment, as JSON.
    summaries: Latest


def periodic_lane(method: Method, derived: Sequence[Derived] = ()) -> PeriodicLane:
    work, launcher = work_topic(method.lane), Launcher()
    keepers: set[Keeper] = set()
    summaries = Latest()
    _expose_metrics(method.lane, keepers)

    router, keeper = partial(_Router, method, work), partial(Keeper, method, launcher, keepers)
    return PeriodicLane(
        name=method.lane,
        stages=[
            Stage(method.input, router, method.probe, max_record_bytes=method.max_record_bytes),
            *(
                Stage(each.topic, partial(_Deriver, each, work), _SMS_PROBE, sampled=True)
                for each in derived
            ),
            Stage(work, keeper, method.probe, state=state_topic(method.lane)),
        ],
        outputs=[method.assignments] if method.assignments else [],
        followed=[Followed(method.results, summaries.apply)],
        method=method,
        work=work,
        summaries=summaries,
    )


def _expose_metrics(lane: str, keepers: set[Keeper]) -> None:
    for outcome in ("success", "failed", "timeout"):
        metrics.RUNS.labels(lane, outcome)
    metrics.OVERDUE.labels(lane).set_function(
        lambda: max((keeper.overdue_seconds() for keeper in list(keepers)), default=0)
    )
    metrics.ITEMS.labels(lane).set_function(
        lambda: sum(len(c.items) for k in list(keepers) for c in list(k.collections.values()))
    )


@dataclass
class _Router(Processor):
    method: Method
    work: Topic

    def process(self, records: Sequence[Record], out: Output) -> None:
        parse, routed = self.method.parse, []
        for record in records:
            try:
                fields = parse_object(record.value)
                parse(fields)
                routed.append((collection_of(fields), record))
            except Refused as refusal:
                out.reject(record, refusal)
        out.forward_all(self.work, routed)


@dataclass
class _Deriver(Processor):
    derived: Derived
    work: Topic

    def process(self, records: Sequence[Record], out: Output) -> None:
        for record, fields in self.derived.derive(records, out.partition):
            out.forward(self.work, self.derived.collection, record, json_value(fields))

"""Builds a whole lane from a `Method`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from siftstream.collections import metrics
from siftstream.collections.keeper import Keeper
from siftstream.collections.launcher import Launcher
from siftstream.collections.method import Method
from siftstream.collections.restoring import BoundedState
from siftstream.collections.routing import CollectionTopology, Router, bundled
from siftstream.kafka.topics import Topic, shared_topic, state_topic, work_topic
from siftstream.runtime import (
    Followed,
    Latest,
    Output,
    Processor,
    Record,
    Stage,
    json_value,
)
from siftstream.verdicts.sample import SMS_SAMPLE, Sampled, read_sample

_UNHURRIED_SECONDS = 0.025
# More would keep the interpreter from the filter for long enough to show in its p99.
_SAMPLED_AT_ONCE = 500
_SMS_PROBE = b'{"text":"Claim at prize.example","sender":"+15555550100","verdict":"spam"}'


@dataclass(frozen=True)
class Derived:
    """A collection that the lane fills by itself, from the filter's sample of its verdicts."""

    collection: str
    # The input records that some of the sample gives, each after the record that it came from.
    derive: Callable[[Sequence[tuple[Record, Sampled]]], Sequence[tuple[Record, dict[str, Any]]]]


@dataclass(frozen=True, kw_only=True)
class PeriodicTopology(CollectionTopology):
    method: Method
    # The latest summary of every collection in the deployment, as JSON.
    summaries: Latest


def periodic_topology(method: Method, derived: Sequence[Derived] = ()) -> PeriodicTopology:
    work, launcher = work_topic(method.lane), Launcher()
    keepers: set[Keeper] = set()
    summaries, listings = Latest(), Latest()
    _expose_metrics(method.lane, keepers)

    router = partial(Router, work, method.read)
    keeper = partial(Keeper, method, launcher, keepers, summaries)
    # Unless items are placed at once, nobody waits for a single one.
    pace = Stage.pace_seconds if method.place else _UNHURRIED_SECONDS
    paced = partial(Stage, pace_seconds=pace, fetch_bytes=method.fetch_bytes)
    return PeriodicTopology(
        name=method.lane,
        stages=[
            paced(method.input, router, method.probe, max_record_bytes=method.max_record_bytes),
            *(
                Stage(
                    SMS_SAMPLE,
                    partial(_Deriver, each, method, work),
                    _SMS_PROBE,
                    batch_records=_SAMPLED_AT_ONCE,
                    sampled=True,
                )
                for each in derived
            ),
            paced(
                work, keeper, method.probe, state=state_topic(method.lane), new_state=BoundedState
            ),
        ],
        outputs=[topic for topic in (method.assignments, method.events) if topic],
        followed=[
            Followed(method.results, summaries.apply),
            Followed(shared_topic(method.lane), listings.apply),
        ],
        method=method,
        input=method.input,
        work=work,
        summaries=summaries,
        listings=listings,
        defaults=method.settings,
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
class _Deriver(Processor):
    derived: Derived
    method: Method
    work: Topic

    def process(self, records: Sequence[Record], out: Output) -> None:
        derived = self.derived.derive(list(read_sample(records)))
        forwarded = out.with_origins(self.derived.collection, [record for record, _ in derived])
        for record, (_, fields) in zip(forwarded, derived, strict=True):
            record.value = json_value(fields)
        if derived:
            parsed = self.method.read([fields for _, fields in derived])
            out.forwarded[self.work] += bundled(forwarded, parsed)

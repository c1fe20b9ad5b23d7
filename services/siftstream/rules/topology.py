"""The rules lane on Kafka: rows in, and on a schedule their rules out."""

from dataclasses import dataclass
from functools import partial

from siftstream.collections.collection import Window
from siftstream.collections.method import Method
from siftstream.collections.topology import Derived, PeriodicTopology, periodic_topology
from siftstream.rules import job, records, why_spam
from siftstream.rules.settings import Settings, listed
from siftstream.rules.topics import RULES_MINED, RULES_RECORDS
from siftstream.rules.why_spam.sampling import Sampler
from siftstream.verdicts.topics import SMS_HAM, SMS_SPAM


@dataclass(frozen=True, kw_only=True)
class RulesTopology(PeriodicTopology):
    settings: Settings


def build(settings: Settings) -> RulesTopology:
    usual = Window(settings.rules_window_seconds, settings.rules_window_items)
    windows, derived = {}, []
    if settings.rules_why_spam:
        seconds, items = settings.rules_why_spam_seconds, settings.rules_why_spam_items
        windows[why_spam.COLLECTION] = Window(seconds, items)
        sampler = Sampler(items, seconds, listed(settings.rules_why_spam_fields))
        derived = [
            Derived(topic, why_spam.COLLECTION, partial(sampler.derive, verdict))
            for topic, verdict in ((SMS_HAM, "ham"), (SMS_SPAM, "spam"))
        ]
    method = Method(
        lane="rules",
        input=RULES_RECORDS,
        probe=records.PROBE,
        parse=records.parse,
        run=partial(job.run, settings),
        results=RULES_MINED,
        window=lambda collection: windows.get(collection, usual),
        interval_seconds=settings.rules_interval,
        timeout_seconds=settings.rules_timeout,
    )
    return RulesTopology(**vars(periodic_topology(method, derived)), settings=settings)

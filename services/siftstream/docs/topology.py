"""The document lane on Kafka: collections of documents, and campaigns among recent spam."""

from collections.abc import Sequence
from functools import partial

from siftstream.collections.collection import Collection
from siftstream.collections.method import Method, Reserved
from siftstream.collections.settings import WindowSettings
from siftstream.collections.topology import Derived, PeriodicTopology, periodic_topology
from siftstream.docs import job
from siftstream.docs.collection_settings import DocsSettings
from siftstream.docs.engine.languages import Language
from siftstream.docs.engine.model import Model
from siftstream.docs.engine.templates import Templates
from siftstream.docs.engine.words import warm_up
from siftstream.docs.records import metadata, parse, redact, text_of, users_record
from siftstream.docs.settings import Settings
from siftstream.docs.spam import SpamSampler
from siftstream.docs.topics import CAMPAIGNS, DOCS_ASSIGNMENTS, DOCS_CLUSTERS, DOCS_INBOUND
from siftstream.verdicts.topics import SMS_SPAM


def build(settings: Settings) -> PeriodicTopology:
    if settings.docs_language != "auto":
        Language.named(settings.docs_language)
    documents = DocsSettings(
        window_seconds=settings.docs_window_seconds,
        window_items=settings.docs_window_items,
        clusters=settings.docs_clusters,
        language=settings.docs_language,
    )
    spam = WindowSettings(
        window_seconds=settings.docs_campaign_seconds, window_items=settings.docs_campaign_items
    )
    method = Method(
        lane="docs",
        input=DOCS_INBOUND,
        probe=b'{"id": "probe", "text": "Rain is expected in the north."}',
        parse=parse,
        metadata=metadata,
        run=partial(job.run, settings.cluster_options()),
        results=DOCS_CLUSTERS,
        assignments=DOCS_ASSIGNMENTS,
        place=place,
        redact=redact,
        settings=documents,
        reserved={CAMPAIGNS: Reserved(spam, users_record)},
        interval_seconds=settings.docs_interval,
        timeout_seconds=settings.docs_timeout,
    )
    campaigns = Derived(SMS_SPAM, CAMPAIGNS, SpamSampler(settings.docs_seed))
    return periodic_topology(method, [campaigns] if settings.docs_campaigns else [])


def place(collection: Collection, payloads: Sequence[bytes]) -> Sequence[int | None]:
    """The current cluster of each payload; None until the collection has a result."""
    stored = collection.attachments.get(job.MODEL)
    if stored is None:
        warm_up()
        return [None] * len(payloads)
    if collection.name == CAMPAIGNS:
        templates = collection.cache = collection.cache or Templates.from_bytes(stored)
        return templates.place([text_of(CAMPAIGNS, payload) for payload in payloads])
    model = collection.cache = collection.cache or Model.from_bytes(stored)
    return model.place(payloads)

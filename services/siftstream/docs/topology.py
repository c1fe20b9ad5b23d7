"""The document lane on Kafka: collections of documents, and campaigns among recent spam."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from siftstream.collections.collection import Collection
from siftstream.collections.job import Item
from siftstream.collections.method import Method
from siftstream.collections.metrics import EVENTS
from siftstream.collections.topology import PeriodicTopology, periodic_topology
from siftstream.docs import job
from siftstream.docs.campaigns import topology as campaigns
from siftstream.docs.collection_settings import DocsSettings
from siftstream.docs.engine.index import Index
from siftstream.docs.engine.languages import Language
from siftstream.docs.engine.model import Model
from siftstream.docs.indexing import keep_index
from siftstream.docs.records import FIELDS, parse, redact
from siftstream.docs.settings import Settings
from siftstream.docs.topics import (
    CAMPAIGNS,
    DOCS_ASSIGNMENTS,
    DOCS_CLUSTERS,
    DOCS_EVENTS,
    DOCS_INBOUND,
)


def build(settings: Settings) -> PeriodicTopology:
    if settings.docs_language != "auto":
        Language.named(settings.docs_language)
    documents = DocsSettings(
        window_seconds=settings.docs_window_seconds,
        window_items=settings.docs_window_items,
        clusters=settings.docs_clusters,
        language=settings.docs_language,
    )
    method = Method(
        lane="docs",
        input=DOCS_INBOUND,
        probe=b'{"id": "probe", "text": "Rain is expected in the north."}',
        parse=parse,
        fields=FIELDS,
        run=partial(job.run, settings.cluster_options()),
        results=DOCS_CLUSTERS,
        assignments=DOCS_ASSIGNMENTS,
        events=DOCS_EVENTS,
        place=place,
        keep_index=keep_index,
        redact=redact,
        settings=documents,
        reserved={CAMPAIGNS: campaigns.reserved(settings)},
        interval_seconds=settings.docs_interval,
        timeout_seconds=settings.docs_timeout,
    )
    for event in job.NEW, job.SURGING:
        EVENTS.labels(method.lane, event)
    return replace(periodic_topology(method, campaigns.derived(settings)), warm_up=_warm_up)


def place(collection: Collection, payloads: Sequence[bytes]) -> list[dict[str, Any]]:
    """The current `cluster` of each payload; None until the collection has a result."""
    if collection.name == CAMPAIGNS:
        return [{"cluster": campaign} for campaign in campaigns.place(collection, payloads)]
    stored = collection.attachments.get(job.MODEL)
    if stored is None:
        return [{"cluster": None}] * len(payloads)
    model = collection.cache = collection.cache or Model.from_bytes(stored)
    return [placement._asdict() for placement in model.placements(payloads)]


def _warm_up() -> None:
    """Searching takes the kernel that splits words too, which placing needs."""
    with Index([Item("probe", b"Rain is expected", b"", None, 0, 0, 0)]).searcher() as searcher:
        searcher.search("rain")
        searcher.duplicate_groups(slice(1))

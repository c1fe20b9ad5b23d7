"""How the collection is filled, and how its new messages are placed."""

from collections.abc import Sequence

from siftstream.collections.collection import Collection
from siftstream.collections.method import Reserved
from siftstream.collections.settings import WindowSettings
from siftstream.collections.topology import Derived
from siftstream.docs.campaigns.job import TEMPLATES
from siftstream.docs.campaigns.records import spam_records, text_of, users_record
from siftstream.docs.engine.templates import Templates
from siftstream.docs.settings import Settings
from siftstream.docs.topics import CAMPAIGNS


def reserved(settings: Settings) -> Reserved:
    window = WindowSettings(
        window_seconds=settings.docs_campaign_seconds, window_items=settings.docs_campaign_items
    )
    return Reserved(window, users_record)


def derived(settings: Settings) -> list[Derived]:
    return [Derived(CAMPAIGNS, spam_records)] if settings.docs_campaigns else []


def place(collection: Collection, payloads: Sequence[bytes]) -> Sequence[int | None]:
    stored = collection.attachments.get(TEMPLATES)
    if stored is None:
        return [None] * len(payloads)
    templates: Templates = collection.cache or Templates.from_bytes(stored)
    collection.cache = templates
    return templates.place(list(map(text_of, payloads)))

import random

import pytest

from siftstream.docs import Spam, find_campaigns
from siftstream.docs.campaigns.trend import with_trends
from siftstream.docs.engine.templates import Templates
from tests.docs.samples import TEMPLATES, agree, variant


@pytest.mark.parametrize("count", [40, 2000])
def test_variants_belong_together_and_a_shared_footer_joins_nothing(count):
    generator = random.Random(count)
    templates = [TEMPLATES[n % len(TEMPLATES)] for n in range(count)]
    found = find_campaigns([Spam(variant(template, generator)) for template in templates])
    assert None not in found.labels
    assert agree(templates, found.labels)
    stored = Templates.from_bytes(found.templates.to_bytes())
    later = [*(variant(template, generator) for template in TEMPLATES), "Lunch at noon?", ""]
    assert stored.place(later) == [*found.labels[: len(TEMPLATES)], None, None]


def test_a_campaign_shows_its_size_growth_senders_and_links():
    text = "Your parcel is held, pay at https://parcel.example/{} or call +44 20 7946 0123"
    hours_ago = [5, 1.5, 1.2, 0.9, 0.5, 0.4, 0.3, 0.2, 0.1]
    senders = ["+44 7700 900123", "00447700900123", "Royal Post"] * 3
    messages = [
        Spam(text.format(n), sender, 36_000 - 3600 * hours, weight=10)
        for n, (sender, hours) in enumerate(zip(senders, hours_ago, strict=True))
    ]
    summary = find_campaigns([*messages, Spam("Cheap watches", time=35_000)], now=36_000).summary
    assert (summary["messages"], summary["unmatched"], summary["sampled"]) == (91, 1, True)
    [campaign] = summary["clusters"]
    assert [campaign[name] for name in ("size", "recent", "earlier", "growth")] == [90, 60, 20, 2]
    assert campaign["senders"] == [
        {"sender": "+447700900123", "messages": 60},
        {"sender": "royal post", "messages": 30},
    ]
    assert (campaign["links"], campaign["numbers"]) == (["parcel.example"], ["+442079460123"])
    assert sum(campaign["timeline"]) == 90
    assert campaign["sample"] == messages[-1].text


@pytest.mark.parametrize(
    ("texts", "labels"), [([], []), (["alone"], [None]), (["", "!!", "win"], [0, 0, None])]
)
def test_degenerate_spam(texts, labels):
    found = find_campaigns([Spam(text) for text in texts])
    assert found.labels == labels
    assert found.templates.place(["something new"]) == [None]


@pytest.mark.parametrize(
    ("seconds", "run", "now", "trend"),
    [
        ([0] * 50, 5, 5, "new"),
        (range(1200), 1230, 1280, "steady"),
        (range(1200), 1230, 1380, "quiet"),
        (range(0, 7200, 300), 6930, 7200, "steady"),
    ],
)
def test_a_trend_follows_the_clock(seconds, run, now, trend):
    summary = find_campaigns([Spam("Cheap watches", time=time) for time in seconds], run).summary
    [campaign] = with_trends(summary | {"time": run}, now, interval=60)["clusters"]
    assert campaign["trend"] == trend

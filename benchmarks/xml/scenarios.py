"""The paper's five scenarios, and one update against a comparison of all pairs."""

import random
import time
from itertools import combinations
from statistics import median

import numba
import numpy as np

from benchmarks.report import table
from benchmarks.xml.corpus import cpu_seconds, histories, with_elements
from siftstream import xml
from siftstream.xml.engine.clusters import Clusters
from siftstream.xml.engine.comparison import compare
from siftstream.xml.engine.document import checked

# Documents, their size in KB, the percentage revised, and the paper's time in milliseconds.
PAPER = [
    (10, 50, 10, 90),
    (25, 100, 20, 334),
    (50, 500, 50, 964),
    (100, 1000, 80, 1465),
    (150, 1500, 100, 2104),
]


def run(corpus):
    steps = [each[-2:] for each in histories(corpus).values() if len(each) > 1]
    _all_pairs([checked("<a/>").bag(True)])
    table("XML: the paper's scenarios, in ms", [_scenario(steps, *each) for each in PAPER])
    chance = random.Random(0)
    many = [
        [with_elements(each, names) for each in chance.choice(steps)]
        for _ in range(5000)
        for names in [[f"extra{chance.randrange(1000)}" for _ in range(2)]]
    ]
    rows = [_update(steps, "structure"), _update(steps, "content"), _update(many, "structure")]
    table("XML: one version's update against all pairs", rows)


def _scenario(steps, count, kilobytes, percent, paper):
    """Real documents with their real next versions; the run of sizes that adds up best."""
    ranked = sorted(steps, key=lambda pair: len(pair[1]))
    runs = (ranked[start : start + count] for start in range(len(ranked) - count + 1))
    chosen = min(runs, key=lambda run: abs(sum(len(new) for _, new in run) - 1000 * kilobytes))
    random.Random(0).shuffle(chosen)
    revised = count * percent // 100
    after = [pair[place < revised] for place, pair in enumerate(chosen)]
    row = {"documents": count, "KB": sum(map(len, after)) // 1000, "revised": f"{percent}%"}
    for profile in "structure", "content":
        row[profile] = 1000 * median(_revise(chosen, revised, profile)[0] for _ in range(7))
    full = cpu_seconds(lambda: _all_pairs([checked(each).bag(True) for each in after]))
    return row | {"all pairs, by features": 1000 * full} | {
        "all pairs, by tree diff": 1000 * cpu_seconds(lambda: _all_diffs(after), 1),
        "the paper's update": paper,
    }  # fmt: skip


def _revise(steps, revised, profile):
    collection = xml.Collection(profile)
    for place, (old, _) in enumerate(steps):
        collection.put(str(place), old)
    started = time.process_time()
    for place, (_, new) in enumerate(steps[:revised]):
        collection.put(str(place), new)
    return time.process_time() - started, list(collection.clusters().values())


def _update(steps, profile):
    by_content, count = profile == "content", len(steps)
    whole, labels = _revise(steps, count, profile)
    old = [checked(each).bag(by_content) for each, _ in steps]
    started = time.process_time()
    new = [checked(each).bag(by_content) for _, each in steps]
    parsed = time.process_time()
    expected = _all_pairs(new).tolist()
    pairs = time.process_time() - parsed
    assert len(set(zip(labels, expected, strict=True))) == len(set(labels)) == len(set(expected))

    clusters = Clusters(0.8)
    for place, bag in enumerate(old):
        clusters.move(str(place), bag)
    moves = cpu_seconds(lambda: [clusters.move(str(n), bag) for n, bag in enumerate(new)], 1)
    row = {"documents": count, "profile": profile, "update, ms": 1000 * whole / count}
    row["gain, from features"] = pairs / (moves / count)
    row["gain, from XML"] = (parsed - started + pairs) / (whole / count)
    if count < 1000:
        diffs = cpu_seconds(lambda: _all_diffs([each for _, each in steps]), 1)
        row["gain over tree diffs"] = diffs / (whole / count)
    return row


def _all_diffs(documents):
    for pair in combinations([checked(each).tree for each in documents], 2):
        compare(*pair)


def _all_pairs(bags):
    names, features = np.unique(np.concatenate([b.features for b in bags]), return_inverse=True)
    bounds = np.cumsum([0, *(len(bag.features) for bag in bags)])
    return _link(features, np.concatenate([bag.counts for bag in bags]), bounds, len(names))


@numba.njit
def _link(features, counts, bounds, width):
    """Single-link clusters at level 0.8, from the overlap of every pair."""
    labels, row = np.arange(len(bounds) - 1), np.zeros(width, np.int64)
    for a in range(len(labels)):
        own = 0
        for at in range(bounds[a], bounds[a + 1]):
            row[features[at]] = counts[at]
            own += counts[at]
        for b in range(a):
            overlap = other = 0
            for at in range(bounds[b], bounds[b + 1]):
                overlap += min(row[np.uint64(features[at])], counts[at])
                other += counts[at]
            if 5 * overlap > own + other - overlap and labels[a] != labels[b]:
                ended = labels[a]
                for c in range(a + 1):
                    labels[c] = labels[b] if labels[c] == ended else labels[c]
        for at in range(bounds[a], bounds[a + 1]):
            row[features[at]] = 0
    return labels

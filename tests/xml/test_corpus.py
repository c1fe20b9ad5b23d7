"""The lane's promises on every version of the real corpus, if SIFTSTREAM_DATA names it."""

import os
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from siftstream import xml
from siftstream.records.libraries import objects
from siftstream.records.source import Source
from siftstream.xml.engine.document import checked
from tests.xml import reference

CORPUS = Path(os.environ.get("SIFTSTREAM_DATA", "no data"), "xml", "versions.jsonl.xz")
pytestmark = pytest.mark.skipif(not CORPUS.exists(), reason="SIFTSTREAM_DATA has no XML corpus")


@pytest.fixture(scope="module")
def corpus():
    return [(row["id"], row["xml"].encode()) for row in objects(Source(CORPUS))]


def test_every_version_comes_back(corpus):
    collection, last = xml.Collection(), {}
    numbers = [collection.put(name, content)["version"] for name, content in corpus]
    for (name, content), number in zip(corpus, numbers, strict=True):
        assert collection.version(name, number) == content
        if name in last:
            delta = xml.diff(last[name], content).delta()
            assert (delta.apply(last[name]), delta.inverse().apply(content)) == (
                content,
                last[name],
            )
        last[name] = content


def test_features_distances_and_clusters_equal_those_from_scratch(corpus):
    checks = [check_each_change(profile, len(dict(corpus))) for profile in ("structure", "content")]
    for name, content in corpus:
        nodes = reference.nodes_of(content)
        for check in checks:
            check(name, content, nodes)


def check_each_change(profile, documents):
    collection, places, columns, translation = xml.Collection(profile), {}, {}, {}
    counts, linked = np.zeros((2**17, documents), np.int32), np.zeros((documents, documents), bool)
    sizes, held = np.zeros(documents, int), {}

    def check(name, content, nodes):
        collection.put(name, content)
        theirs, ours = (
            reference.bag(nodes, profile),
            checked(content).bag(profile == "content"),
        )
        # Both list their features in document order, which pairs each hash with its feature.
        assert list(theirs.values()) == ours.counts.tolist()
        for feature, hashed in zip(theirs, ours.features.tolist(), strict=True):
            assert translation.setdefault(feature, hashed) == hashed
        place = places.setdefault(name, len(places))
        counts[held.get(name, []), place] = 0
        held[name] = [columns.setdefault(feature, len(columns)) for feature in theirs]
        counts[held[name], place], sizes[place] = ours.counts, theirs.total()
        rows = counts[held[name], : len(places)]
        overlaps = np.minimum(rows, rows[:, [place]]).sum(axis=0)
        unions = sizes[: len(places)] + sizes[place] - overlaps
        linked[place, : len(places)] = linked[: len(places), place] = 5 * overlaps > unions
        nearest = collection._tracker.clusters.nearest(name, documents)
        found = {places[other]: distance for other, distance in nearest}
        assert [found.get(other, 0) for other in range(len(places))] == list(1 - overlaps / unions)
        expected = connected_components(linked[: len(places), : len(places)])[1].tolist()
        labels = list(collection.clusters().values())
        assert (
            len(set(zip(labels, expected, strict=True))) == len(set(labels)) == len(set(expected))
        )

    return check

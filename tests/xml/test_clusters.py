import random
from collections import Counter

import pytest

from siftstream import xml
from siftstream.xml.engine import distances
from tests.xml import reference
from tests.xml.samples import named


def drifting(chance, width, size):
    """Names from a stretch of a line, so that clusters are chains that break and join."""
    start = chance.randrange(width)
    return named(*(f"n{start + chance.randrange(size + 2)}" for _ in range(size)))


def assert_event_tells(event, before, after):
    """The event, and the rule for ids, against the clusters before and after it."""
    name, old, new = event["id"], event["previous_cluster"], event["cluster"]
    assert (old, new) == (before.get(name), after.get(name))
    flows = Counter((before[other], after[other]) for other in before.keys() & after.keys())
    assert set(event["merges"]) == set(before.values()) - set(after.values()) - {
        None if new else old
    }
    assert all(was in (now, old) or was in event["merges"] for was, now in flows)
    parts = Counter({now: count for (was, now), count in flows.items() if was == old})
    for split in event["splits"]:
        assert parts.pop(split["cluster"]) == split["documents"] or split["cluster"] == new
    others = {now: count - (now == new) for now, count in parts.items() if count > (now == new)}
    assert len(others) <= 1
    if old in after.values():
        assert all(split["documents"] <= flows[old, old] for split in event["splits"])
    assert all(
        cluster > max(before.values(), default=0)
        for cluster in set(after.values()) - set(before.values())
    )


@pytest.mark.parametrize(
    ("profile", "level", "documents", "width", "size", "kept"),
    [
        ("structure", 0.8, 25, 60, 5, 2**22),
        ("structure", 0.5, 40, 14, 4, 2**22),
        ("structure", 0.7, 90, 70, 6, 300),
        ("structure", 1.0, 15, 60, 3, 1),
        ("content", 0.6, 40, 8, 5, 2**22),
        ("content", 0.8, 30, 16, 8, 200),
    ],
)
def test_clusters_and_distances_equal_those_from_scratch(
    profile, level, documents, width, size, kept, monkeypatch
):
    monkeypatch.setattr(distances, "_KEPT_OVERLAPS", kept)
    chance, collection, bags, known = random.Random(2), xml.Collection(profile, level), {}, {}
    seen = Counter()
    for step in range(450):
        name, before = f"d{chance.randrange(documents)}", collection.clusters()
        if name in bags and chance.random() < 0.2:
            event = collection.delete(name)
            del bags[name]
        else:
            content = drifting(chance, width, size)
            event, bags[name] = collection.put(name, content), reference.features(content, profile)
            for other in bags:
                known[name, other] = known[other, name] = reference.distance(
                    bags[name], bags[other]
                )
        after = collection.clusters()
        linked = reference.components(bags, lambda a, b: known[a, b] < level - 1e-9)
        assert reference.partition(after) == linked
        for probe in chance.sample(list(bags), min(2, len(bags))):
            found = dict(collection._tracker.clusters.nearest(probe, documents))
            # The public method also compares contents, which takes far longer.
            if step % 15 == 0:
                rows = collection.nearest(probe, documents)
                assert {row["id"]: row["distance"] for row in rows} == found
            assert found == pytest.approx({o: float(known[probe, o]) for o in bags if o != probe})
        if event:
            assert_event_tells(event, before, after)
            seen.update(merges=len(event["merges"]), splits=len(event["splits"]))
    assert seen["merges"] > 5
    assert seen["splits"] > 5


@pytest.mark.parametrize("seed", range(12))
def test_large_families_that_share_names_split_only_when_their_last_link_goes(seed):
    chance, collection = random.Random(seed), xml.Collection(level=0.7)
    common, contents = [f"c{n}" for n in range(chance.choice([2, 4, 7]))], {}
    for n in range(120):
        own = chance.sample([f"{'ab'[n % 2]}{k}" for k in range(10)], 7)
        rare = [f"r{chance.randrange(100)}" for _ in range(chance.choice([0, 2]))]
        contents[f"d{n}"] = named(*own, *chance.sample(common, min(4, len(common))), *rare)
    hub = named(*(f"{family}{k}" for family in "ab" for k in range(10)))
    # Both families hang on the hub before any other link between them exists.
    for name, content in ({"hub": hub} | contents).items():
        collection.put(name, content)
    collection.delete("hub")
    bags = {name: reference.features(content, "structure") for name, content in contents.items()}
    assert reference.partition(collection.clusters()) == reference.clusters(bags, 0.7)


def test_ids_follow_the_larger_cluster_through_a_merge_and_a_split():
    collection = xml.Collection()
    collection.put("small", named("a", "b"))
    collection.put("large 1", named("x", "y"))
    collection.put("large 2", named("x", "y", "z"))
    merge = collection.put("link", named("a", "b", "x", "y"))
    assert (merge["cluster"], merge["merges"]) == (2, [1])
    split = collection.put("link", named("x", "y"))
    assert (split["cluster"], split["splits"]) == (2, [{"cluster": 3, "documents": 1}])
    alone = collection.put("small", named("p", "q"))
    assert (alone["previous_cluster"], alone["cluster"], alone["splits"]) == (3, 3, [])


def test_a_distance_equal_to_the_level_is_no_link():
    documents = {"one": named("a", "b", "c"), "other": named("a", "d", "e")}
    assert xml.cluster(documents, level=0.8) == {"one": 1, "other": 2}
    assert xml.cluster(documents, level=0.800001) == {"one": 1, "other": 1}


def test_a_bad_version_or_a_repeat_changes_nothing():
    collection = xml.Collection()
    collection.put("a", "<a/>")
    with pytest.raises(xml.BadXml):
        collection.put("a", "<b>")
    assert collection.put("a", b"<a/>") is None
    assert [entry["version"] for entry in collection.history("a")] == [1]
    assert collection.version("a") == b"<a/>"

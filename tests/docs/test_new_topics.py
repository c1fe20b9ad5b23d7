import random

import orjson
import pytest

from siftstream import docs
from siftstream.collections.job import Job
from siftstream.docs import job
from siftstream.docs.settings import Settings
from tests.support.deployment import json_lines, siftstream

DAY = 86_400
KNOWN = "sport", "money", "space"
_EVERYDAY = [f"usual{number}x" for number in range(300)]


def texts(seed, **sizes):
    """Few of a text's words are its topic's, so that a small topic is easily overlooked."""
    chance = random.Random(seed)
    return [
        " ".join(
            [f"{topic}{chance.randrange(40)}x" for _ in range(9)] + chance.choices(_EVERYDAY, k=20)
        )
        for topic, size in sizes.items()
        for _ in range(size)
    ]


def more(seed, size):
    return texts(seed, **dict.fromkeys(KNOWN, size))


OLD = more(0, 200)


@pytest.fixture(scope="module")
def before():
    return docs.cluster(OLD)


def new_members(found):
    new = {cluster.id for cluster in found.clusters if cluster.new}
    return [place for place, label in enumerate(found.labels) if label in new]


@pytest.mark.parametrize("fitted", [20_000, 400])
def test_a_small_new_topic_gets_a_cluster_and_the_others_keep_their_ids(
    before, monkeypatch, fitted
):
    monkeypatch.setattr("siftstream.docs.engine.sample.FITTED_DOCUMENTS", fitted)
    found = docs.cluster([*OLD, *texts(1, food=15), *more(2, 15)], after=before)
    assert found.labels[:600] == before.labels
    assert new_members(found) == list(range(600, 615))
    assert found.labels[600] == 3


@pytest.mark.parametrize("arrivals", [more(1, 30), more(1, 400), texts(1, sport=250), OLD[:1] * 40])
def test_more_of_the_same_is_no_new_topic(before, arrivals):
    found = docs.cluster(OLD + arrivals, after=before)
    assert found.labels[:600] == before.labels
    assert (len(found.clusters), new_members(found)) == (3, [])


def test_a_topic_that_trickles_in_is_announced_once_and_keeps_its_cluster(before):
    found, held, announced = before, list(OLD), 0
    for step in range(1, 9):
        held += texts(step, food=2) + more(100 + step, 4)
        found = docs.cluster(held, after=found)
        announced += sum(cluster.new for cluster in found.clusters)
    assert announced == 1
    # In the end the window has left behind all that came before it.
    for later in (held + more(200, 200), held[600:] + more(200, 200) + texts(201, food=5)):
        found = docs.cluster(later, after=found)
        food = [label for text, label in zip(later, found.labels, strict=True) if "food" in text]
        assert set(food) == {3}
        assert (found.labels.count(3), new_members(found)) == (len(food), [])


def test_a_given_number_of_clusters_stays_exact():
    found = docs.cluster(OLD + texts(1, food=15), 3, after=docs.cluster(OLD, 3))
    assert len(found.clusters) == 3


def test_timelines_go_by_own_time_and_a_stray_time_does_not_stretch_them():
    days = [*range(24)] * 20 + [23] * 100 + [-9999]
    found = docs.trends([0] * 240 + [1] * 341, [day * DAY for day in days])
    assert (found.since, found.until) == (0, 23 * DAY)
    steady, rising = found.clusters.values()
    assert steady.timeline == [10] * 24
    assert (steady.growth, steady.surging) == (0, False)
    assert (rising.recent, rising.earlier, rising.growth, rising.surging) == (140, 40, 2.5, True)


def test_each_event_is_given_once():
    held, times, members, attachments = [], [], {}, {}

    def run(day, arrivals):
        nonlocal members, attachments
        held.extend(text.encode() for text in arrivals)
        times.extend([(20_000 + day) * DAY] * len(arrivals))
        ids, free = list(map(str, range(len(held)))), max(members.values(), default=-1) + 1
        snapshot = Job("news", ids, held, times, times[-1], members, attachments, free)
        result = job.run(Settings().cluster_options(), snapshot)
        members, attachments = result.members, result.attachments
        marks = {c["id"]: m for c in result.summary["clusters"] for m in ("new", "surging") if c[m]}
        return [(each["event"], each["cluster"]) for each in result.events], marks

    assert run(0, OLD) == ([], {})
    assert run(10, texts(1, food=15) + more(2, 15)) == ([("new", 3)], {3: "new"})
    assert run(10, more(3, 2)) == ([], {3: "new"})
    sport = members["0"]
    assert run(20, texts(4, sport=80) + more(5, 5)) == ([("surging", sport)], {sport: "surging"})
    assert run(20, more(6, 1)) == ([], {sport: "surging"})


def test_the_command_marks_what_the_last_documents_add(tmp_path):
    path = tmp_path / "news.jsonl"
    rows = [{"text": text, "sent": "2026-05-01"} for text in OLD]
    rows += [{"text": text, "sent": "2026-05-09"} for text in texts(1, food=15) + more(2, 5)]
    path.write_bytes(b"\n".join(map(orjson.dumps, rows)))
    printed = siftstream("docs", "cluster", path, "--summary", "--recent", 30, "--time", "sent")
    [new] = [cluster for cluster in json_lines(printed.stdout) if cluster["new"]]
    assert (new["size"], new["timeline"][-1]) == (15, 15)

import random

import pytest

from siftstream import xml
from siftstream.collections import tombstones
from siftstream.errors import Refused
from siftstream.runtime import parse_object
from siftstream.xml.engine import history, shelf
from siftstream.xml.records import parse_version, skim, version_fields
from siftstream.xml.version_ids import with_version_ids
from tests.xml.partition import Partition
from tests.xml.samples import named, record


def test_restarts_change_no_event_and_deleting_all_erases_all(monkeypatch):
    monkeypatch.setattr(shelf, "_WAITING_BYTES", 3000)
    chance, calm, shaken, kept = random.Random(0), Partition(), Partition(), {}
    filler = f"<!--{chance.randbytes(300).hex()}-->"
    for _ in range(150):
        batch = []
        for _ in range(chance.randint(1, 16)):
            key = chance.choice("ab"), f"d{chance.randrange(14) if chance.random() < 0.9 else 0}"
            if key[1] != "d0" and chance.random() < 0.15:
                batch.append({"collection": key[0], "id": key[1], "deleted": True})
                kept.pop(key, None)
                continue
            start = chance.randrange(25)
            text = filler + named(*(f"n{start + chance.randrange(5)}" for _ in range(4)))
            batch.append(record(key[1], text, collection=key[0]))
            if kept.setdefault(key, [])[-1:] != [text]:
                kept[key].append(text)
        assert shaken.send(*batch) == [event for each in batch for event in calm.send(each)]
        shaken.restart()
    assert len(kept["a", "d0"]) > history.WHOLE_EVERY
    for key, versions in kept.items():
        assert [shaken.version(*key, n + 1) for n in range(len(versions))] == versions

    shaken.send(*({"collection": c, "id": name, "deleted": True} for c, name in kept))
    assert not any(value for _, value in shaken.history.values())
    assert all(key.startswith(b"\0tombstones") for key in shaken.state)


def test_a_new_level_keeps_the_ids_that_it_can():
    partition = Partition()
    partition.send(record("p", named("a", "b")), record("q", named("a", "c")), record("r", "<r/>"))
    for _ in range(2):
        partition.restart(xml_level=0.5)
        clusters = partition.keeper.collections["default"].clusters
        assert [clusters.of(name) for name in "pqr"] == [1, 3, 2]
        partition.send(record("r", "<r>again</r>"))
    partition.restart()
    assert partition.send(record("q", named("a", "c", "b")))[0]["cluster"] == 1


@pytest.mark.parametrize("remembered", [100, 0])
def test_a_replay_neither_overwrites_nor_revives(remembered, monkeypatch):
    monkeypatch.setattr(tombstones, "_MOST_PAGES", remembered)
    partition = Partition()
    partition.send(record("repeated", "<a/>"), record("gone", "<a/>"), record("idle", "<a/>"))
    names = "repeated", "gone", "never seen", "idle"
    letters = [partition.arriving(record(name, "<late/>")) for name in names]
    partition.send(record("repeated", "<a/>"), *({"id": n, "deleted": True} for n in names[1:3]))
    letters.append(partition.arriving(record("new", "<late/>")))
    partition.restart()
    for letter in letters:
        letter.replayed = True
    *events, first, second, third = partition.send(*letters)
    assert [(event["id"], event["version"]) for event in events] == [("idle", 2), ("new", 1)]
    assert {first, second, third} == {"superseded"}


def file_of(*texts, saved=0, **fields):
    versions = [xml.Version("d", text and f"<{text}/>", **fields) for text in texts]
    return [version_fields(version) for version in with_version_ids(versions, saved)]


@pytest.mark.parametrize("fields", [{}, {"time": 5}])
@pytest.mark.parametrize("texts", [["a", "b", "a"], ["a", None, "a", "b"], ["a", "b", None]])
def test_a_file_sent_again_changes_nothing(texts, fields):
    partition = Partition()
    assert len(partition.send(*file_of(*texts, **fields))) == len(texts)
    partition.restart()
    assert partition.send(*file_of(*texts, **fields)) == []
    assert len(partition.send(*file_of(*texts, "c", "a", **fields))) == 2
    partition.send({"id": "d", "deleted": True})
    assert len(partition.send(*file_of(*texts, **fields))) == len(texts)


def test_a_snapshot_that_goes_back_is_a_new_version():
    partition = Partition()
    days = [file_of(text, saved=day) for day, text in enumerate("aba")]
    assert [partition.send(*day)[0]["version"] for day in days] == [1, 2, 3]
    assert partition.send(*days[1]) == []


def test_a_longer_history_with_a_deletion_loses_no_document():
    partition = Partition()
    partition.send(*file_of("b", time=5))
    partition.send(*file_of("a", None, "b", time=5))
    assert partition.version("default", "d", 1) == "<b/>"


def test_time_and_metadata_outlast_a_restart():
    partition = Partition()
    sent = record("d", "<a/>", time="2026-01-02T01:00+01:00", by="Ana", metadata={"id": 3})
    (event,) = partition.send(sent)
    partition.restart()
    for row in event, *partition.keeper.describe("default", ["d"]):
        assert (row["time"], row["metadata"]) == (1767312000, {"by": "Ana", "id": 3})
    assert partition.send(record("d", "<b/>", note="x" * 2**16)) == ["too_large"]


@pytest.mark.parametrize(
    "value",
    [
        '{"id": 7, "collection": "c", "xml": "LONG", "by": [1.5, null]}',
        '{"id": "d", "xml": 3, "note": "LONG"}',
        '{"id": "d", "xml": "LONG", "xml_base64": "AA=="}',
        '{"xml": "LONG"}',
        '{"id": "\\ud800", "xml": "LONG"}',
        '{"id": "d", "xml": "LONG"',
        '["LONG"]',
    ],
)
def test_a_skimmed_record_is_routed_or_refused_like_a_parsed_one(value):
    def outcome(parse):
        try:
            return parse_version(parse(value.replace("LONG", "x" * 9000).encode()))._replace(xml="")
        except Refused as refusal:
            return refusal.cause, str(refusal)

    assert outcome(skim) == outcome(parse_object)


def test_a_version_that_is_over_the_limit_only_as_utf8_outlasts_a_restart(monkeypatch):
    monkeypatch.setattr("siftstream.xml.engine.source.MAX_BYTES", 150)
    text = f'<?xml version="1.0" encoding="ISO-8859-1"?><a>{"é" * 90}</a>'
    partition = Partition()
    partition.send(record("d", text.encode("latin-1")))
    partition.restart(xml_profile="content")
    assert partition.version("default", "d", 1) == text

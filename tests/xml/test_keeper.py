import random

import orjson
import pytest

from siftstream.stream import Forwarded, Output
from siftstream.topics import XML_CHANGES
from siftstream.xml import deletions
from siftstream.xml.engine import history
from siftstream.xml.keeper import Keeper
from siftstream.xml.settings import Settings
from siftstream.xml.topics import HISTORY
from tests.xml.samples import named, record


class Partition:
    """A keeper, with dictionaries in place of its two compacted topics."""

    def __init__(self):
        self.state, self.history, self.offset, self.written = {}, {}, 0, 0
        self.restart()

    def restart(self, **settings):
        self.keeper = Keeper(Settings(**settings), set())
        self.keeper.restore(dict(self.state))

    def arriving(self, fields):
        self.offset += 1
        route, value = fields.get("collection", "default"), orjson.dumps(fields)
        return Forwarded(route, None, value, [], 1000 * self.offset, "xml.versions", 0, self.offset)

    def send(self, *records):
        out = Output()
        self.keeper.process([self.arriving(r) if isinstance(r, dict) else r for r in records], out)
        offsets = []
        for key, value, _ in out.emitted.get(HISTORY, ()):
            self.written += 1
            offsets.append(self.written)
            self.history[key] = self.written, value
        for hook in out.write_hooks.values():
            hook(offsets, out)
        for key, value in out.state.items():
            self.state.pop(key, None)
            self.state |= {key: value} if value else {}
        events = [orjson.loads(value) for _, value, _ in out.emitted[XML_CHANGES]]
        return events + [refusal.cause for _, refusal in out.rejected]

    def version(self, collection, name, number):
        tracker, log = self.keeper.collections[collection], dict(self.history.values())
        offsets = self.keeper.trails[tracker.heads[name].serial].offsets
        records = [log[offsets[n - 1]] for n in tracker.way_to(name, number)]
        return history.rewind(tracker.current(name), records).text.decode()


def test_restarts_change_no_event_and_deleting_all_erases_all():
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
            xml = filler + named(*(f"n{start + chance.randrange(5)}" for _ in range(4)))
            batch.append(record(key[1], xml, collection=key[0]))
            if kept.setdefault(key, [])[-1:] != [xml]:
                kept[key].append(xml)
        assert shaken.send(*batch) == [event for each in batch for event in calm.send(each)]
        shaken.restart()
    assert len(kept["a", "d0"]) > history.WHOLE_EVERY
    for key, versions in kept.items():
        assert [shaken.version(*key, n + 1) for n in range(len(versions))] == versions

    shaken.send(*({"collection": c, "id": name, "deleted": True} for c, name in kept))
    assert not any(value for _, value in shaken.history.values())
    assert {key[:1] for key in shaken.state} == {b"x"}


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
    monkeypatch.setattr(deletions, "_REMEMBERED", remembered)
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

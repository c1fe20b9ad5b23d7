"""The stateful stages as plain functions, restored from their state at any point."""

import hashlib
import json
import math
import random
from functools import cache

import pytest

from siftstream.errors import Refused
from siftstream.runtime import Forwarded, Output
from siftstream.sms import Model, shared_state
from siftstream.sms.firewall import Firewall
from siftstream.sms.live import seen
from siftstream.sms.live.corrections import Correction
from siftstream.sms.live.parts import Assembly, Part, part_of
from siftstream.sms.records import parse_message
from siftstream.sms.releases import DEFAULT, KEPT, Releases
from siftstream.sms.replica import Replica, Table
from siftstream.sms.stages import joining
from siftstream.sms.stages.joining import Joiner, progress_marker
from siftstream.sms.stages.retries import Retries, digest, submission
from siftstream.sms.topics import SMS_INBOUND
from tests.sms.live.samples import HALVES

HOUR = 3600


@cache
def firewall():
    return Firewall(Replica(Model.starter(), None, None))


def record(value, seconds=0, key=None):
    return Forwarded("", key, value, [], int(seconds * 1000), "sms.inbound", 0, 0)


class Partition:
    def __init__(self, make):
        self.make, self.state, self.offset = make, {}, 0
        self.restart()

    def restart(self):
        self.processor = self.make()
        self.processor.restore(dict(self.state))

    def feed(self, records, now):
        self.offset += 1
        for place, each in enumerate(records):
            each.offset, each.place = self.offset, place
        out = Output(now=now)
        self.processor.process(records, out)
        for key, value in out.state.items():
            self.state.pop(key, None)
            self.state |= {key: value} if value else {}
        values = [value for _, value, _ in out.emitted[SMS_INBOUND]]
        for _, (frames, endings) in out.relayed:
            values += map(bytes.__add__, frames.values(), endings)
        return list(map(json.loads, values))


def part(index, seconds=0, ref=1, text=None):
    fields = {"text": text or HALVES[index - 1], "part": {"ref": ref, "index": index, "total": 2}}
    return record(json.dumps(fields).encode(), seconds)


def joiner():
    return Partition(lambda: Joiner(firewall(), 5, set()))


@pytest.mark.parametrize(
    "part_field",
    [None, 1, "1/2", [], {}, {"index": 1, "total": 2}]
    + [{"ref": 1, "index": i, "total": t} for i, t in [(0, 2), (3, 2), (1, 1), (1, 256), (1.5, 2)]]
    + [{"ref": {}, "index": 1, "total": 2}, {"ref": 1, "index": math.inf, "total": "x"}],
)
def test_a_malformed_part_is_a_whole_message(part_field):
    assert part_of({"text": "a", "part": part_field}) is None


def test_parts_find_each_other_in_any_order_and_with_references_reused():
    generator, assembly, joined = random.Random(0), Assembly(5), []
    # A reference comes round every 30 seconds.
    arrivals = [(n, index) for n in range(300) for index in (1, 2, 3)]
    generator.shuffle(arrivals)
    for n, index in arrivals:
        piece = Part(str(n % 3), index, 3, f"{n}.{index} ")
        joined += assembly.add(piece, None, 10 * n + index, now=0)
    assert sorted(m.text for m in joined) == sorted(f"{n}.1 {n}.2 {n}.3 " for n in range(300))
    assert not assembly.waiting


def test_a_lonely_part_waits_for_the_clock_and_for_the_input():
    partition = joiner()
    assert partition.feed([part(1, seconds=100)], now=1000) == []
    partition.restart()
    assert partition.processor.oldest[0] == 1000
    for asked, reached in ((1004, math.inf), (2000, 104)):
        assert partition.feed([record(progress_marker(asked, reached))], now=2000) == []
    [alone] = partition.feed([record(progress_marker(1005, 106))], now=2000)
    assert (alone["verdict"], partition.state, partition.processor.oldest) == ("ham", {}, None)


def test_copies_of_a_part_all_get_the_joint_verdict():
    partition = joiner()
    together = partition.feed([part(1), part(1), part(2), part(1)], now=0)
    late = partition.feed([record(progress_marker(9, math.inf))], now=9)
    assert [row["verdict"] for row in together + late] == ["spam"] * 4


def test_waiting_parts_take_bounded_memory_and_none_is_lost(monkeypatch):
    monkeypatch.setattr(joining, "_MAX_WAITING_BYTES", 100_000)
    partition = joiner()
    early = partition.feed([part(1, ref=n) for n in range(1000)], now=0)
    assert 0 < len(partition.state) == 1000 - len(early) < 100


@pytest.mark.parametrize("sender", ['Zoë "\ud83d', 7, 1.5, None, {"b": [None], "a": True}])
def test_a_digest_is_spelt_as_those_that_are_stored(sender):
    fields = {"sender": sender, "text": "£5", "part": {"total": 2, "index": 1}}
    spelt = json.dumps(["6b", None, sender, None, "£5", fields["part"]], sort_keys=True)
    assert digest(b"k", fields) == hashlib.blake2b(spelt.encode(), digest_size=16).digest()


def test_each_id_passes_once_through_restarts_and_is_forgotten_after_a_day(monkeypatch):
    monkeypatch.setattr(seen, "_LOOSE", 50)
    generator, partition, passed, sent = random.Random(0), Partition(Retries), [], set()

    def submit(ids, seconds):
        batch = [record(b'{"text":"","id":%d}' % n, seconds, b"%d" % n) for n in ids]
        # The stage is days behind; only record time counts.
        return [row["id"] for row in partition.feed(batch, now=1000 * HOUR)]

    for step in range(200):
        ids = generator.choices(range(3000), k=generator.randrange(1, 90))
        sent.update(ids)
        passed += submit(ids, HOUR - 1 + step * 24 * HOUR / 199)
        if step % 17 == 0:
            partition.restart()
    assert sorted(passed) == sorted(sent)
    assert sum(map(len, partition.state.values())) < 20 * len(sent)
    assert submit(passed[:1], 50 * HOUR) == passed[:1]
    assert len(partition.state) == 1


def test_long_numbers_are_distinct_ids():
    values = [b'{"text": "", "id": %d}' % (10**30 + n) for n in range(2)]
    keys = [submission(parse_message(value), value)[1] for value in values]
    assert keys == [b"%d" % (10**30 + n) for n in range(2)]


def test_stored_state_of_a_later_format_is_left_out_and_a_full_table_refuses():
    key, value = shared_state.correction_record(Correction("half \ud83d", True, 1.0))
    table = Table(shared_state.read_correction, 1, "corrections")
    table.apply([record(value, key=key), record(value.replace(b" 1 ", b" 2 ", 1), key=b"later")])
    assert (table.items, table.unreadable) == (
        {key: Correction("half \ud83d", True, 1)},
        {b"later"},
    )
    with pytest.raises(Refused, match="delete some"):
        table.require_room(1)


def test_only_the_latest_models_are_kept():
    releases = Releases()

    class Stub:
        def __init__(self, name):
            self.name, self.to_bytes = name, name.encode

    for n in range(KEPT + 3):
        releases.apply(record(v, key=k) for k, v in releases.publishing(Stub(str(n)), 0))
    assert releases.names() == [*map(str, range(KEPT + 2, 2, -1)), DEFAULT]
    assert len(releases.values) == 2 * KEPT


def test_a_correction_of_the_first_release_gets_an_id_that_tells_nothing_of_its_text():
    replica = Replica(Model.starter(), None, None)
    key, value = shared_state.correction_record(Correction("Your code is 4829", False, 1.0))
    [followed] = [each for each in replica.followed() if each.topic == shared_state.CORRECTIONS]
    followed.apply([Forwarded("", key, value, [], 0, "", 0, 0, offset=7)])
    shown = replica.correction_of("your code is 4829")["id"]
    assert (int(shown, 16), replica.by_handle(shown).id) == (7, key.decode())

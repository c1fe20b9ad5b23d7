"""A scheduled lane's keeper, with a dictionary in place of its state topic."""

from dataclasses import replace

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftstream.collections import stored
from siftstream.collections.base import COMMAND_KEY, Command
from siftstream.collections.budget import BUDGET, usable_memory
from siftstream.collections.identities import stable_ids
from siftstream.collections.job import Result
from siftstream.collections.keeper import Keeper
from siftstream.collections.restoring import BoundedState
from siftstream.collections.routing import Router
from siftstream.collections.schedule import FairQueue
from siftstream.kafka.topics import work_topic
from siftstream.runtime import Forwarded, Output
from tests.support.parity import METHOD

WORK = "siftstream.parity.work"


class Partition:
    def __init__(self, state=(), method=METHOD):
        self.state, self.method, self.offset, self.runs = dict(state), method, 0, []
        self.keeper = None
        self.restart()

    def submit(self, run, *_, **__):
        self.runs.append(run)

    def warm_up(self, run):
        pass

    def restart(self):
        if self.keeper:
            self.keeper.close()
        self.keeper = Keeper(self.method, self, set(), {})
        self.keeper.restore(dict(self.state))

    def arrival(self, collection="c", at=1, **fields):
        self.offset += 1
        value = orjson.dumps(fields | {"collection": collection})
        return Forwarded(collection, None, value, [], at * 1000, "parity.in", 0, self.offset)

    def send(self, *records, now=100):
        out = Output(now=now)
        self.keeper.process([self.arrival(**r) if type(r) is dict else r for r in records], out)
        return self._commit(out)

    def command(self, collection="c", at=1, **orders):
        value = stored.pack(Command("token", **orders))
        return self.send(Forwarded(collection, COMMAND_KEY, value, [], at * 1000, WORK, 0, 0))

    def tick(self, now=100):
        self.keeper.tick(out := Output(now=now))
        return self._commit(out)

    def finish_run(self, result, now):
        run = self.runs.pop()
        run.outcome, run.result = "success", result
        run.on_done(run)
        return self.tick(now)

    def held(self):
        return {name: "".join(each.items) for name, each in self.keeper.collections.items()}

    def _commit(self, out):
        for key, value in out.state.items():
            self.state.pop(key, None)
            self.state |= {key: value} if value is not None else {}
        return out


def causes(out):
    return [refusal.cause for _, refusal in out.rejected]


def replayed(record):
    record.replayed = True
    return record


@pytest.fixture(autouse=True)
def empty_budget(monkeypatch):
    monkeypatch.setattr(BUDGET, "held", 0)


RECORDS = st.fixed_dictionaries(
    {
        "collection": st.sampled_from(["last three", 'a"\0']),
        "id": st.text("ab\0é", min_size=1, max_size=2),
        "n": st.sampled_from([1, 2, "3" * 5000]),
        "deleted": st.booleans(),
    },
    optional={"time": st.integers(0, 3), "url": st.text(max_size=2)},
)


@given(st.lists(st.tuples(st.lists(RECORDS, min_size=1), st.booleans())))
def test_restored_state_equals_live_state(batches):
    def contents():
        collections = partition.keeper.collections.items()
        return {name: (list(c.items.values()), c.head, c.size > 0) for name, c in collections}

    partition = Partition()
    partition.command("last three", settings={"window_items": 3})
    for batch, restart in [*batches, ([{"id": 1, "n": 1}], True)]:
        partition.send(*batch)
        live = contents()
        if restart:
            partition.restart()
        assert contents() == live
        assert len(partition.held().get("last three", "")) <= 6


BAD_RECORDS = st.sampled_from([{"n": 1}, {"id": 1, "n": 1, "collection": True}, {"id": [], "n": 1}])


@given(st.lists(st.lists(RECORDS | BAD_RECORDS, min_size=1)), st.booleans())
def test_bundles_do_what_their_records_would_one_by_one(batches, fills_budget):
    def outcome(pieces):
        partition, letters = Partition(), []
        for number, batch in enumerate(batches):
            BUDGET.held = BUDGET.held_limit * 2 * (fills_budget and number > 0)
            routed = Output()
            for piece in pieces([partition.arrival(**each) for each in batch]):
                Router(work_topic("parity"), METHOD.read).process(piece, routed)
            kept = partition.send(*routed.forwarded[work_topic("parity")])
            letters += [(r.origin_offset, r.value, e.cause) for r, e in routed.rejected]
            letters += [(r.origin_offset, r.value, e.cause) for r, e in kept.rejected]
        held = {
            name: list(each.items.values()) for name, each in partition.keeper.collections.items()
        }
        return held, sorted(letters)

    assert outcome(lambda records: [records]) == outcome(lambda records: zip(records))


def test_a_new_collection_runs_whenever_its_bulk_load_pauses():
    partition = Partition()
    for now, is_new in ((100, True), (110, True), (101 + METHOD.interval_seconds, False)):
        partition.send(*({"id": f"{now}/{n}", "n": n} for n in range(200)), now=now)
        partition.tick(now=now + 0.9)
        assert not partition.runs
        partition.tick(now=now + 1)
        assert len(partition.runs) == is_new
        if is_new:
            partition.finish_run(Result({}), now=now + 1)


def test_windows_drop_the_oldest_by_their_own_time():
    partition = Partition()
    partition.command("three", settings={"window_items": 3})
    partition.command("minute", settings={"window_seconds": 60})
    times = [90, 10, "1970-01-01T00:00:50Z", 10**9, 45]
    for name in ("three", "minute", "all"):
        partition.send(
            *(
                {"collection": name, "at": 99, "id": n, "n": n, "time": t}
                for n, t in enumerate(times)
            )
        )
    assert partition.held() == {"three": "023", "minute": "0234", "all": "01234"}
    partition.tick(now=155)
    assert partition.held()["minute"] == "3"
    partition.tick(now=161)
    assert "minute" not in partition.held()


def test_an_equal_record_changes_nothing():
    partition = Partition()
    partition.send({"id": 1, "n": 1, "by": "a", "url": "u", "time": 5})
    out = partition.send({"url": "u", "id": 1, "n": 1, "by": "a", "time": "1970-01-01T00:00:05"})
    assert not out.state and not out.emitted
    assert partition.send({"id": 1, "n": 1, "by": "b", "time": "noon"}, now=101).state
    [member] = partition.keeper.describe("c", ["1"])
    assert (member["time"], member["metadata"]) == (1, {"by": "b", "time": "noon"})


def test_a_repeat_without_its_own_time_stays_in_the_window_and_causes_no_run():
    partition = Partition()
    partition.command(settings={"window_seconds": 60})
    partition.send({"id": 1, "n": 1, "at": 50}, {"id": 2, "n": 1, "at": 50})
    partition.send({"id": 1, "n": 1, "at": 99})
    assert partition.keeper.collections["c"].head.changes == 1
    partition.tick(now=120)
    assert partition.held() == {"c": "1"}


def test_a_replay_never_overwrites_or_revives():
    partition = Partition()
    letters = [replayed(partition.arrival(name, id=n, n=9)) for name in "cd" for n in (1, 2, 3)]
    partition.send(
        {"id": 1, "n": 2}, {"id": 2, "deleted": True}, {"collection": "d", "id": 1, "n": 1}
    )
    partition.command("d", drop=True, at=2)
    partition.restart()
    assert causes(partition.send(*letters)) == ["superseded"] * 5
    items = partition.keeper.collections["c"].items
    assert {name: item.payload for name, item in items.items()} == {"1": b"2", "3": b"9"}


def test_emptied_collections_leave_only_pages_of_tombstones():
    partition = Partition({b'"old"\0h': b'{"runs":1}', b'"old"\0g7': b"5"})
    partition.send(*({"collection": str(n), "id": 1, "n": 1} for n in range(400)))
    partition.send(*({"collection": str(n), "id": 1, "deleted": True} for n in range(500)))
    partition.tick()
    assert partition.held() == {} and BUDGET.held == 0
    assert sorted(partition.state) == [b"\0tombstones/%d" % page for page in range(3)]


def test_what_users_stored_under_a_reserved_name_moves_before_it_can_expire():
    long_ago = (1000).to_bytes(8)
    partition = Partition({b'"ours"\0imine': long_ago + b"7", b'"ours"\0isms/1': long_ago + b"8"})
    [moved] = partition.tick(now=10**6).forwarded.values()
    partition.send(*moved, now=10**6)
    assert partition.held() == {"user.ours": "mine"}
    assert causes(partition.send({"collection": "ours", "id": 1, "n": 1})) == ["invalid_field"]


def test_a_collection_that_does_not_fit_stays_in_kafka_until_dropped(monkeypatch):
    partition = Partition()
    partition.send({"collection": "small", "id": 1, "n": 1}, {"id": 1, "n": "1" * 99_000})
    before = dict(partition.state)
    monkeypatch.setattr(BUDGET, "held_limit", 20_000)
    partition.restart()
    out = partition.send({"collection": "small", "id": 2, "n": 1}, {"id": 1, "deleted": True})
    assert (partition.held(), causes(out)) == ({"small": "12"}, ["over_budget"])
    assert all(partition.state[key] == before[key] for key in before if key.startswith(b'"c"'))
    partition.command(drop=True)
    assert not partition.keeper.unloaded
    assert not [key for key in partition.state if key.startswith(b'"c"')]


def test_the_largest_collection_is_shed_while_the_state_is_read(monkeypatch):
    partition = Partition()
    partition.send({"collection": "small", "id": 1, "n": 1})
    partition.send(*({"id": n, "n": "1" * 9000} for n in range(50)))
    partition.keeper.close()
    monkeypatch.setattr(BUDGET, "held_limit", 20_000)
    state = BoundedState()
    for key, value in partition.state.items():
        state[key] = value
        assert sum(map(len, state.values())) < 60_000
    keeper = Keeper(METHOD, partition, set(), {})
    keeper.restore(state)
    assert (list(keeper.collections), keeper.unloaded) == (["small"], {"c"})


def test_what_is_deleted_during_a_run_is_not_quoted_by_its_summary():
    def redact(summary, withdrawn):
        summary["ids"] = sorted(set(summary["ids"]) - {item.id for item in withdrawn})

    def published(out):
        return [orjson.loads(value)["ids"] for _, value, _ in out.emitted[METHOD.results]]

    partition = Partition(method=replace(METHOD, redact=redact))
    partition.send(*({"id": n, "n": n} for n in range(3)))
    partition.tick(now=200)
    partition.send({"id": 0, "deleted": True})
    assert published(partition.finish_run(Result({"ids": ["0", "1", "2"]}), 200)) == [["1", "2"]]
    partition.restart()
    assert published(partition.send({"id": 1, "deleted": True})) == [["2"]]


def test_a_crowd_of_one_kind_delays_another_by_one_run():
    queue = FairQueue()
    for n in range(5000):
        queue.put("one-off", n)
    queue.put("real", "real")
    assert [queue.get(0) for _ in range(3)] == [0, "real", 1]


@pytest.mark.parametrize(
    ("membership", "file"),
    [("0::/pod/box", "pod/memory.max"), ("4:memory:/box", "memory/memory.limit_in_bytes")],
)
def test_a_control_group_limits_the_memory(tmp_path, membership, file):
    files = {"proc/self/cgroup": membership, "sys/fs/cgroup/pod/box/memory.max": "max"}
    for name, content in (files | {f"sys/fs/cgroup/{file}": "12345\n"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert usable_memory(tmp_path) == 12345


def test_the_larger_part_of_a_split_keeps_the_id():
    assert stable_ids([0, 1, 1, 2], [5, 5, 5, 3], next_id=8) == {1: 5, 2: 3, 0: 8}

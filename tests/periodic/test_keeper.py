import orjson
from hypothesis import given
from hypothesis import strategies as st

from siftstream.collections.identities import stable_ids
from siftstream.collections.keeper import Keeper
from siftstream.runtime import Forwarded, Output
from tests.support.parity import METHOD


def arrival(collection, seconds, replayed=False, **fields):
    value = orjson.dumps(fields)
    return Forwarded(collection, None, value, [], seconds * 1000, "parity.in", 0, 0, replayed)


def keeper():
    return Keeper(METHOD, launcher=None, keepers=set())


@given(
    st.lists(
        st.lists(
            st.tuples(
                st.sampled_from(["last three", 'a"\0']),
                st.text("ab\0é", min_size=1, max_size=2),
                st.booleans(),
            )
        )
    )
)
def test_restored_state_equals_live_state(batches):
    live, stored = keeper(), {}
    for batch in batches:
        out = Output(now=10)
        live.process([arrival(name, 1, id=i, n=1, deleted=gone) for name, i, gone in batch], out)
        for key, value in out.state.items():
            stored.pop(key, None)
            if value is not None:
                stored[key] = value
    restored = keeper()
    restored.restore(stored)
    assert restored.collections.keys() == live.collections.keys()
    for name, collection in live.collections.items():
        assert list(restored.collections[name].items.items()) == list(collection.items.items())
        assert restored.collections[name].head == collection.head


def test_windows_drop_the_oldest():
    subject = keeper()
    records = [
        arrival(name, 20 * n, id=n, n=n)
        for n in range(6)
        for name in ("last three", "last minute", "all")
    ]
    subject.process(records, Output(now=100))
    held = {name: "".join(collection.items) for name, collection in subject.collections.items()}
    assert held == {"last three": "345", "last minute": "2345", "all": "012345"}


def test_a_replay_never_overwrites_or_revives():
    subject, out = keeper(), Output(now=100)
    subject.process([arrival("c", 50, id=1, n=2), arrival("c", 50, id=2, deleted=True)], out)
    subject.process([arrival("c", 40, True, id=n, n=9) for n in (1, 2, 3)], out)
    collection = subject.collections["c"]
    assert {i: collection.payload(i) for i in collection.items} == {"1": b"2", "3": b"9"}
    assert [refusal.cause for _, refusal in out.rejected] == ["superseded"] * 2


def test_the_larger_part_of_a_split_keeps_the_id():
    assert stable_ids([0, 1, 1, 2], [5, 5, 5, 3], next_id=8) == {1: 5, 2: 3, 0: 8}

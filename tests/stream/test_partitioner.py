from aiokafka.partitioner import murmur2
from hypothesis import given
from hypothesis import strategies as st

from siftstream.kafka.catalog import LiveTopic
from siftstream.kafka.writer import by_key


@given(st.binary(max_size=40), st.integers(1, 48))
def test_keys_are_placed_as_other_clients_place_them(key, partitions):
    [place] = by_key(LiveTopic("t", partitions, 1000), [(key, b"")])
    assert place.partition == (murmur2(key) & 0x7FFFFFFF) % partitions

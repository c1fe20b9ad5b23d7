"""Frames are read and written as aiokafka's own codec reads and writes records."""

import pytest
from aiokafka.record.default_records import DefaultRecordBatch, DefaultRecordBatchBuilder
from hypothesis import given
from hypothesis import strategies as st

from siftstream.errors import Refused
from siftstream.kafka.batches import CHECKED_FROM, COUNT_AT, Batches, is_intact, unpack
from siftstream.kafka.catalog import LiveTopic
from siftstream.kafka.frames import OFFSET, Frames, largest_value, timestamps_of
from siftstream.kafka.relaying import Relay

GZIP = 1
optional = st.none() | st.binary(max_size=300)
headers = st.lists(st.tuples(st.text(max_size=5), optional), max_size=2)
records = st.lists(st.tuples(st.integers(0, 2**45), optional, optional, headers), min_size=1)


def batch_of(records, first_offset=0, codec=0):
    builder = DefaultRecordBatchBuilder(2, codec, False, -1, -1, 0, 2**30)
    for place, record in enumerate(records):
        # As after compaction.
        builder.append(2 * place, *record)
    return unpack(first_offset.to_bytes(8) + bytes(builder.build())[8:])


def sent(relay, max_bytes):
    for batch in relay.batches(LiveTopic("t", 1, max_bytes)):
        batch._set_producer_state(7, 1, 40)
        yield bytes(batch._build())


@given(records, records, st.integers(0, 6), st.sampled_from([0, GZIP]))
def test_frames_hold_what_records_do(first, second, start, codec):
    batches = Batches(start, [batch_of(first, 0, codec), batch_of(second, 1000)])
    expected = batches.records()
    for frames in Frames.read(batches), Frames.of(expected):
        assert list(frames.values()) == [record.value or b"" for record in expected]
        assert frames.rows[:, OFFSET].tolist() == [record.offset for record in expected]
        assert timestamps_of(frames).tolist() == timestamps_of(expected).tolist()
        assert largest_value(frames) == largest_value(expected)
        assert [record.offset for record in frames[1:]] == [r.offset for r in expected[1:]]


def test_the_brokers_time_counts_where_the_topic_keeps_it():
    batch = bytearray(batch_of([(5, None, b"", []), (9, None, b"", [])]))
    batch[CHECKED_FROM + 1] |= 0b1000
    assert timestamps_of(Frames.read(Batches(0, [bytes(batch)]))).tolist() == [9, 9]


@pytest.mark.parametrize("count", [2, 2**31 - 1])
def test_a_batch_that_claims_more_records_than_it_has_is_not_read_past_its_end(count):
    batch = bytearray(batch_of([(0, b"k", b"v", [])]))
    batch[COUNT_AT : COUNT_AT + 4] = count.to_bytes(4)
    with pytest.raises(ValueError, match="does not fit"):
        Frames.read(Batches(0, [bytes(batch)]))


@given(records, st.binary(max_size=200), st.sampled_from([2000, 2**20]))
def test_relayed_records_keep_their_keys_headers_and_order(records, ending, max_bytes):
    frames = Frames.read(Batches(0, [batch_of(records * 9)])).with_values({1: b"new"})
    endings = [ending[:place] for place in range(len(frames))]
    expected = [
        (key, (b"new" if place == 1 else value or b"") + endings[place], headers)
        for place, (_, key, value, headers) in enumerate(records * 9)
    ]
    found = []
    for encoded in sent(Relay(frames, endings), max_bytes):
        batch = DefaultRecordBatch(encoded)
        assert len(encoded) <= max_bytes
        assert batch.validate_crc()
        assert is_intact(encoded)
        assert not is_intact(encoded[:-1] + bytes([encoded[-1] ^ 1]))
        assert (batch.is_transactional, batch.producer_id, batch.base_sequence) == (True, 7, 40)
        read = list(batch)
        assert [record.offset for record in read] == list(range(batch.next_offset))
        found += [(record.key, record.value, record.headers) for record in read]
    assert found == expected


def test_a_record_that_its_topic_would_not_take_is_refused():
    frames = Frames.read(Batches(0, [batch_of([(0, None, b"v" * 900, [])])]))
    with pytest.raises(Refused, match="more than the 1,000 of t"):
        list(sent(Relay(frames, [b"e" * 100]), 1000))

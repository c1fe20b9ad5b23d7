import tracemalloc

from siftstream.runtime import json_value, parse_object


def test_a_short_value_takes_little_memory():
    tracemalloc.start()
    values = [json_value({"node": number}) for number in range(1000)]
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 200 * len(values)
    assert parse_object(values[-1]) == {"node": 999}

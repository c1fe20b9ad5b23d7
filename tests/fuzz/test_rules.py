import orjson
import pytest

from siftstream import rules
from siftstream.rules.records import parse
from siftstream.rules.sending import keyed_records
from siftstream.runtime import parse_object
from tests.support.fuzzing import JSON, fuzz

ROWS = [
    {"size": size, "colour": colour, "sold": "yes" if size > 3 and colour != "red" else "no"}
    for size in range(8)
    for colour in ("red", "blue", None)
]
RECORDS = [
    orjson.dumps({"id": 1, "attributes": {"size": 1.5, "colour": None}, "decision": "yes"}),
    orjson.dumps({"attributes": {"size": "2", "new": True}, "decision": 0}),
]
TABLES = [
    b"id,size,colour,sold\n1,1.5,red,no\n2,?,blue,yes\n3,7,NA,yes\n4,1e3,red,no\n",
    b'Cars\r\n\r\nsize;colour;sold\r\nm;;\r\n1,5;"red; dark";no\r\n2.000,5;*;yes\r\nTotal;;2\r\n',
    b"\n".join(map(orjson.dumps, ROWS[8:14])),
    b"\n".join(RECORDS),
]
SYNTAX = [*JSON, *b"; ? % - . inf nan 1e308 -1e308 5e-324".split(), b"\t", b"\r", b"\xc2\xb2"]


@pytest.mark.parametrize("use", [rules.mine, rules.analyse])
def test_tables_are_read_sent_and_learnt_from(tmp_path, use):
    path = tmp_path / "table"

    def read(content):
        path.write_bytes(content)
        list(keyed_records(path))
        return use(rules.read_table(path))

    fuzz(read, TABLES, 600, SYNTAX)


def test_input_records():
    fuzz(lambda value: parse(parse_object(value)), RECORDS, 2000, JSON)


def test_rules_files():
    def apply(content):
        mined = rules.RuleList.from_json(content)
        orjson.dumps(mined.to_dict())
        assert len(mined.predict(ROWS)) == len(ROWS)

    fuzz(apply, [orjson.dumps(rules.mine(ROWS, "sold").to_dict())], 2000, SYNTAX)

import base64
import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, header_schema_id_serializer

from siftstream.app.sources.avro import Registry
from siftstream.app.sources.declaration import Source, read_sources
from siftstream.app.sources.mapping import Mapping
from siftstream.errors import Refused, UserError
from siftstream.runtime import Forwarded
from siftstream.runtime.topology import Postponed
from tests.sources.registry import LOGIN, MockRegistry, record_schema
from tests.support.deployment import eventually

DOCUMENT = {"id": "key", "text": "value.text"}


@pytest.fixture(scope="module")
def registry():
    with MockRegistry() as registry:
        yield registry


def record_of(value, key=b"k", headers=()):
    value = json.dumps(value).encode() if isinstance(value, dict) else value
    return Forwarded("", key, value, list(headers), 0, "theirs", 2, 7)


def is_prepared(mapping, record):
    try:
        mapping.prepare([record])
    except Postponed:
        return False
    return True


def mapped(fields, record, into="docs.inbound", url="", **source):
    mapping = Mapping(Source("theirs", into, fields, **source), Registry(url, LOGIN))
    eventually(lambda: is_prepared(mapping, record))
    return json.loads(mapping.value_of(record))


def test_fields_come_from_the_value_the_key_the_headers_and_the_offset():
    fields = {
        "id": ["key.site", "key.n"],
        "text": ["value.a.title", "value.a.none", 'value."b.c".1'],
        "time": "header.sent.at",
        "origin": "offset",
        "absent": "value.a.title.x",
    }
    value = {"a": {"title": "Jam"}, "b.c": ["no", "It jams"], "deleted": True}
    record = record_of(value, b'{"site": "x", "n": 5}', [("sent.at", b"1700000000")])
    assert mapped(fields, record, key_format="json", collection="desk") == {
        "id": "x/5",
        "text": "Jam\n\nIt jams",
        "time": 1_700_000_000,
        "origin": "theirs/2/7",
        "collection": "desk",
    }


def test_a_rows_decision_is_none_of_its_attributes():
    fields = {"id": "key", "attributes": "value.row", "decision": "value.row.paid"}
    record = record_of({"row": {"age": 3, "paid": "no"}}, (258).to_bytes(8))
    found = mapped(fields, record, "rules.records", key_format="integer")
    assert found == {"id": 258, "attributes": {"age": 3}, "decision": "no"}


def test_xml_keeps_its_bytes_and_text_follows_the_encoding():
    xml = '<?xml version="1.0" encoding="latin1"?><a>é</a>'.encode("latin1")
    found = mapped({"id": "key", "xml": "value"}, record_of(xml), "xml.versions", format="xml")
    assert base64.b64decode(found["xml_base64"]) == xml
    options = {"into": "sms.inbound", "format": "text", "encoding": "latin1"}
    assert mapped({"text": "value"}, record_of(b"\xa35"), **options) == {"text": "£5"}


def test_fields_may_lie_inside_xml():
    fields = {"id": "value.head.@ref", "text": ["value.body", "value.none.x"]}
    xml = b'<a xmlns="urn:a"><!-- c --><head ref="7"/><body> It <b>jams</b> </body></a>'
    assert mapped(fields, record_of(xml), format="xml") == {"id": "7", "text": "It jams"}
    with pytest.raises(Refused, match="not readable as XML"):
        mapped(fields, record_of(xml[:-1]), format="xml")


def test_a_header_may_hold_a_weight_or_mark_a_deletion():
    fields = {"source": "key", "target": "value", "weight": "header.w", "deleted": "header.gone"}
    record = record_of(b"b", headers=[("w", b"0.5"), ("gone", b"True")])
    found = mapped(fields, record, "graph.edges", format="text")
    assert found == {"source": "k", "target": "b", "weight": 0.5, "deleted": True}


def test_half_an_emoji_is_passed_on():
    assert mapped(DOCUMENT, record_of(b'{"text": "a\\ud83d"}'))["text"] == "a\ud83d"


def test_a_tombstone_deletes():
    assert mapped(DOCUMENT, record_of(None)) == {"id": "k", "deleted": True}


@pytest.mark.parametrize(
    ("fields", "record", "cause", "detail"),
    [
        (DOCUMENT, record_of({"body": "a"}), "missing_field", "value.text"),
        (DOCUMENT, record_of(b"{"), "not_json", ""),
        (DOCUMENT, record_of(None, key=None), "missing_field", "`id`"),
        (DOCUMENT, record_of({"text": "a"}, bytes(8)), "invalid_field", "key_format"),
        (DOCUMENT | {"id": "value.id"}, record_of(None), "null", "`id` comes from the key"),
        (DOCUMENT | {"collection": "value.in"}, record_of(None), "null", "`collection` comes"),
    ],
)
def test_a_record_that_does_not_fit_is_refused(fields, record, cause, detail):
    with pytest.raises(Refused, match=detail or None) as refusal:
        mapped(fields, record)
    assert refusal.value.cause == cause


@pytest.mark.parametrize("conf", [{}, {"schema_id_serializer": header_schema_id_serializer}])
def test_avro_is_read_as_confluent_frames_it(registry, conf):
    schema = record_schema(
        "Ticket",
        text=["null", "string"],
        at={"type": "long", "logicalType": "timestamp-millis"},
        price={"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2},
    )
    ticket = {"text": "Jam", "at": datetime(2026, 1, 2, tzinfo=UTC), "price": Decimal("1.50")}
    headers = []
    value = registry.serialise(schema, ticket, "value", headers, **conf)
    key = registry.serialise("string", "T-1", "key", headers, **conf)
    fields = DOCUMENT | {"time": "value.at", "price": "value.price"}
    options = {"url": registry.url, "format": "avro", "key_format": "avro"}
    found = mapped(fields, record_of(value, key, headers), **options)
    assert found == {"id": "T-1", "text": "Jam", "time": "2026-01-02T00:00:00Z", "price": 1.5}
    assert len(headers) == 2 * len(conf)


def test_avro_may_refer_to_other_schemas_or_be_bare_bytes(registry):
    registry.client.register_schema("who", Schema(json.dumps(record_schema("Who", name="string"))))
    references = [SchemaReference("Who", "who", 1)]
    schema = Schema(json.dumps(record_schema("Post", by="Who")), "AVRO", references)
    options = {"url": registry.url, "format": "avro", "into": "sms.inbound"}
    record = record_of(registry.serialise(schema, {"by": {"name": "Ana"}}))
    assert mapped({"text": "value.by.name"}, record, **options) == {"text": "Ana"}
    record = record_of(registry.serialise("bytes", b"Hi"))
    assert mapped({"text": "value"}, record, **options) == {"text": "Hi"}


def test_bad_avro_is_refused(registry):
    whole = registry.serialise(record_schema("Note", text="string"), {"text": "Hello"})
    for value, cause in (whole[:-2], "not_avro"), (b"{}", "not_avro"), (bytes(9), "unknown_schema"):
        with pytest.raises(Refused) as refusal:
            mapped(DOCUMENT, record_of(value), url=registry.url, format="avro")
        assert refusal.value.cause == cause


@pytest.mark.parametrize("status", [401, 404, 503])
def test_any_other_answer_of_the_registry_is_a_wait(registry, status):
    record = record_of(registry.serialise(record_schema("Memo", text="string"), {"text": "Hi"}))
    source = Source("theirs", "docs.inbound", DOCUMENT, format="avro")
    mapping = Mapping(source, Registry(registry.url, LOGIN))
    registry.failure, registry.failures = status, 0
    try:
        eventually(lambda: is_prepared(mapping, record) or registry.failures > 1)
        assert not is_prepared(mapping, record)
    finally:
        registry.failure = None
    eventually(lambda: is_prepared(mapping, record))
    assert json.loads(mapping.value_of(record))["text"] == "Hi"


GOOD = '[[source]]\ntopic = "a"\ninto = "docs.inbound"\nfields = {id = "key", text = "value.b"}\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GOOD + "colection = 'a'", "source 1: .*unknown field `colection`"),
        (GOOD + "collection = 'campaigns'", "fills 'campaigns' itself"),
        (GOOD + "format = 'csv'", "'csv'"),
        (GOOD + "format = 'text'", "value.b names a member, but the `format` is text"),
        (GOOD + "encoding = 'klingon'", "no encoding"),
        (GOOD + GOOD.replace("docs.inbound", "docs"), "source 2: docs is not an input topic"),
        (GOOD.replace("value.b", "body"), "'body' is not a path"),
        (GOOD.replace("value.b", "value..b"), "lacks a name"),
        (GOOD.replace('"key"', '"key.id"'), "`key_format`"),
        (GOOD.replace("text =", "txt ="), "needs `text`"),
        (GOOD.replace('"a"', '"a b"'), "name of a Kafka topic"),
        (GOOD.replace("[[source]]", "[source]"), r"\[\[source\]\] tables"),
        (GOOD + "oops", "line 5"),
    ],
)
def test_a_mistake_in_the_declaration_is_named(tmp_path, text, cause):
    (tmp_path / "sources.toml").write_text(text + "\n")
    with pytest.raises(UserError, match=cause):
        read_sources(tmp_path / "sources.toml")

"""What it costs the SMS filter to read a user's topic in place of its own."""

import io
import time
from pathlib import Path

import fastavro
import orjson
import psutil

from benchmarks.report import data_file, kafka, table
from benchmarks.stream import measure
from benchmarks.stream.messages import labelled_texts, message
from tests.sources.registry import LOGIN, MockRegistry, record_schema
from tests.support.deployment import eventually

BACKLOG, WARM_UP = 200_000, 20_000
DECLARATION = """[[source]]
topic = "{topic}"
into = "sms.inbound"
format = "{format}"
fields = {fields}
"""


def run(data: Path) -> None:
    _, texts = labelled_texts(data_file(data, "sms", "SMSSpamCollection"))
    with kafka() as deployment:
        compare(deployment, texts)


def compare(deployment, texts) -> None:
    messages = [orjson.loads(message(texts, number)) for number in range(BACKLOG + WARM_UP)]
    schema = record_schema("Sms", **dict.fromkeys(messages[0], "string"))
    rows = []
    with MockRegistry() as registry:
        frame, parsed = registry.serialise(schema, messages[0])[:5], fastavro.parse_schema(schema)

        def as_avro(fields):
            fastavro.schemaless_writer(content := io.BytesIO(), parsed, fields)
            return frame + content.getvalue()

        for format_, encode in ("", orjson.dumps), ("json", orjson.dumps), ("avro", as_avro):
            with deployment() as site:
                values = list(map(encode, messages))
                cost = _processor_seconds(site, format_, values, list(messages[0]), registry.url)
            name = f"a source, {format_}" if format_ else "sms.inbound"
            rows.append({"read from": name, "µs a message": 1e6 * cost / BACKLOG})
    table("The worker's processor time", rows)


def _processor_seconds(site, format_, values, names, registry) -> float:
    topic, flags = "theirs" if format_ else "sms.inbound", ["--partitions", 1]
    site.create_topic(topic, 1)
    if format_:
        fields = "{" + ", ".join(f'{name} = "value.{name}"' for name in names) + "}"
        file = site.folder / "sources.toml"
        file.write_text(
            DECLARATION.format(topic=site.prefix + topic, format=format_, fields=fields)
        )
        flags += [
            "--sources",
            file,
            "--schema-registry",
            registry,
            "--schema-registry-login",
            LOGIN,
        ]
    process = psutil.Process(site.start(*flags, command=measure.SMS_WORKER).process.pid)
    site.send(topic, values[:WARM_UP])
    eventually(lambda: measure.written(site, 1) >= WARM_UP)
    time.sleep(1)
    before = sum(process.cpu_times()[:2])
    site.send(topic, values[WARM_UP:])
    eventually(lambda: measure.written(site, 1) >= len(values), 300)
    return sum(process.cpu_times()[:2]) - before

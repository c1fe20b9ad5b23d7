"""Remembers how state is partitioned, since a change would part records from their state."""

from collections.abc import Iterable

import orjson

from siftstream.errors import UserError
from siftstream.formats import Format
from siftstream.kafka.catalog import Catalog
from siftstream.kafka.connection import Producer
from siftstream.kafka.reader import Reader
from siftstream.kafka.topics import shared_topic
from siftstream.kafka.writer import publish
from siftstream.runtime.topology import Stage

LAYOUT = shared_topic("layout")
STATE = Format("state", 1)


async def check_layout(producer: Producer, catalog: Catalog, stages: Iterable[Stage]) -> None:
    known: dict[bytes | None, dict[str, int]] = {}
    async for records in Reader(producer.client, catalog[LAYOUT].partition(0), 0).to_end():
        known |= {record.key: orjson.loads(record.value) for record in records if record.value}
    new = []
    for stage in stages:
        if stage.state is None:
            continue
        key = stage.state.name.encode()
        layout = {"version": STATE.version, "partitions": catalog[stage.topic].partitions}
        if key not in known:
            new.append((key, orjson.dumps(layout)))
        layout = known.get(key, layout)
        STATE.check_version(layout["version"])
        for topic in (catalog[stage.topic], catalog[stage.state]):
            if topic.partitions != layout["partitions"]:
                raise UserError(
                    f"the topic {topic.name} has {topic.partitions} partitions, but its state is "
                    f"laid out for {layout['partitions']}; start afresh under another --prefix"
                )
    await publish(producer, catalog[LAYOUT], new)

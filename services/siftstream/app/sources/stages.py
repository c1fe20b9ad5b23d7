"""A source is one more stage of its lane: the input's own processor, behind a mapping."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import msgspec

from siftstream.app.lanes import INPUTS
from siftstream.app.sending import input_topic
from siftstream.app.sources.avro import Registry
from siftstream.app.sources.declaration import read_sources
from siftstream.app.sources.mapping import Mapping
from siftstream.app.sources.settings import SourceSettings
from siftstream.errors import Refused, UserError
from siftstream.kafka.topics import AUDIT, Topic
from siftstream.runtime import Forwarded, Output, Processor, Record, Stage, Topology, step
from siftstream.runtime.dead_letters import DEAD_LETTERS


def with_sources(
    lanes: Sequence[Topology], settings: SourceSettings, prefix: str
) -> list[Topology]:
    """Sources of other lanes are checked and left, so that all workers can share one file."""
    by_name = {lane.name: lane for lane in lanes}
    ours = [DEAD_LETTERS, AUDIT, *INPUTS, *(topic for lane in lanes for topic in lane.topics())]
    written_by_us = {prefix + topic.name for topic in ours}
    for number, source in enumerate(read_sources(settings.sources) if settings.sources else (), 1):
        where, into = f"{settings.sources}, source {number}", input_topic(source.into)
        if source.topic in written_by_us or source.topic.startswith(f"{prefix}siftstream."):
            raise UserError(f"{where}: siftstream has a topic named {source.topic}; see --prefix")
        if (lane := by_name.get(INPUTS[into].name)) is None:
            continue
        if "avro" in (source.format, source.key_format) and not settings.schema_registry:
            raise UserError(f"{where}: Avro needs --schema-registry")
        if any(stage.topic.name == source.topic for stage in lane.stages):
            raise UserError(f"{where}: the {lane.name} lane already reads a {source.topic}")
        [inner] = (stage for stage in lane.stages if stage.topic == into)
        registry = Registry(settings.schema_registry, settings.schema_registry_login)
        stage = replace(
            inner,
            topic=Topic(source.topic, max_bytes=into.max_bytes, external=True),
            processor=partial(_Mapper, Mapping(source, registry), inner),
            # The input's own limit applies to what the mapping leaves.
            max_record_bytes=into.max_bytes,
        )
        by_name[lane.name] = replace(lane, stages=[*lane.stages, stage])
    return list(by_name.values())


class _Mapper(Processor):
    def __init__(self, mapping: Mapping, inner: Stage) -> None:
        self._mapping, self._stage, self._inner = mapping, inner, inner.processor()

    def process(self, records: Sequence[Record], out: Output) -> None:
        if records[0].value is self._stage.probe:
            self._inner.process(records, out)
            return
        self._mapping.prepare(records)
        mapped, originals = [], {}
        for record in records:
            copy = _copy_with_origin(record, out)
            try:
                originals[copy.origin_offset], copy.value = copy.value, self._mapping.value_of(copy)
            except Refused as refusal:
                out.reject(record, refusal)
            else:
                mapped.append(copy)
        before = len(out.rejected)
        if mapped:
            step.process(self._stage, self._inner, mapped, out)
        # A letter holds the user's bytes, so that its replay follows a mended declaration.
        for letter, _ in out.rejected[before:]:
            letter.value = originals[letter.origin_offset]

    def close(self) -> None:
        self._inner.close()


def _copy_with_origin(record: Record, out: Output) -> Forwarded:
    if type(record) is Forwarded:
        return msgspec.structs.replace(record)
    return Forwarded(
        "", record.key, record.value, record.headers, record.timestamp,
        out.topic, out.partition, record.offset, False, record.offset,
    )  # fmt: skip

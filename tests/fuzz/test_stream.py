"""Damaged records through every lane's first stages, and damaged dead letters."""

import itertools
from collections import defaultdict
from types import SimpleNamespace

import pytest

from siftstream.app.lanes import LANES
from siftstream.errors import Refused
from siftstream.runtime import Forwarded, Output, step
from siftstream.runtime.dead_letters import DeadLetter
from siftstream.sms.topics import SMS_INBOUND
from siftstream.verdicts.sample import SMS_SAMPLE
from tests.support.fuzzing import fuzz, mutations

WORDS = (b"null", b"[]", b"{}", b"-1", b"1e999", b'""', b"\\ud83d", b"\\u0000", b',"deleted":true')


@pytest.fixture(scope="module")
def samples():
    found = defaultdict(list)
    for lane in LANES:
        seconds = itertools.islice(LANES[lane].streaming().demo(0), 10)
        for topic, _, value in itertools.chain(*seconds):
            found[topic].append(value)
    return found | {SMS_SAMPLE: [b'{"verdict":"spam",' + each[1:] for each in found[SMS_INBOUND]]}


@pytest.mark.parametrize("name", LANES)
def test_a_record_is_handled_or_refused_and_never_crashes_its_stage(name, samples):
    lane = LANES[name].streaming().topology(LANES[name].settings())
    processors = {stage.topic: stage.processor() for stage in lane.stages}
    for processor in processors.values():
        processor.restore({})
    refused = 0
    for stage in (stage for stage in lane.stages if stage.topic in samples):
        for offset, value in enumerate(mutations(samples[stage.topic][:50], 200, WORDS)):
            out = Output(stage.topic.name)
            record = Forwarded("", None, value, [], 0, stage.topic.name, 0, offset, offset=offset)
            step.process(stage, processors[stage.topic], [record], out)
            for work, forwarded in list(out.forwarded.items()):
                processors[work].process(forwarded, out)
            assert stage.sampled or out.emitted or out.relayed or out.forwarded or out.rejected
            refused += len(out.rejected)
    assert refused


def test_dead_letter_headers():
    record = Forwarded("news", b"k", b"{}", [("h", b"v")], 50_000, "docs.inbound", 2, 7)
    *_, headers = DeadLetter.of("docs", "docs.inbound", record, Refused("null", "why")).encode(
        10**6
    )

    def decode(content):
        pairs = (line.partition(b"=") for line in content.split(b"\n"))
        given = [(name.decode(errors="replace"), value) for name, _, value in pairs]
        DeadLetter.decode(SimpleNamespace(key=None, value=b"", headers=given)).encode(10**6)

    fuzz(decode, [b"\n".join(name.encode() + b"=" + value for name, value in headers)], 500)

import asyncio
import json

import pytest
from prometheus_client import REGISTRY

from siftstream.errors import Unavailable
from siftstream.sms import Model, inline
from siftstream.sms.firewall import Firewall
from siftstream.sms.live.messages import Messages
from siftstream.sms.replica import Replica
from siftstream.verdicts.topics import SMS_INLINE


class Kafka:
    def __init__(self):
        self.is_away, self.verdicts = True, []

    async def publish(self, topic, records):
        if self.is_away:
            raise Unavailable("away")
        if topic == SMS_INLINE:
            self.verdicts += [json.loads(value) for _, value in records]

    async def forward(self, work, records):
        pass


def test_verdicts_wait_out_an_outage_up_to_a_bound_and_the_rest_are_counted(monkeypatch):
    monkeypatch.setattr(inline, "_MAX_WAITING_BYTES", 30_000)
    replica, kafka = Replica(Model.starter(), None, None), Kafka()
    replica.get_ready()
    judge, metric = inline.Inline(Firewall(replica)), "siftstream_sms_unrecorded_total"
    before = REGISTRY.get_sample_value(metric)
    for number in range(20):
        judgement = judge.judge(Messages.of_texts(["Hi"]), [b'{"id":%d' % number])
        assert judgement.outcome(0).verdict == "ham"
    with pytest.raises(Unavailable):
        asyncio.run(judge.flush(kafka))
    kafka.is_away = False
    asyncio.run(judge.flush(kafka))
    kept = 20 - int(REGISTRY.get_sample_value(metric) - before)
    assert 0 < kept < 20
    assert [verdict["id"] for verdict in kafka.verdicts] == list(range(kept))

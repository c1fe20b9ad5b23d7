"""Workers that differ, clash or are missing."""

import asyncio

import pytest

from siftstream.app import peers
from siftstream.errors import UserError
from siftstream.kafka import groups
from siftstream.program.settings import KafkaSettings
from siftstream.runtime.runtime import Runtime
from tests.support.deployment import eventually
from tests.support.tally_traffic import INPUT_PARTITIONS, assert_exact, traffic, wait_for_work


def test_a_newer_worker_with_one_more_stage_joins_an_older(deployment, start_tally, tmp_path):
    deployment.create_topic("tally.in", INPUT_PARTITIONS)
    deployment.create_topic("tally.totals", 2)
    # The older one leads the group, and so assigns a topic that it has never heard of.
    older = start_tally(deployment)
    (tmp_path / "newer").touch()
    with traffic(deployment) as sent:
        newer = start_tally(deployment)
        for worker in (older, newer):
            wait_for_work(worker)
    assert_exact(deployment, sent)
    for partition in range(4):
        deployment.send("tally.extra", [{}], partition=partition)
    assert len(deployment.read("tally.totals", at_least=sum(sent) + 4)) == sum(sent) + 4


def test_a_lane_with_no_worker_shows_its_lag_and_a_shared_address_is_refused(
    deployment, start_tally, monkeypatch
):
    worker = start_tally(deployment, "--partitions", "1")
    deployment.create_topic("sms.inbound", 2)
    deployment.send("sms.inbound", [{"text": "hello"}] * 2000, partition=1)
    lane = worker.http.get("/v1/overview").json()["lanes"]["sms"]
    assert (lane["workers"], lane["lag"]) == (0, 2000)
    eventually(lambda: worker.metric("siftstream_unattended_records", lane="sms") == 2000)
    assert "no worker runs" in worker.log()

    async def watch_from(address):
        runtime = Runtime(KafkaSettings(deployment.brokers, deployment.prefix), [], address)
        running = asyncio.create_task(runtime.run())
        try:
            await peers.watch_peers(runtime)
        finally:
            running.cancel()

    monkeypatch.setattr(peers, "LANES", {"tally": peers.LANES["sms"]})
    monkeypatch.setattr(peers, "STARTED", groups.STARTED * 2)
    monkeypatch.setattr(peers, "_CHECK_SECONDS", 0.1)
    monkeypatch.setattr(peers, "_CLASH_SECONDS", 0.5)
    with pytest.raises(UserError, match=r"already advertises .* --advertise"):
        asyncio.run(watch_from(f"127.0.0.1:{worker.port}"))

"""Connections that break, or are given up, at the worst moment."""

import asyncio
import random
import select
import socket
import time

import pytest
import uvloop
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.errors import KafkaConnectionError
from aiokafka.protocol.metadata import MetadataRequest

from siftstream.errors import UserError
from siftstream.kafka import connection
from siftstream.kafka.connection import open_client, open_producer
from siftstream.program.settings import KafkaSettings
from siftstream.runtime import runtime
from tests.support.deployment import Deployment, json_lines
from tests.support.relay import Relay
from tests.support.tally_traffic import INPUT_PARTITIONS, assert_exact, traffic, wait_for_work


@pytest.fixture(scope="module")
def relay(tmp_path_factory):
    with Relay(tmp_path_factory.mktemp("relayed")) as relay:
        yield relay


async def let_the_loop_turn(turns):
    for _ in range(turns):
        await asyncio.sleep(0)


@pytest.mark.parametrize("turns", range(6))
def test_a_request_just_after_a_reset_fails_as_an_outage(relay, turns):
    async def request():
        opened = await create_conn(*collect_hosts(relay.address)[0][:2])
        assert relay.reset(lambda: True)
        await let_the_loop_turn(turns)
        with pytest.raises(KafkaConnectionError):
            await opened.send(MetadataRequest([]))

    uvloop.run(request())


@pytest.mark.parametrize("opening", [open_client, open_producer])
def test_closing_never_swallows_a_cancellation(relay, opening):
    async def work(closing):
        async with opening(KafkaSettings(relay.address)):
            closing.set()
        await asyncio.Event().wait()

    async def cancel_at_each_turn():
        for turns in range(12):
            closing = asyncio.Event()
            task = asyncio.create_task(work(closing))
            await closing.wait()
            await let_the_loop_turn(turns)
            task.cancel()
            await asyncio.wait([task], timeout=20)
            assert task.cancelled(), turns

    uvloop.run(cancel_at_each_turn())


@pytest.mark.parametrize("opening", [open_client, open_producer])
def test_a_silent_broker_is_not_waited_for(relay, opening, monkeypatch):
    # Waiting for one would now outlast the test.
    monkeypatch.setattr(connection, "REQUEST_SECONDS", 3600)

    async def open_several(brokers):
        for _ in range(10):
            async with asyncio.timeout(60), opening(KafkaSettings(brokers)):
                pass

    with socket.create_server(("127.0.0.1", 0)) as silent:
        uvloop.run(open_several(f"127.0.0.1:{silent.getsockname()[1]}, {relay.address}"))
        assert select.select([silent], [], [], 0)[0], "the silent broker was never tried"


def test_an_unforeseen_failure_of_the_client_only_makes_it_anew(relay, monkeypatch, caplog):
    attempts = []

    async def failing_once(*arguments):
        attempts.append(arguments)
        if len(attempts) == 1:
            raise KeyError("a connection that is gone")
        raise UserError("an unsafe topic")

    async def run():
        await runtime.Runtime(KafkaSettings(relay.address), [], "127.0.0.1:1").run()

    monkeypatch.setattr(runtime, "check_layout", failing_once)
    with pytest.raises(UserError, match="unsafe"):
        uvloop.run(run())
    assert "making it anew" in caplog.text


def test_workers_stay_exact_through_a_storm_of_resets(relay, tmp_path, start_tally):
    chance, resets = random.Random(0), 0
    with Deployment(relay.kafka.address, "storm.", tmp_path) as site:
        site.create_topic("tally.in", INPUT_PARTITIONS)
        site.create_topic("tally.totals", 2)
        workers = [start_tally(site, "--brokers", relay.address) for _ in range(2)]
        with traffic(site) as sent:
            while resets < 400:
                resets += relay.reset(lambda: chance.random() < 0.05)
                time.sleep(0.02)
                assert all(worker.process.poll() is None for worker in workers)
            for worker in workers:
                wait_for_work(worker.wait_until_ready())
        assert_exact(site, sent)
        for worker in workers:
            assert worker.stop() == 0
            assert json_lines(worker.log())[-1]["message"] == "stopped"

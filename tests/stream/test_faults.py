"""None lost, none twice, order kept and state exact, whatever happens to workers and brokers."""

import signal
import time

from siftstream.broker.embedded import EmbeddedKafka
from siftstream.kafka.groups import SESSION_SECONDS
from tests.support.deployment import Deployment, eventually, json_lines
from tests.support.tally_traffic import INPUT_PARTITIONS, assert_exact, traffic, wait_for_work


def test_kills_freezes_joins_leaves_and_a_broker_restart(tmp_path, start_tally):
    with (
        EmbeddedKafka(tmp_path / "kafka") as kafka,
        Deployment(kafka.address, "", tmp_path) as site,
    ):
        site.create_topic("tally.in", INPUT_PARTITIONS)
        site.create_topic("tally.totals", 2)
        with traffic(site) as sent:
            first, second = start_tally(site), start_tally(site)
            wait_for_work(second)
            first.stop(signal.SIGKILL)
            third = start_tally(site)
            wait_for_work(third)

            second.process.send_signal(signal.SIGSTOP)
            time.sleep(SESSION_SECONDS)
            eventually(lambda: third.metric("siftstream_partitions") == INPUT_PARTITIONS + 4 + 1)
            wait_for_work(third.wait_until_ready())
            second.process.send_signal(signal.SIGCONT)
            eventually(lambda: third.metric("siftstream_partitions") < INPUT_PARTITIONS + 4)
            wait_for_work(second)

            assert third.stop() == 0
            kafka.nodes[0].stop(signal.SIGKILL)
            eventually(lambda: second.readiness()["problems"] == {"tally": "Kafka is unreachable"})
            assert second.http.get("/readyz").status_code == 503
            assert second.http.put("/v1/tally/notes/a", params={"text": "b"}).status_code == 503
            assert second.metric("siftstream_unconfirmed_writes_total") == 1
            kafka.start(kafka.nodes[0])
            wait_for_work(second.wait_until_ready())
        assert_exact(site, sent)
        assert sum("unreachable" in entry["message"] for entry in json_lines(second.log())) == 1


def test_state_restores_after_compaction_over_a_fenced_transaction(tmp_path, start_tally):
    eager_cleaner = {"log.cleaner.backoff.ms": 100}
    with (
        EmbeddedKafka(tmp_path / "kafka", properties=eager_cleaner) as kafka,
        Deployment(kafka.address, "", tmp_path) as site,
    ):
        state = "siftstream.tally.state"
        site.create_topic(
            state, 1, cleanup_policy="compact", segment_ms=200, delete_retention_ms=100,
            min_cleanable_dirty_ratio=0,
        )  # fmt: skip
        site.create_topic("siftstream.tally.work", 1)
        fenced = site.producer(transactional_id="earlier owner")
        fenced.init_transactions()
        fenced.begin_transaction()
        fenced.produce(state, b"1000", b"default")
        fenced.flush()
        site.producer(transactional_id="earlier owner").init_transactions()

        worker, sent = start_tally(site), 0

        def left_an_empty_control_batch():
            nonlocal sent
            site.send("tally.in", [{}])
            sent += 1
            time.sleep(0.2)
            return any(map(has_empty_control_batch, tmp_path.glob(f"**/{state}-0/*.log")))

        eventually(left_an_empty_control_batch)
        worker.stop()
        start_tally(site)
        site.send("tally.in", [{}])
        totals = [row["total"] for row in site.read_json("tally.totals", at_least=sent + 1)]
        assert totals == list(range(1, sent + 2))


def has_empty_control_batch(segment):
    """Reads Kafka's batch headers: length at byte 8, attributes at 21, record count at 57."""
    try:
        content = segment.read_bytes()
    except FileNotFoundError:
        return False
    while len(content) >= 61:
        if content[22] & 0x20 and int.from_bytes(content[57:61]) == 0:
            return True
        content = content[12 + int.from_bytes(content[8:12]) :]
    return False

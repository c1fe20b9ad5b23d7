import asyncio
import signal

from aiokafka.producer.message_accumulator import BatchBuilder
from aiokafka.protocol.produce import ProduceRequest
from aiokafka.record.default_records import DefaultRecordBatch, _DefaultRecordBatchBuilderPy
from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition
from confluent_kafka.admin import NewPartitions

from siftstream.kafka.batches import MAX_UNPACKED_BYTES
from siftstream.kafka.connection import open_client, open_producer
from siftstream.program.settings import KafkaSettings
from tests.support.deployment import eventually, json_lines

ZSTD = 4


def test_state_follows_its_partition_and_any_worker_answers(deployment, start_tally):
    first = start_tally(deployment)
    names = [f"c{number}" for number in range(12)]
    deployment.send("tally.in", [{"collection": name} for name in names * 3])
    deployment.read("tally.totals", at_least=36)
    first.http.put("/v1/tally/notes/greeting", params={"text": "hello"}).raise_for_status()

    second = start_tally(deployment)
    assert second.http.get("/v1/tally/notes").json() == {"greeting": "hello"}
    for worker in (first.wait_until_ready(), second):
        assert [worker.http.get(f"/v1/tally/totals/{name}").json() for name in names] == [3] * 12

    assert first.stop() == 0
    deployment.send("tally.in", [{"collection": name} for name in names])
    totals = deployment.read_json("tally.totals", at_least=48)
    for name in names:
        assert [row["total"] for row in totals if row["collection"] == name] == [1, 2, 3, 4]
    assert [entry["message"] for entry in json_lines(first.log())][-1] == "stopped"


def test_a_crashing_record_is_isolated_and_replayed_once(deployment, start_tally, tmp_path):
    (tmp_path / "fragile").touch()
    worker = start_tally(deployment)
    records = [{"n": n, "poison": n in (70, 71), "picky": n == 5} for n in range(200)]
    deployment.send("tally.in", [*records, b"{oops"], key=b"k", headers={"cause": b"theirs"})

    totals = deployment.read_json("tally.totals", at_least=197)
    assert [row["total"] for row in totals] == list(range(1, 198))
    letters = deployment.dead_letters(at_least=4)
    assert sorted((int(letter["offset"]), letter["cause"]) for letter in letters) == [
        (5, "invalid_field"), (70, "crash"), (71, "crash"), (200, "not_json"),
    ]  # fmt: skip
    assert {(letter["topic"], letter["key"]) for letter in letters} == {("tally.in", b"k")}
    eventually(lambda: worker.metric("siftstream_dead_letters_total", cause="crash") == 2)

    (tmp_path / "fragile").unlink()
    assert json_lines(deployment.run("replay").stdout)[0]["letters"] == 4
    again = deployment.read_json("tally.totals", at_least=200)[197:]
    assert sorted((row["n"], row["again"]) for row in again) == [(5, True), (70, True), (71, True)]
    still_bad = deployment.dead_letters(at_least=5)[4]
    assert (still_bad["value"], still_bad["offset"], still_bad["stage"]) == (
        b"{oops",
        "200",
        "tally.in",
    )
    assert json_lines(deployment.run("replay").stdout)[0]["letters"] == 1


def test_oversized_records_leave_their_first_bytes_and_replay_whole(deployment, start_tally):
    deployment.create_topic("dead-letters", 2, max_message_bytes=100_000)
    deployment.create_topic("tally.totals", 1, max_message_bytes=100_000)
    start_tally(deployment)
    deployment.send("tally.in", [{"n": 0}, {"pad": "x" * 200_000}, {"pad": "x" * 2**21}, {"n": 1}])

    assert [row["n"] for row in deployment.read_json("tally.totals", at_least=2)] == [0, 1]
    for letter in deployment.dead_letters(at_least=2):
        assert (letter["cause"], letter["truncated"]) == ("too_large", "true")
        assert letter["value"].startswith(b'{"pad": "xx')
    deployment.run("replay")
    replayed = deployment.read("siftstream.tally.replays")
    assert sorted(len(message.value()) for message in replayed) == [200_011, 2**21 + 11]


def test_a_batch_that_unpacks_past_the_limit_is_one_dead_letter(deployment, start_tally):
    start_tally(deployment)
    deployment.send("tally.in", [{"n": 0}])
    for size in (MAX_UNPACKED_BYTES - 1000, MAX_UNPACKED_BYTES):
        batch = BatchBuilder(2 * size, ZSTD, is_transactional=False)
        batch.append(timestamp=None, key=None, value=b" " * size)
        asyncio.run(send_batch(deployment, batch))
    deployment.send("tally.in", [{"n": 1}])

    assert [row["n"] for row in deployment.read_json("tally.totals", at_least=2)] == [0, 1]
    below, above = deployment.dead_letters(at_least=2)
    assert below["detail"].startswith(f"the record has {MAX_UNPACKED_BYTES - 1000:,} bytes")
    assert (above["cause"], above["offset"]) == ("too_large", "2")
    assert "whole Kafka batch" in above["detail"]
    assert [len(record.value) for record in DefaultRecordBatch(above["value"])] == [size]


async def send_batch(deployment, batch):
    async with open_producer(KafkaSettings(brokers=deployment.brokers)) as producer:
        await (await producer.send_batch(batch, deployment.prefix + "tally.in", partition=0))


def test_bad_code_stops_the_lane_and_makes_no_dead_letters(deployment, start_tally, tmp_path):
    worker = start_tally(deployment)
    (tmp_path / "broken").touch()
    deployment.send("tally.in", [{}] * 50)

    eventually(lambda: "code is at fault" in worker.readiness()["problems"].get("tally", ""))
    eventually(lambda: worker.metric("siftstream_lag_records") == 50)
    assert deployment.dead_letters() == []
    assert worker.metric("siftstream_lane_ready") == 0


def test_lag_is_right_when_stuck_and_when_idle(deployment, start_tally, tmp_path):
    worker = start_tally(deployment)
    (tmp_path / "stuck").touch()
    deployment.send("tally.in", [{}] * 300)
    deployment.send("tally.in", [{}] * 200, partition=1)
    eventually(lambda: worker.metric("siftstream_lag_records") == 500)
    assert worker.http.get("/healthz").status_code == 200
    assert worker.metric("siftstream_records_total") == 0

    (tmp_path / "stuck").unlink()
    producer = deployment.producer(transactional_id=deployment.prefix)
    producer.init_transactions()
    for end in (producer.commit_transaction, producer.abort_transaction):
        producer.begin_transaction()
        producer.produce(deployment.prefix + "tally.in", b"{}", partition=2)
        producer.flush()
        end()
    assert len(deployment.read("tally.totals", at_least=501)) == 501
    eventually(lambda: worker.metric("siftstream_lag_records") == 0)
    eventually(lambda: worker.metric("siftstream_record_age_seconds_count") == 501)
    assert worker.metric("siftstream_records_total") == 501


def test_a_header_name_that_is_not_utf8_holds_nothing_up(deployment, start_tally):
    start_tally(deployment)

    # Python's clients will not write such a name, though C's and Go's will.
    class Latin1(str):
        def encode(self, _):
            return super().encode("latin-1")

    batch = _DefaultRecordBatchBuilderPy(2, 1, 0, -1, -1, -1, 2**20)
    for offset, value in enumerate([b'{"n": 1}' + b" " * 200, b"{oops"]):
        batch.append(offset, None, None, value, [(Latin1("café"), b"x")])

    async def produce():
        async with open_client(KafkaSettings(deployment.brokers)) as client:
            topics = [(deployment.prefix + "tally.in", [(0, bytes(batch.build()))])]
            await client.send(0, ProduceRequest(None, -1, 10_000, topics))

    asyncio.run(produce())
    assert deployment.read_json("tally.totals", at_least=1)[0]["n"] == 1
    assert deployment.dead_letters(at_least=1)[0]["caf\ufffd"] == "x"


def test_timed_work_commits_with_the_offsets_that_it_wrote(deployment, start_tally):
    start_tally(deployment)
    deployment.send("tally.in", [{"alarm": True}])
    rang = deployment.read("tally.totals", at_least=2)[1]
    state = {m.key(): m.value() for m in deployment.read("siftstream.tally.state", at_least=4)}
    assert (rang.value(), state[b"rang at"]) == (b'{"rang": true}', b"%d" % rang.offset())


def test_input_that_expired_unread_is_counted(deployment, start_tally):
    worker = start_tally(deployment)
    deployment.send("tally.in", [{}] * 5)
    deployment.read("tally.totals", at_least=5)
    worker.stop()
    deployment.send("tally.in", [{}] * 20)
    cut = TopicPartition(deployment.prefix + "tally.in", 0, 12)
    deployment.admin.delete_records([cut])[cut].result()

    worker = start_tally(deployment)
    assert len(deployment.read("tally.totals", at_least=18)) == 18
    assert worker.metric("siftstream_expired_records_total") == 7


def test_a_position_ahead_of_the_group_survives_a_kill_and_a_reset_wins(deployment, start_tally):
    worker, producer = start_tally(deployment), deployment.producer(linger_ms=0)
    consumer = deployment.consumer("tally.totals")
    sent = 0

    def froze_ahead_of_the_group():
        nonlocal sent
        worker.process.send_signal(signal.SIGCONT)
        for _ in range(3):
            producer.produce(deployment.prefix + "tally.in", b"{}", partition=0)
            assert consumer.poll(60).error() is None
        sent += 3
        worker.process.send_signal(signal.SIGSTOP)
        return deployment.backlog("tally", "tally.in", 4) > 0

    # Every record has its result by now, so any lag is the group's alone.
    eventually(froze_ahead_of_the_group)
    worker.stop(signal.SIGKILL)
    consumer.close()

    worker = start_tally(deployment)
    deployment.send("tally.in", [{"last": True}])
    totals = deployment.read_json("tally.totals", at_least=sent + 1)
    assert [row.get("last") for row in totals] == [None] * sent + [True]
    assert worker.stop() == 0
    assert deployment.backlog("tally", "tally.in", 4) == 0

    back = [TopicPartition(deployment.prefix + "tally.in", 0, sent - 1)]
    group = ConsumerGroupTopicPartitions(deployment.prefix + "siftstream-tally", back)
    deployment.admin.alter_consumer_group_offsets([group])[group.group_id].result()
    start_tally(deployment)
    assert len(deployment.read("tally.totals", at_least=sent + 3)) == sent + 3


def test_a_state_topic_that_would_lose_data_is_refused(deployment, start_tally):
    deployment.create_topic("siftstream.tally.state", 4)
    worker = start_tally(deployment, ready=False)
    assert worker.process.wait(90) != 0
    assert "set it to compact" in worker.log()


def test_a_changed_partition_count_is_refused(deployment, start_tally):
    start_tally(deployment).stop(signal.SIGKILL)
    names = [f"{deployment.prefix}siftstream.tally.{kind}" for kind in ("work", "state")]
    for growth in deployment.admin.create_partitions([NewPartitions(n, 6) for n in names]).values():
        growth.result()
    worker = start_tally(deployment, ready=False)
    assert worker.process.wait(90) != 0
    assert "has 6 partitions, but its state is laid out for 4" in worker.log()

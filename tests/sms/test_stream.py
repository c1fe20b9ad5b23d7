import json
import signal

from tests.support.deployment import eventually, json_lines

SPAM = "WINNER! You have won a £900 prize reward. To claim call 09061701461 now"
HAM = "See you at lunch, I'm running a bit late"
VERDICTS = ("sms.ham", "sms.spam")


def test_bad_records_become_dead_letters_and_their_neighbours_pass(deployment):
    worker = deployment.start("--lanes", "sms")
    bad = [
        (b"{oops", "not_json"),
        (b'{"text": "caf\xe9"}', "not_utf8"),
        (b'["text"]', "not_object"),
        (b"", "empty"),
        (None, "null"),
        (b"null", "null"),
        (b'{"text": "%s"}' % (b"x" * 2_000_000), "too_large"),
        (b'{"id": 1}', "missing_field"),
        (b'{"text": 5}', "invalid_field"),
    ]
    good = [
        b'{"text": ""}',
        b'{"text": "ok", "big": 123456789012345678901234567890, "exact": 1.10, "huge": 1e999}',
        b'{"text": "half an emoji \\ud83d"}',
        b'{"verdict": "ham", "\\u0076erdict": "ham", "score": 0, "text": %s}'
        % json.dumps(SPAM).encode(),
    ]
    values = [each for value, _ in bad for each in ({"text": HAM}, value)] + good
    deployment.send("sms.inbound", values, key=b"key", headers=[("route", b"a"), ("route", None)])

    messages = deployment.read(*VERDICTS, at_least=len(bad) + len(good))
    assert len(messages) == len(bad) + len(good)
    for message in messages:
        assert (message.key(), message.headers()) == (b"key", [("route", b"a"), ("route", None)])
        assert message.topic().endswith(json.loads(message.value())["verdict"])
    for value in good[:3]:
        assert sum(message.value().startswith(value[:-1] + b",") for message in messages) == 1
    [spoofed] = [m.value() for m in messages if json.loads(m.value())["text"] == SPAM]
    assert (json.loads(spoofed)["verdict"], spoofed.count(b"erdict")) == ("spam", 1)

    letters = sorted(
        deployment.read("dead-letters"), key=lambda m: int(dict(m.headers())["offset"])
    )
    assert [(m.value(), dict(m.headers())["cause"].decode()) for m in letters] == bad
    eventually(lambda: worker.metric("siftstream_records_total", lane="sms") == len(values))
    assert worker.metric("siftstream_sms_verdicts_total") == len(messages)
    assert HAM not in worker.log()


def test_every_kind_of_producer_across_a_kill(deployment):
    for topic, partitions in [("sms.inbound", 5), ("sms.ham", 2), ("sms.spam", 7)]:
        deployment.create_topic(topic, partitions)
    count = 6000
    for partition, codec in enumerate(["none", "gzip", "snappy", "lz4", "zstd"]):
        producer = deployment.producer(
            compression_type=codec, transactional_id=deployment.prefix + codec
        )
        producer.init_transactions()
        for end in (producer.abort_transaction, producer.commit_transaction):
            producer.begin_transaction()
            for n in range(count):
                record = json.dumps({"text": (HAM, SPAM)[n % 2], "from": partition, "n": n})
                producer.produce(deployment.prefix + "sms.inbound", record, None, partition)
            producer.flush()
            end()
    deployment.start("--lanes", "sms").stop(signal.SIGKILL)
    deployment.start("--lanes", "sms")

    rows = deployment.read_json(*VERDICTS, at_least=5 * count)
    for partition in range(5):
        for start, verdict in enumerate(["ham", "spam"]):
            seen = [r["n"] for r in rows if (r["from"], r["verdict"]) == (partition, verdict)]
            assert seen == list(range(start, count, 2))


def test_send_and_tail(deployment, tmp_path):
    file = tmp_path / "messages.tsv"
    file.write_text(f'spam\t{SPAM}\nham\t"{HAM}\n', encoding="utf-8")
    deployment.run("send", "sms.inbound", file)
    deployment.start("--lanes", "sms")

    [spam] = json_lines(deployment.run("tail", "sms.spam", "--limit", 1).stdout)
    assert (spam["text"], spam["verdict"], "label" in spam) == (SPAM, "spam", False)
    deployment.read("sms.ham", at_least=1)
    [ham] = json_lines(deployment.run("tail", "sms.ham", "--no-follow").stdout)
    assert ham["text"] == f'"{HAM}'

"""The same job on other frameworks, each scoring in batches with scikit-learn's MultinomialNB."""

import argparse
import gc
import pickle
import sys
import tempfile
from pathlib import Path

import orjson


def train(labels, texts, path):
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    model = make_pipeline(CountVectorizer(), MultinomialNB()).fit(texts, labels)
    path.write_bytes(pickle.dumps(model))


def command(name, model):
    return (sys.executable, "-m", "benchmarks.stream.peers", name, "--model", model)


def judge(model, values):
    """Yields each message's verdict and its output record."""
    messages = [orjson.loads(value) for value in values]
    scores = model.predict_proba([message["text"] for message in messages])[:, 1].tolist()
    for message, score in zip(messages, scores, strict=True):
        verdict = message["verdict"] = "spam" if score >= 0.5 else "ham"
        message["score"], message["model"] = score, "multinomial-nb"
        yield verdict, orjson.dumps(message)


def loop(model, brokers, prefix):
    """A transaction for each batch: exactly once, like siftstream."""
    from confluent_kafka import Consumer, Producer

    consumer = Consumer(
        {
            "bootstrap.servers": brokers,
            "group.id": prefix,
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,
            "fetch.queue.backoff.ms": 10,
        }
    )
    producer = Producer({"bootstrap.servers": brokers, "transactional.id": prefix, "linger.ms": 20})
    producer.init_transactions()
    consumer.subscribe([prefix + "sms.inbound"])
    topics = {verdict: f"{prefix}sms.{verdict}" for verdict in ("ham", "spam")}
    while True:
        if not (batch := consumer.consume(20_000, 0.1)):
            continue
        judged = judge(model, [message.value() for message in batch])
        producer.begin_transaction()
        for message, (verdict, value) in zip(batch, judged, strict=True):
            producer.produce(topics[verdict], value, message.key())
        positions = consumer.position(consumer.assignment())
        producer.send_offsets_to_transaction(positions, consumer.consumer_group_metadata())
        producer.commit_transaction()


def bytewax(model, brokers, prefix):
    """Without recovery, which is its fastest, and so with no guarantee."""
    from bytewax import operators
    from bytewax.connectors.kafka import KafkaSink, KafkaSinkMessage, KafkaSource
    from bytewax.dataflow import Dataflow
    from bytewax.run import cli_main

    def judge_batch(batch):
        judged = judge(model, [message.value for message in batch]) if batch else []
        return [
            KafkaSinkMessage(message.key, value, topic=f"{prefix}sms.{verdict}")
            for message, (verdict, value) in zip(batch, judged, strict=True)
        ]

    flow = Dataflow("sms")
    prompt = {"fetch.queue.backoff.ms": "10"}
    source = KafkaSource([brokers], [prefix + "sms.inbound"], batch_size=10_000, add_config=prompt)
    judged = operators.flat_map_batch("judge", operators.input("in", flow, source), judge_batch)
    operators.output("out", judged, KafkaSink([brokers], None))
    cli_main(flow)


def faust(model, brokers, prefix):
    """Faust's own consumer and producer, which can lose records."""
    import asyncio

    import faust
    import uvloop

    async def work():
        app = faust.App(
            prefix + "peer",
            broker=f"kafka://{brokers}",
            value_serializer="raw",
            web_enabled=False,
            datadir=tempfile.mkdtemp(),
        )
        topics = {verdict: app.topic(f"{prefix}sms.{verdict}") for verdict in ("ham", "spam")}

        @app.agent(app.topic(prefix + "sms.inbound"))
        async def judge_stream(stream):
            async for values in stream.take(2000, within=0.1):
                for verdict, value in judge(model, values):
                    await topics[verdict].send(value=value)

        app.finalize()
        await app.start()
        await asyncio.Event().wait()

    uvloop.run(work())


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("name", choices=["loop", "bytewax", "faust"])
    for flag in ("--model", "--brokers", "--prefix", "--port"):
        parser.add_argument(flag)
    options = parser.parse_args()
    trained = pickle.loads(Path(options.model).read_bytes())
    # The same collector settings as our worker's.
    gc.freeze()
    gc.set_threshold(200_000, 50, 100)
    globals()[options.name](trained, options.brokers, options.prefix)

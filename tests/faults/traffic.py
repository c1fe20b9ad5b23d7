"""The same model-written records for every lane on every run, with replacements and deletions."""

import math
import random
import threading
import time

import orjson

PARTITIONS = 4
# Of every thousand records.
SHARES = {
    "sms.inbound": 880,
    "graph.edges": 100,
    "rules.records": 12,
    "docs.inbound": 5,
    "xml.versions": 3,
}
_HALF_RATION_SECONDS = 10
_TOPIC_OF_PLACE = [topic for topic, share in SHARES.items() for _ in range(share)]
_TEXTS = ("See you at lunch", "WINNER! Claim your £900 prize at https://prize.example now")
_FARMED = "Hi, this is my new number, can you write back when you see this"
FARM, BLOCKED = [f"+44770090010{n}" for n in range(4)], "Shady Loans"
_SUBJECTS = (
    "match goal league coach striker season",
    "shares market profit bank investor growth",
    "rocket orbit launch planet telescope crew",
)


def records(count):
    """Yields each record's topic, partition and value. A collection keeps to one partition."""
    chance = random.Random(0)
    for number in range(count):
        topic, partition = _TOPIC_OF_PLACE[number * 7 % 1000], chance.randrange(PARTITIONS)
        if topic == "sms.inbound":
            fields = {"id": number, "from": partition, "text": _TEXTS[number % 9 == 0]}
            fields |= _ends(number)
        else:
            fields = {"collection": f"c{partition}"} | _item(topic, chance)
            fields["deleted"] = chance.random() < 0.05
        yield topic, partition, orjson.dumps(fields)


def _ends(number):
    """One message in ten is a SIM farm's, and one is from a sender that the policy blocks."""
    if number % 10 == 1:
        sender, stranger = FARM[number // 10 % len(FARM)], f"+4479{number * 7919 % 10**8:08}"
        return {"sender": sender, "recipient": stranger, "text": _FARMED}
    return {"sender": BLOCKED} if number % 10 == 2 else {}


def _item(topic, chance):
    if topic == "graph.edges":
        first = chance.randrange(8) * 50
        source, target = (first + chance.randrange(50) for _ in range(2))
        return {"source": f"n{source}", "target": f"n{target}", "weight": chance.randint(1, 3)}
    if topic == "rules.records":
        a, b = chance.randrange(4), chance.choice(["x", "y", None])
        decision = "yes" if a > 1 else "no"
        return {"id": chance.randrange(2000), "attributes": {"a": a, "b": b}, "decision": decision}
    if topic == "docs.inbound":
        words = chance.choices(chance.choice(_SUBJECTS).split(), k=12)
        return {"id": chance.randrange(500), "text": " ".join(words)}
    first = chance.randrange(30)
    tags = [f"t{first + chance.randrange(4)}" for _ in range(4)]
    body = "".join(f"<{tag}>{chance.randrange(99)}</{tag}>" for tag in tags)
    return {"id": f"d{chance.randrange(25)}", "xml": f"<{tags[0]}>{body}</{tags[0]}>"}


class Sender(threading.Thread):
    """Sends as fast as it can, unless it is `rationed`."""

    def __init__(self, site, stream, rationed=False):
        super().__init__(daemon=True)
        self.failures = []
        self._site, self._stream = site, stream
        self.ration(0 if rationed else math.inf, 0)

    def ration(self, at_once, more):
        """Up to `at_once` records in all, then `more` ever more slowly, so that they never end."""
        self._ration = at_once, more, time.monotonic()

    def run(self):
        producer = self._site.producer(
            linger_ms=50, message_timeout_ms=900_000, delivery_report_only_error=True
        )
        for number, (topic, partition, value) in enumerate(self._stream):
            if number % 100 == 0:
                producer.poll(0)
                while len(producer) > 90_000:
                    producer.poll(0.1)
                while number > self._allowed():
                    producer.poll(0.02)
            producer.produce(self._site.prefix + topic, value, None, partition, self._report)
        producer.flush()

    def finish(self):
        self.ration(math.inf, 0)
        self.join()
        assert not self.failures, self.failures[:3]

    def _allowed(self):
        at_once, more, since = self._ration
        seconds = time.monotonic() - since
        return at_once + more * seconds / (seconds + _HALF_RATION_SECONDS)

    def _report(self, error, _):
        self.failures.append(error)

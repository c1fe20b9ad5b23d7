"""Simulated attacks, and simulated traffic that is none. Every text is model-written."""

import itertools
import random
from collections import defaultdict
from types import SimpleNamespace

import numpy as np

from siftstream.runtime import Output
from siftstream.sms.firewall import Firewall
from siftstream.sms.incident_state import INCIDENTS, Incidents
from siftstream.sms.live.digests import exact_digests, read_names
from siftstream.sms.live.incidents.observations import observations_of
from siftstream.sms.live.judge import Judgement
from siftstream.sms.live.messages import Messages
from siftstream.sms.live.summaries import Summary
from siftstream.sms.stages.incidents import Watchman

START = 1_700_000_000
NAMES = ("Ana", "Ben", "Chloe", "Dev", "Ela", "Femi", "Gus", "Hana", "Ivo", "Jo", "Kit", "Lu")
CHAT = (
    "Running ten minutes late, order me a coffee?",
    "Are we still on for dinner tonight?",
    "The match is off, the pitch is flooded again",
    "Thanks for yesterday, the kids loved it",
    "ok",
    "Can you pick up milk on your way home",
    "Call me when you land",
    "Happy birthday {name}!",
)
LURES = (
    "Hi {name}, this is my new number, I dropped the old phone. Can you write back today?",
    "Hello, we saw your profile and have part time work for you. Interested, {name}?",
    "{name}, it has been ages since the wedding! How are things with you and the family",
)
PHRASES = (
    ("Hi {name},", "Good evening,", "Hello there,"),
    ("this is my new number.", "I had to change phones.", "my old mobile broke."),
    ("Can you write back", "Please message me", "Could you reply"),
    ("when you see this?", "as soon as possible?", "later today?"),
)
CODE = "Your Acme verification code is {code}. Never share it."
HOME, ABROAD = "+447", "+4915"


def number(generator, prefix=HOME, digits=9):
    return f"{prefix}{generator.randrange(10**digits):0{digits}}"


def spread(generator, count, seconds, make, start=0):
    """`make` gives the sender, recipient and text of the nth message."""
    messages = []
    for n in range(count):
        sender, recipient, text = make(n)
        text = text.format(name=generator.choice(NAMES), code=generator.randrange(10**5, 10**6))
        fields = {"sender": sender, "recipient": recipient, "text": text}
        messages.append(fields | {"time": START + start + seconds * n / count})
    return messages


def chat(g, count, seconds, people=2000, friends=5):
    numbers = [number(g) for _ in range(people)]

    def make(_):
        one = g.randrange(people)
        other = (one + g.choice((-1, 1)) * g.randint(1, friends)) % people
        return numbers[one], numbers[other], g.choice(CHAT)

    return spread(g, count, seconds, make)


def codes(g, count, seconds, senders=("Acme",), to=number, start=0):
    return spread(g, count, seconds, lambda _: (g.choice(senders), to(g), CODE), start)


def broadcast(g, count, seconds, senders=5, texts=LURES[:1], noise=0):
    numbers = [number(g) for _ in range(senders)]

    def make(_):
        words = ("".join(g.choices("abcdefghijklmnop", k=5)) for _ in range(noise))
        return g.choice(numbers), number(g), " ".join([g.choice(texts), *words])

    return spread(g, count, seconds, make)


def within(prefix, digits):
    return lambda g: number(g, prefix, digits)


def in_order(first):
    numbers = iter(range(first, 2 * first))
    return lambda _: f"+{next(numbers)}"


FARMS = {
    "five senders, one text": lambda g: broadcast(g, 1500, 30),
    "two senders": lambda g: broadcast(g, 1500, 20, senders=2),
    "a hundred senders": lambda g: broadcast(g, 1500, 20, senders=100),
    "random words added": lambda g: broadcast(g, 1500, 30, senders=20, noise=4),
    "three texts": lambda g: broadcast(g, 1500, 15, senders=8, texts=LURES),
    "texts spun from phrases": lambda g: broadcast(
        g, 1500, 20, texts=list(map(" ".join, itertools.product(*PHRASES)))
    ),
    "a short text with a link": lambda g: broadcast(g, 600, 30, 30, ["See pay.example/{code}"]),
    "over three hours": lambda g: broadcast(g, 1500, 3 * 3600, senders=10),
}
PUMPING = {
    "numbers in order": lambda g: codes(g, 1500, 60, to=in_order(2348012340000)),
    "a block at home": lambda g: codes(g, 1500, 60, to=within("+44791234", 4)),
    "a million numbers abroad": lambda g: codes(g, 1500, 30, to=within("+998901", 6)),
    "a satellite network": lambda g: codes(g, 1500, 30, to=within("+8816", 8)),
    "a country new to the sender": lambda g: (
        codes(g, 500, 1800, start=-1800) + codes(g, 1500, 30, to=within("+9647", 9))
    ),
    "a network new to the customer": lambda g: (
        codes(g, 500, 1800, ["Shop"], start=-1800) + codes(g, 1500, 30, to=within("+23480", 8))
    ),
    "over three hours": lambda g: codes(g, 600, 3 * 3600, to=within("+23480123", 4)),
}
HARMLESS = {
    "a bank's burst": lambda g: codes(g, 5000, 10),
    "a burst to another country": lambda g: codes(g, 5000, 10, ["Bank"], within(ABROAD, 9)),
    "a new bank abroad, on an older deployment": lambda g: (
        codes(g, 500, 1800, start=-1800) + codes(g, 5000, 10, ["Bank"], within(ABROAD, 9))
    ),
    "a burst from a long number": lambda g: codes(g, 5000, 10, [number(g)]),
    "a burst from a pool of numbers": lambda g: codes(g, 5000, 10, [number(g) for _ in range(9)]),
    "a burst to a small network": lambda g: codes(g, 5000, 10, to=within("+4477009", 5)),
    "a greeting to friends": lambda g: broadcast(g, 300, 20, senders=1),
    "everyone's greetings": lambda g: broadcast(g, 3000, 60, 150, ["Happy new year, {name}!"]),
    "chat among many": lambda g: chat(g, 20_000, 60, people=300, friends=150),
    "chat with strangers": lambda g: broadcast(g, 5000, 60, senders=100, texts=CHAT),
    "a notice to an office": lambda g: spread(
        g, 500, 5, lambda n: ("Office", f"+44791234{n:04}", "The lifts are out until 1400")
    ),
}


def mixed(messages, seed, background=3000):
    """Among chat and another firm's codes, in order of time."""
    g, seconds = random.Random(seed), messages[-1]["time"] - START
    others = chat(g, background, seconds) + codes(g, background, seconds, ["Shop"])
    return sorted(messages + others, key=lambda message: message["time"])


def summarised(records):
    """As the filter would, without its model."""
    messages = Messages.of(records, [record["time"] for record in records])
    senders, none = read_names(messages.senders), np.zeros(len(records), bool)
    scores = SimpleNamespace(
        customers=exact_digests(messages.customers),
        senders=senders.digests,
        numeric=senders.numbers > 0,
        spam_alone=none,
    )
    judgement = Judgement("", scores, none, none, none, none, none)
    return messages, Summary.of(messages, judgement)


def observed(messages, summary):
    return SimpleNamespace(value=observations_of(messages, summary, np.zeros(len(messages), bool)))


class Stage:
    """The stage without Kafka."""

    def __init__(self, state=None):
        self.shared = Incidents(Firewall(SimpleNamespace(region=None, unreadable=0)))
        self.watchman, self.state, self.raised = Watchman(self.shared), dict(state or {}), []
        self.watchman.restore(self.state)

    def feed(self, messages, seconds=1):
        """Notes in `raised` by when each incident was there. Gives them all."""
        batches = defaultdict(list)
        for message in messages:
            batches[message["time"] // seconds].append(message)
        for batch in batches.values():
            out = Output(now=batch[-1]["time"] + 1)
            self.watchman.process([observed(*summarised(batch))], out)
            self.commit(out)
            self.raised += [batch[-1]["time"]] * (len(self.shared.raised.items) - len(self.raised))
        return self.shared.newest_first()

    def commit(self, out):
        self.state = {key: value for key, value in (self.state | out.state).items() if value}
        records = [SimpleNamespace(key=key, value=v) for key, v, _ in out.emitted[INCIDENTS]]
        self.shared.followed().apply(records)

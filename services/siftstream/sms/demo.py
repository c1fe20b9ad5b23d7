"""Sample traffic for the demo. Every message here is model-written."""

import itertools
import random
from collections.abc import Iterator
from typing import Any

import orjson

from siftstream.kafka.topics import Topic
from siftstream.sms.topics import SMS_FEEDBACK, SMS_INBOUND

_A_SECOND, _ATTACKS = 40, 20
_NAMES = ("Ana", "Ben", "Chloe", "Dev", "Ela", "Femi", "Gus", "Hana")
_GENUINE = (
    ("", "Hi {name}, running ten minutes late. Order me a coffee?"),
    ("", "Are we still on for dinner tonight? I can pick you up at 7"),
    ("", "{name} says the match is off, pitch is flooded again"),
    ("", "Thanks for yesterday, the kids loved it. Same again soon?"),
    ("NorthBank", "Your NorthBank verification code is {code}. Never share it with anyone."),
    (
        "NorthBank",
        "A card payment of £{amount}.50 at Corner Grocer was approved on card ending 4417.",
    ),
    ("ParcelCo", "Your parcel {code} is out for delivery and will arrive between 2pm and 4pm."),
    ("Clinic", "Reminder: {name}, your appointment is tomorrow at 10:30. Reply C to cancel."),
)
# Each campaign has senders of its own, so that the graph lane has rings to find.
_CAMPAIGNS = (
    "Your parcel is on hold. Pay the £{amount} redelivery fee now at https://parcel-fee{n}.example/pay",
    "Final notice: unpaid toll of ${amount}. Pay today to avoid a fine: https://toll-pay{n}.example",
    "Your account is locked. Verify your identity now at https://unlock{n}.example or lose access",
    "Congratulations {name}! You have WON a £{amount}0 prize. To claim call +44 909 879 000{n} now",
    "Earn ${amount}0 a day from home, no experience needed! Apply at https://easy-job{n}.example",
)
# It reads like chat, so it takes a correction to stop it.
_REPORTED = "Sorry I missed you earlier, are you still around this evening?"
# These two pass the model, and become incidents.
_FARMED = "Hi, this is my new number, I dropped the old phone. Can you write back today?"
_PUMPED = "Your RideNow verification code is {code}."
_LONG = (
    "Hi, we met at the conference last spring and I said that I would be in touch. ",
    "Our crypto fund pays 30% a week, guaranteed! Join now at https://easy-coin.example/join",
)


def traffic(seed: int) -> Iterator[list[tuple[Topic, bytes | None, bytes | None]]]:
    generator = random.Random(seed)
    ids = itertools.count(1)
    reports = [(SMS_FEEDBACK, None, orjson.dumps({"text": _REPORTED, "label": "spam"}))]
    for second in itertools.count():
        messages = [_message(str(next(ids)), generator) for _ in range(_A_SECOND)]
        messages[0] |= {"sender": "+447700900499", "text": _REPORTED}
        for index, text in enumerate(_LONG, 1):
            part = {"ref": second % 256, "index": index, "total": len(_LONG)}
            ends = {"sender": "+447700900498", "recipient": messages[1]["recipient"]}
            messages[index] |= ends | {"text": text, "part": part}
        messages += [_attack(str(next(ids)), n % 2 == 0, generator) for n in range(_ATTACKS)]
        inbound = [(SMS_INBOUND, m["id"].encode(), orjson.dumps(m)) for m in messages]
        yield [*inbound, *(reports if second == 0 else ())]


def _message(message_id: str, generator: random.Random) -> dict[str, Any]:
    if generator.random() < 0.25:
        campaign = generator.randrange(len(_CAMPAIGNS))
        sender, template = f"+447700900{campaign}{generator.randrange(8):02}", _CAMPAIGNS[campaign]
    else:
        sender, template = generator.choice(_GENUINE)
    text = template.format(
        name=generator.choice(_NAMES),
        code=generator.randrange(100_000, 1_000_000),
        amount=generator.randrange(2, 90),
        n=generator.randrange(3),
    )
    person = generator.randrange(500, 1000)
    return {
        "id": message_id,
        "sender": sender or f"+447700900{person ^ 1}",
        "recipient": f"+447700900{person}",
        "text": text,
    }


def _attack(message_id: str, is_farm: bool, generator: random.Random) -> dict[str, Any]:
    if is_farm:
        stranger = f"+1{generator.randrange(201, 990)}55501{generator.randrange(100):02}"
        ends = {"sender": f"+1202555010{generator.randrange(6)}", "recipient": stranger}
        return {"id": message_id, "text": _FARMED} | ends
    ends = {"sender": "RideNow", "recipient": f"+442079460{generator.randrange(1000):03}"}
    return {"id": message_id, "text": _PUMPED.format(code=generator.randrange(10**5, 10**6))} | ends

"""Sample traffic for the demo: news items put together from model-written phrases."""

import itertools
import random
from collections.abc import Iterator

import orjson

from siftstream.docs.topics import DOCS_INBOUND
from siftstream.kafka.topics import Topic

_AT_FIRST, _A_SECOND = 300, 6
# For each topic: who, does what, and in what setting.
_TOPICS = (
    (
        "The striker|The league champions|The coach|The goalkeeper|The football club|The captain",
        "scored a late goal|won the cup match|saved a penalty|signed a midfielder|lost a final",
        "in a packed stadium|after extra time|as the football season ends|before the derby match",
    ),
    (
        "The central bank|Investors|The finance minister|Bond traders|Mortgage lenders|Economists",
        "raised interest rates|sold bank shares|warned of inflation|cut growth forecasts",
        "as markets fell|while inflation climbs|after weak earnings|to calm the stock market",
    ),
    (
        "Doctors|The hospital|Nurses|Vaccine researchers|The cancer clinic|Surgeons",
        "began a vaccine trial|treated more patients|tested a cancer drug|saw fewer infections",
        "on hospital wards|among elderly patients|as flu spreads|in a clinical study",
    ),
    (
        "Astronomers|The space agency|The rocket crew|Mission control|The astronauts",
        "launched a satellite|found a distant planet|landed a lunar probe|mapped a galaxy",
        "from low orbit|on a mission to Mars|with the space telescope|after the rocket launch",
    ),
    (
        "Hackers|Security engineers|The software vendor|A ransomware gang|Cloud providers",
        "stole passwords|patched a software flaw|encrypted the servers|traced the malware",
        "after a data breach|across the network|through a phishing email|in a security update",
    ),
    (
        "Forecasters|The weather service|Rescue crews|Coastal towns|Flood wardens",
        "warned of heavy rain|tracked the storm|closed flooded roads|expect strong winds",
        "as rivers rise|along the coast|before the storm arrives|after a week of rain",
    ),
    (
        "The chef|A village bakery|The restaurant|Home cooks|Food critics",
        "shared a pasta recipe|baked sourdough bread|praised the tasting menu|roasted vegetables",
        "with garlic and butter|in a tiny kitchen|for a slow dinner|from a family recipe",
    ),
)
_SHARES = (6, 5, 4, 3, 3, 2, 2)


def traffic(seed: int) -> Iterator[list[tuple[Topic, bytes | None, bytes | None]]]:
    generator = random.Random(seed)
    ids = (f"news-{number}" for number in itertools.count(1))
    for count in itertools.chain([_AT_FIRST], itertools.repeat(_A_SECOND)):
        yield [
            (DOCS_INBOUND, name.encode(), orjson.dumps({"id": name, "text": _story(generator)}))
            for name in itertools.islice(ids, count)
        ]


def _story(generator: random.Random) -> str:
    [topic] = generator.choices(_TOPICS, _SHARES)
    # A sentence on another subject now and then, as in real news.
    subjects = [topic] * generator.randint(3, 5) + generator.sample(
        _TOPICS, generator.randint(0, 1)
    )
    return " ".join(
        " ".join(generator.choice(part.split("|")) for part in subject) + "."
        for subject in subjects
    )

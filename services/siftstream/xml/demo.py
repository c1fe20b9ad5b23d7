"""Model-written sample traffic: five kinds of document, each revised a little at a time."""

import random
from collections.abc import Callable, Iterator

import orjson

from siftstream.kafka.topics import Topic
from siftstream.xml.topics import XML_VERSIONS

_TOWNS = ("aldermoor", "brackwater", "cinderby", "dunmere", "eastholt", "fenwick", "glassford")
_GOODS = ("lantern", "kettle", "compass", "blanket", "notebook", "ladder", "teapot", "satchel")
_WEATHER = ("Fog", "Frost", "Gales", "Hail", "Heavy rain", "Snow", "Thunder")
_PARTS = ("router", "billing", "ledger", "mailer", "search", "gateway", "scheduler")

Entry = Callable[[random.Random, int], str]

# For each kind: what comes before its entries, an entry, and what comes after them.
_KINDS: dict[str, tuple[str, Entry, str]] = {
    "orders/{}.xml": (
        '<order currency="EUR">\n  <customer>{}</customer>\n',
        lambda chance, n: (
            f'  <line sku="{_GOODS[n % 8]}-{n}">\n'
            f"    <quantity>{chance.randint(1, 12)}</quantity>\n"
            f"    <price>{4 + n % 9}.{chance.choice(('00', '50', '95'))}</price>\n  </line>\n"
        ),
        "</order>\n",
    ),
    "feeds/{}.atom": (
        '<feed xmlns="http://www.w3.org/2005/Atom">\n  <title>Weather in {}</title>\n',
        lambda chance, n: (
            f"  <entry>\n    <id>https://weather.example/{n}</id>\n"
            f"    <summary>{chance.choice(_WEATHER)} after {chance.randint(6, 22)}:00</summary>\n"
            "  </entry>\n"
        ),
        "</feed>\n",
    ),
    "maps/{}.svg": (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">\n  <desc>{}</desc>\n',
        lambda chance, n: (
            f'  <circle cx="{n * 37 % 100}" cy="{n * 53 % 100}" '
            f'r="{chance.randint(2, 9)}" fill="{chance.choice(("teal", "gold", "tomato"))}"/>\n'
        ),
        "</svg>\n",
    ),
    "builds/{}/pom.xml": (
        "<project>\n  <name>{}</name>\n  <dependencies>\n",
        lambda chance, n: (
            f"    <dependency>\n      <artifactId>{_PARTS[n % 7]}-{n}</artifactId>\n"
            f"      <version>2.{chance.randint(0, 9)}.{chance.randint(0, 20)}</version>\n"
            "    </dependency>\n"
        ),
        "  </dependencies>\n</project>\n",
    ),
    "timetables/{}.xml": (
        '<timetable station="{}">\n  <!-- Weekdays -->\n',
        lambda chance, n: (
            f'  <departure train="R{100 + n}" to="{_TOWNS[n % 7].title()}" '
            f'at="{6 + n % 16:02}:{chance.randrange(0, 60, 5):02}" platform="{n % 3 + 1}"/>\n'
        ),
        "</timetable>\n",
    ),
}
_REVISIONS_A_SECOND = 12


def traffic(seed: int) -> Iterator[list[tuple[Topic, bytes | None, bytes]]]:
    chance = random.Random(seed)
    documents = {
        (kind, town): {n: entry(chance, n) for n in range(chance.randint(4, 9))}
        for place, (kind, (_, entry, _)) in enumerate(_KINDS.items())
        for town in _TOWNS[: 7 - place]
    }

    def record(kind: str, town: str) -> tuple[Topic, bytes | None, bytes]:
        opening, _, closing = _KINDS[kind]
        body = opening.format(town.title()) + "".join(documents[kind, town].values()) + closing
        name, xml = kind.format(town), '<?xml version="1.0" encoding="UTF-8"?>\n' + body
        return XML_VERSIONS, name.encode(), orjson.dumps({"id": name, "xml": xml})

    yield [record(*document) for document in documents]
    while True:
        revised = chance.sample(list(documents), _REVISIONS_A_SECOND)
        for kind, town in revised:
            entries, entry = documents[kind, town], _KINDS[kind][1]
            for n in chance.sample(list(entries), 2):
                entries[n] = entry(chance, n)
            if chance.random() < 0.5:
                entries[max(entries) + 1] = entry(chance, max(entries) + 1)
            if len(entries) > chance.randint(6, 14):
                del entries[min(entries)]
        yield [record(*document) for document in revised]

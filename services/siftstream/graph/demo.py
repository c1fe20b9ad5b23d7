"""Sample traffic for the demo: who messages whom in a made-up company. It is model-written."""

import itertools
import random
from collections.abc import Iterator

import orjson

from siftstream.graph.topics import GRAPH_EDGES
from siftstream.kafka.topics import Topic

_TEAMS = {"support": 60, "sales": 48, "network": 40, "billing": 32, "design": 24, "legal": 16}
_FIRST_EDGES, _EDGES_A_SECOND = 900, 10
_OUTSIDE_SHARE = 0.1


def traffic(seed: int) -> Iterator[list[tuple[Topic, bytes | None, bytes | None]]]:
    generator = random.Random(seed)
    teams = [[f"{team}-{n + 1}" for n in range(size)] for team, size in _TEAMS.items()]
    everyone = [(person, team) for team in teams for person in team]
    live: list[dict[str, str]] = []

    def contact() -> dict[str, str]:
        person, team = generator.choice(everyone)
        if generator.random() < _OUTSIDE_SHARE:
            team = generator.choice(teams)
        # A team's first members are its hubs.
        return {"source": person, "target": team[int(len(team) * generator.random() ** 2)]}

    for count in itertools.chain([_FIRST_EDGES], itertools.repeat(_EDGES_A_SECOND)):
        added = [contact() for _ in range(count)]
        live += added
        dropped = [edge | {"deleted": True} for edge in live[: -2 * _FIRST_EDGES]]
        del live[: len(dropped)]
        yield [(GRAPH_EDGES, None, orjson.dumps(edge)) for edge in [*dropped, *added]]

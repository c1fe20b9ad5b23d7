"""Step 5: a cultural genetic algorithm that gives each family of features an emphasis, or none.

A gene is two bits, in Gray code, for one of four levels.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from siftstream.sms.engine.compiled import Flags, Floats, Ints

EMPHASIS = np.array([0.0, 0.5, 1.0, 2.0])
USUAL_LEVEL = 2
POPULATION = 30
GENERATIONS = 8
_PATIENCE = 3
_TOURNAMENT = 3
_CUTS = 3
_ACCEPTED = 8
_INVERSION_RATE = 0.1

Levels = tuple[int, ...]


def encode(levels: Ints) -> Flags:
    return np.column_stack([levels >> 1, (levels ^ levels >> 1) & 1]).ravel().astype(bool)


def decode(chromosome: Flags) -> Ints:
    high, low = chromosome.reshape(-1, 2).T.astype(np.int64)
    return np.asarray(2 * high + (high ^ low))


@dataclass
class BeliefSpace:
    """What the population has learnt, and how that steers its offspring."""

    # Domain knowledge: the levels that are allowed at all.
    least: Ints
    most: Ints
    # Normative knowledge: the range of each gene among the best individuals.
    lower: Ints
    upper: Ints
    # Temporal knowledge: the best loss after each generation.
    history: list[float] = field(default_factory=list)
    # Spatial knowledge: the loss at each point visited.
    landscape: dict[Levels, float] = field(default_factory=dict)

    def best(self, count: int) -> list[Levels]:
        return sorted(self.landscape, key=self.landscape.__getitem__)[:count]

    def accept(self) -> None:
        accepted = self.best(_ACCEPTED)
        self.lower, self.upper = np.min(accepted, axis=0), np.max(accepted, axis=0)
        self.history.append(self.landscape[accepted[0]])

    @property
    def stalled(self) -> int:
        """For how many generations the best has stood."""
        return self.history.count(self.history[-1]) - 1

    @property
    def mutation_rate(self) -> float:
        return (1 + self.stalled) / (2 * len(self.least))

    def influence(self, chromosome: Flags, random: np.random.Generator) -> Levels:
        """Mutate an offspring, keep it within a step of the norms, and move it off known ground."""
        lower, upper = np.maximum(self.lower - 1, self.least), np.minimum(self.upper + 1, self.most)
        for _ in range(5):
            chromosome = chromosome ^ (random.random(len(chromosome)) < self.mutation_rate)
            levels = tuple(np.clip(decode(chromosome), lower, upper).tolist())
            if levels not in self.landscape:
                break
        return levels


def evolve(
    loss: Callable[[Floats], float],
    least: Ints,
    most: Ints,
    random: np.random.Generator,
    report: Callable[[float], None],
) -> Floats:
    """The emphasis of each family, with levels between `least` and `most`, that has least loss."""
    beliefs = BeliefSpace(least, most, least, most)
    changes = random.choice([-2, -1, 0, 1], (POPULATION, len(least)), p=[0.08, 0.12, 0.68, 0.12])
    changes[0] = 0
    population = [tuple(row) for row in np.clip(USUAL_LEVEL + changes, least, most).tolist()]
    for generation in range(GENERATIONS):
        for place, levels in enumerate(population):
            if levels not in beliefs.landscape:
                beliefs.landscape[levels] = loss(EMPHASIS[list(levels)])
            report((generation + place / POPULATION) / GENERATIONS)
        beliefs.accept()
        if beliefs.stalled >= _PATIENCE:
            break
        elite = beliefs.best(_ACCEPTED)
        population = elite + [
            beliefs.influence(_offspring(population, beliefs.landscape, random), random)
            for _ in range(POPULATION - len(elite))
        ]
    return np.asarray(EMPHASIS[list(beliefs.best(1)[0])])


def _offspring(
    population: list[Levels], losses: dict[Levels, float], random: np.random.Generator
) -> Flags:
    def winner() -> Flags:
        rivals = [population[n] for n in random.choice(len(population), _TOURNAMENT, replace=False)]
        return encode(np.array(min(rivals, key=losses.__getitem__)))

    first, second = winner(), winner()
    cuts = np.sort(random.choice(len(first), _CUTS, replace=False))
    child = np.where(np.searchsorted(cuts, np.arange(len(first)), "right") % 2, first, second)
    if random.random() < _INVERSION_RATE:
        genes, start = child.reshape(-1, 2), random.integers(len(first) // 2)
        genes[start : start + 3] = genes[start : start + 3][::-1].copy()
    return child

"""Cuts a layout into a given number of clusters, with any of the optimisers."""

from dataclasses import dataclass

import numpy as np

from siftstream.graph.engine import bats, rivals
from siftstream.graph.engine.davies_bouldin import Objective, nearest_centres
from siftstream.graph.engine.network import Labels, Points, compact
from siftstream.graph.engine.options import OptimiserName

_OPTIMISERS = {
    "bat": bats.fly,
    "pso": rivals.particle_swarm,
    "aco": rivals.ant_colony,
    "de": rivals.differential_evolution,
}


@dataclass(frozen=True)
class Search:
    optimiser: OptimiserName
    population: int
    iterations: int
    # The most points that the objective sees.
    sample: int

    def cut(
        self, points: Points, clusters: int, least_share: float, random: np.random.Generator
    ) -> Labels:
        sample = points[random.choice(len(points), min(self.sample, len(points)), replace=False)]
        objective = Objective(sample, max(2, least_share * len(sample)))
        starts = objective.starts(self.population, clusters, random)
        centres = _OPTIMISERS[self.optimiser](objective, starts, self.iterations, random)
        return compact(nearest_centres(points, centres))

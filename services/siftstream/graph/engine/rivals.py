"""The optimisers that the paper compares bats with, at its settings."""

import numpy as np

from siftstream.graph.engine.davies_bouldin import Objective
from siftstream.graph.engine.network import Floats


def particle_swarm(
    objective: Objective, starts: Floats, iterations: int, random: np.random.Generator
) -> Floats:
    inertia, damping, own_pull, swarm_pull = 1.0, 0.99, 1.5, 2.0
    low, high = objective.bounds()
    positions, velocities = starts.copy(), np.zeros_like(starts)
    bests, scores = starts.copy(), objective(starts)
    for _ in range(iterations):
        velocities *= inertia
        velocities += own_pull * random.random(starts.shape) * (bests - positions)
        velocities += (
            swarm_pull * random.random(starts.shape) * (bests[scores.argmin()] - positions)
        )
        # At an inertia of 1 the swarm flies apart unless its speed is limited.
        velocities = velocities.clip((low - high) / 10, (high - low) / 10)
        positions = (positions + velocities).clip(low, high)
        new_scores = objective(positions)
        better = new_scores < scores
        bests[better], scores[better] = positions[better], new_scores[better]
        inertia *= damping
    return np.array(bests[scores.argmin()])


def ant_colony(
    objective: Objective, starts: Floats, iterations: int, random: np.random.Generator
) -> Floats:
    """The continuous form of Socha and Dorigo (2008): new solutions are drawn round good ones."""
    kept, samples, intensification = max(2, len(starts) // 5), len(starts) * 4 // 5, 0.5
    odds = np.exp(-0.5 * (np.arange(kept) / (intensification * kept)) ** 2)
    archive, scores = starts, objective(starts)
    for _ in range(iterations):
        ranking = np.argsort(scores)[:kept]
        archive, scores = archive[ranking], scores[ranking]
        deviations = np.abs(archive[:, None] - archive).sum(axis=1) / (kept - 1)
        guides = random.choice(kept, samples, p=odds / odds.sum())
        drawn = random.normal(archive[guides], deviations[guides])
        archive, scores = np.concatenate([archive, drawn]), np.append(scores, objective(drawn))
    return np.array(archive[scores.argmin()])


def differential_evolution(
    objective: Objective, starts: Floats, iterations: int, random: np.random.Generator
) -> Floats:
    from scipy import optimize

    shape = starts.shape[1:]
    low, high = (np.broadcast_to(bound, shape).ravel() for bound in objective.bounds())
    result = optimize.differential_evolution(
        lambda columns: objective(columns.T.reshape(-1, *shape)),
        optimize.Bounds(low, high),
        init=starts.reshape(len(starts), -1),
        maxiter=iterations,
        recombination=0.2,
        tol=0,
        polish=False,
        vectorized=True,
        updating="deferred",
        seed=random,
    )
    return np.reshape(result.x, shape)

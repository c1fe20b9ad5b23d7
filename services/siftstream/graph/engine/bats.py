"""Yang's bat algorithm (2010). A bat's position is a whole set of cluster centres."""

import numpy as np

from siftstream.graph.engine.davies_bouldin import Objective
from siftstream.graph.engine.network import Floats

_LOUDNESS = 1.1
_PULSE_RATE = 0.5
# Yang's alpha and gamma: how fast loudness falls and the pulse rate rises.
_COOLING = 0.9
_HIGHEST_FREQUENCY = 1.0


def fly(
    objective: Objective, starts: Floats, iterations: int, random: np.random.Generator
) -> Floats:
    """The best centres found. After each accepted move a bat settles on its clusters' means."""
    count = len(starts)
    scores, positions = objective.with_centroids(starts)
    best, best_score = starts[scores.argmin()], scores.min()
    velocities = np.zeros_like(positions)
    loudness, pulse_rates = np.full(count, _LOUDNESS), np.full(count, _PULSE_RATE)
    # A local walk spans about a cluster's radius at most.
    reach = objective.columns.std(axis=1).mean() / starts.shape[1] ** 0.5
    for iteration in range(1, iterations + 1):
        tried = positions + velocities
        walking = random.random(count) > pulse_rates
        strides = loudness.mean() * reach * random.random((walking.sum(), 1, 1)) ** 2
        tried[walking] = best + strides * random.uniform(-1, 1, (len(strides), *best.shape))
        tried_scores, centroids = objective.with_centroids(tried)
        accepted = (tried_scores < scores) & (random.random(count) < loudness)
        positions[accepted], scores[accepted] = centroids[accepted], tried_scores[accepted]
        loudness[accepted] *= _COOLING
        pulse_rates[accepted] = _PULSE_RATE * (1 - np.exp(-_COOLING * iteration))
        if tried_scores.min() < best_score:
            best, best_score = tried[tried_scores.argmin()], tried_scores.min()
        # A bat that has just gained rests for a turn; the others speed up towards the best.
        velocities += (best - positions) * random.uniform(0, _HIGHEST_FREQUENCY, (count, 1, 1))
        velocities[accepted] = 0
    found: Floats = best
    return found

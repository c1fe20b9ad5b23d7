"""Force-directed layout with Noack's LinLog forces, which draw communities together.

An edge pulls with its weight at any length. Nodes push each other with the product of their
strengths over their distance, and each sweep estimates that push from a few sampled nodes.
"""

import numpy as np
from numpy.typing import NDArray

from siftstream.graph.engine.network import Labels, Network, Points
from siftstream.graph.engine.vectors import DIMENSIONS, add_offset, aligned, squared_distance
from siftstream.kernels import kernel
from siftstream.kernels.intrinsics import prefetch

FIRST_STEP = 2.0
LAST_STEP = 0.05
_PUSHERS = 8
_LOOKAHEAD = 24
_SWEEPS_PER_DRAW = 10
# Forces fade at squared distances below this, so that nodes that meet are not flung apart.
_SOFTENING = 0.01


def scatter(size: int, dimensions: int, random: np.random.Generator) -> Points:
    points = np.zeros((size, DIMENSIONS), np.float32)
    points[:, :dimensions] = random.standard_normal((size, dimensions), np.float32)
    return points


def sweeps_for(network: Network, most: int = 200) -> int:
    """Large graphs get fewer sweeps: refinement mends what the layout leaves, at less cost."""
    return int(np.clip(most * 500_000 / (network.edges + 4 * network.size + 1), most / 4, most))


@kernel(fastmath=True, error_model="numpy")
def place_among_neighbours(network: Network, blocks: Labels, spots: Points, points: Points) -> None:
    """Each node at the weighted mean of the spots of its neighbours' blocks."""
    starts, neighbours, weights = network
    for node, own in enumerate(blocks):
        entries, point = range(np.uint32(starts[node]), np.uint32(starts[node + 1])), points[node]
        strength = 0.0
        for entry in entries:
            strength += weights[entry]
        for axis in range(DIMENSIONS):
            point[axis] = spots[own, axis]
        for entry in entries:
            other = blocks[np.uint32(neighbours[entry])]
            add_offset(point, np.float32(weights[entry] / strength), spots, own, other)


def relax(
    network: Network,
    points: Points,
    sweeps: int,
    random: np.random.Generator,
    *,
    first_step: float = FIRST_STEP,
    groups: Labels | None = None,
    gravity: float = 0,
    softening: float = _SOFTENING,
) -> None:
    """Move the points towards equilibrium, in place. Only nodes of one group push each other."""
    groups = np.zeros(network.size, np.int32) if groups is None else groups
    strengths = network.strengths() + 1e-12
    pulls = (network.weights / np.repeat(strengths, np.diff(network.starts))).astype(np.float32)
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)
    # Group g's nodes share out the range from g to g + 1 in proportion to their strength.
    bounds = np.cumsum((strengths / np.bincount(groups, strengths)[groups])[order])
    stretches = np.column_stack([np.cumsum(sizes) - sizes, sizes])[groups]
    steps = np.geomspace(first_step, LAST_STEP, sweeps, dtype=np.float32)
    moving, forces = aligned(points), (np.float32(gravity), np.float32(softening))
    for some in np.array_split(steps, sweeps // _SWEEPS_PER_DRAW + 1):
        pushers = order[np.searchsorted(bounds[:-1], groups[order] + random.random(network.size))]
        shifts = random.integers(2**30, size=len(some))
        _sweep(network, pulls, moving, pushers, stretches, some, shifts, forces)
    points[:] = moving


@kernel(fastmath=True, error_model="numpy")
def _sweep(
    network: Network,
    pulls: Points,
    points: Points,
    pushers: NDArray[np.intp],
    stretches: NDArray[np.intp],
    steps: Points,
    shifts: NDArray[np.int64],
    forces: tuple[np.float32, np.float32],
) -> None:
    """A node is pushed by a window on its group's stretch of `pushers` (a start and a length).

    The window slides by one from node to node, so most of it is still in the cache.
    """
    starts, neighbours, _ = network
    gravity, softening = forces
    force = np.empty(DIMENSIONS, np.float32)
    for sweep, step in enumerate(steps):
        for node in range(len(points)):
            for axis in range(DIMENSIONS):
                force[axis] = -gravity * points[node, axis]
            for entry in range(starts[node], starts[node + 1]):
                prefetch(
                    points, DIMENSIONS * neighbours[min(entry + _LOOKAHEAD, len(neighbours) - 1)]
                )
                other = neighbours[entry]
                distance = np.sqrt(squared_distance(points, node, other) + softening)
                add_offset(force, pulls[entry] / distance, points, node, other)
            first, length = stretches[node, 0], stretches[node, 1]
            place = (node + shifts[sweep]) % length
            prefetch(points, DIMENSIONS * pushers[first + min(place + _LOOKAHEAD, length - 1)])
            for _push in range(_PUSHERS):
                other = pushers[first + place]
                place = place + 1 if place + 1 < length else 0
                square = squared_distance(points, node, other) + softening
                add_offset(force, np.float32(-1 / _PUSHERS) / square, points, node, other)
            for axis in range(DIMENSIONS):
                points[node, axis] += step * force[axis]

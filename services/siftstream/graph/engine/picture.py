"""Positions for a picture: each cluster is a disc, near the clusters that it is tied to."""

import numpy as np
from numpy.typing import NDArray

from siftstream.graph.engine import layout
from siftstream.graph.engine.network import Floats, Labels, Network, Points, by_size
from siftstream.graph.engine.refinement import Refiner

Places = NDArray[np.complex128]

_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
# Smaller clusters than these go round the outside, wherever their ties lead.
_PLACED_CLUSTERS = 500
# In units of the space that one node takes.
_GAP = 0.8
_MOST_SWEEPS = 60


def positions(network: Network, labels: Labels, points: Points) -> Floats:
    """Each node's x and y, with neighbouring nodes about 2 apart. A flat layout is kept."""
    if not network.size:
        return np.zeros((0, 2))
    if points.shape[1] <= 3:
        flat = points[:, :2] - points[:, :2].mean(axis=0, dtype=np.float64)
        return np.asarray(flat * np.sqrt(network.size) / (flat.std() or 1))
    network, labels, random = network.normalised(), by_size(labels), np.random.default_rng(0)
    sizes = np.bincount(labels)
    clusters = Refiner(network, random).contracted(labels).network
    means = np.column_stack([np.bincount(labels, points[:, axis]) / sizes for axis in (0, 1)])
    centres = _pack(_flat_layout(clusters, means, None, random), np.sqrt(sizes) + _GAP)
    inside = _flat_layout(network.within(labels), points[:, :2] - means[labels], labels, random)
    inside = _face_neighbours(network, labels, _fill_discs(inside, labels), centres)
    places = centres[labels] + inside
    return np.column_stack([places.real, places.imag])


def _flat_layout(
    network: Network, start: Floats, groups: Labels | None, random: np.random.Generator
) -> Places:
    points = layout.scatter(network.size, 2, random) / np.float32(10)
    points[:, :2] += start
    sweeps = layout.sweeps_for(network, _MOST_SWEEPS)
    layout.relax(network, points, sweeps, random, groups=groups, gravity=0.02)
    return np.asarray(points[:, 0] + 1j * points[:, 1], np.complex128)


def _fill_discs(places: Places, labels: Labels) -> Places:
    """Keep each node's bearing and rank of distance from its cluster's middle, but spread evenly.

    LinLog forces pile close nodes on top of each other.
    """
    sizes = np.bincount(labels)
    places = places - (_sums(labels, places) / sizes)[labels]
    ranks = _ranks(np.abs(places), labels)
    # Ring r has room for 6 r nodes, which keep their order round the circle.
    rings = np.ceil(np.sqrt(ranks / 3 + 0.25) - 0.5).astype(np.int32)
    rings[sizes[labels] <= 5] = 1
    circles = np.unique(labels.astype(np.int64) * 2**20 + rings, return_inverse=True)[1]
    turns = (_ranks(np.angle(places), circles) + 0.5) / np.bincount(circles)[circles]
    even = np.pi * (2 * turns - 1)
    radii = np.where(sizes[labels] <= 5, np.sqrt(sizes[labels] - 1) * 0.7, np.sqrt(ranks))
    return np.asarray(radii * np.exp(1j * even))


def _face_neighbours(network: Network, labels: Labels, inside: Places, centres: Places) -> Places:
    """Turn each disc so that nodes with edges to other clusters are on their side."""
    towards = centres[labels[network.neighbours]] - centres[labels[network.owners()]]
    pulls = _sums(network.owners(), towards / (np.abs(towards) + 1e-9), network.size)
    turns = np.angle(_sums(labels, pulls * inside.conj()))
    return np.asarray(inside * np.exp(1j * turns)[labels])


def _pack(wanted: Places, radii: Floats) -> Places:
    """Put each disc, largest first, as near to where it is wanted as the others allow."""
    count = min(len(radii), _PLACED_CLUSTERS)
    extent = np.sqrt((radii[:count] ** 2).sum())
    wanted = wanted - wanted[0]
    wanted *= 0.4 * extent / (np.median(np.abs(wanted[:count])) + 1e-9)
    wanted *= np.minimum(1, extent / (np.abs(wanted) + 1e-9))
    steps = np.arange(12_000)
    spots = 3 * extent * np.sqrt(steps / len(steps)) * np.exp(1j * _GOLDEN_ANGLE * steps)
    spots, wanted = spots.astype(np.complex64), wanted.astype(np.complex64)
    outwardness = 0.9 * np.abs(spots)
    clearance, centres = np.full(len(spots), np.inf), np.zeros(len(radii), np.complex128)
    for disc in range(count):
        cost = np.abs(spots - wanted[disc]) + outwardness
        centres[disc] = spots[np.where(clearance >= radii[disc], cost, np.inf).argmin()]
        clearance = np.minimum(clearance, np.abs(spots - complex(centres[disc])) - radii[disc])
    rim, first = (np.abs(centres) + radii)[:count].max(), count
    while first < len(radii):
        radius = radii[first]
        fits = min(len(radii) - first, int(np.pi * (rim + radius) / radius))
        centres[first : first + fits] = (rim + radius) * np.exp(2j * np.pi * np.arange(fits) / fits)
        rim, first = rim + 2 * radius, first + fits
    return centres


def _sums(groups: NDArray[np.integer], places: Places, count: int = 0) -> Places:
    real, imaginary = (np.bincount(groups, part, count) for part in (places.real, places.imag))
    return np.asarray(real + 1j * imaginary)


def _ranks(values: Floats, groups: NDArray[np.integer]) -> NDArray[np.intp]:
    sizes = np.bincount(groups)
    firsts = np.cumsum(sizes) - sizes
    return np.asarray(np.argsort(np.lexsort((values, groups))) - firsts[groups])

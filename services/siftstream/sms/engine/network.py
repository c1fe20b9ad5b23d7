"""Step 6: a Bayesian network over the most telling features, found by hill climbing.

The class is a parent of every node, and a node may have four features as parents too. A node's
entry in its table, given its parents, becomes one more input to the weighted classifier.
"""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from siftstream.sms.engine.compiled import Cells, Flags, Floats, Ints, Rows, lean_kernel, subroutine
from siftstream.sms.engine.families import FIRST_SLOTS, SLOTS, Family, span

NODES = 24
MAX_PARENTS = 5
FEATURE_PARENTS = MAX_PARENTS - 1
ENTRIES = 2 ** (FEATURE_PARENTS + 1)
NO_PARENT = NODES
# A slot that no message has.
NO_FEATURE = 1
FIRST_SLOT = int(FIRST_SLOTS[Family.NETWORK])
_NODE_FAMILIES = (Family.SHAPES, Family.ROOTS, Family.LINKS, Family.META)
_MAX_MESSAGES = 20_000


class Network(NamedTuple):
    features: Cells  # by node: its slot
    parents: Cells  # by node: FEATURE_PARENTS other nodes, or NO_PARENT


def empty_network() -> Network:
    return Network(
        np.full(NODES, NO_FEATURE, np.int32), np.full((NODES, FEATURE_PARENTS), NO_PARENT, np.int32)
    )


@subroutine
def table_entry(state: int, node: int, parents: Cells) -> int:
    """The slot for a node's value (the low bit) and its parents' values, from a bit per node."""
    entry = state >> node & 1
    for place in range(FEATURE_PARENTS):
        entry |= (state >> (parents[node, place] & 63) & 1) << (place + 1)
    return int(FIRST_SLOT + node * ENTRIES + entry)


def learn_network(rows: Rows, spam: Flags, chosen: Ints, counts: Floats, totals: Floats) -> Network:
    """`counts` has each slot's weight in ham and in spam; `totals` has each class's."""
    network = empty_network()
    slots = np.concatenate([np.arange(span(f).start, span(f).stop) for f in _NODE_FAMILIES])
    slots = slots[counts[slots].any(axis=1)]
    best = slots[np.argsort(-_information(counts[slots], totals), kind="stable")[:NODES]]
    network.features[: len(best)] = best
    chosen = chosen[:: len(chosen) // _MAX_MESSAGES + 1]
    # The class is kept in the bit above that of NO_PARENT, which is always 0.
    states = _states(rows, network)[chosen] | spam[chosen].astype(np.int64) << NODES + 1
    for node, parents in enumerate(climb(*np.unique(states, return_counts=True))):
        network.parents[node, : len(parents)] = sorted(parents)
    return network


def node_slots(rows: Rows, network: Network) -> Cells:
    """By message and node: the slot of the table entry that applies."""
    slots = np.empty((len(rows.bounds) - 1, NODES), np.int32)
    _fill_entries(_states(rows, network), network.parents, slots)
    return slots


def conditional_ratios(counts: Floats) -> Floats:
    """By table entry: log P(value | parents, spam) - log P(value | parents, ham)."""
    tables = counts[FIRST_SLOT:].reshape(-1, 2, 2) + 0.5
    logs = np.log(tables / tables.sum(axis=1, keepdims=True)).reshape(-1, 2)
    return np.asarray(logs[:, 1] - logs[:, 0])


def _information(present: Floats, totals: Floats) -> Floats:
    """Mutual information of each feature with the class, less a constant."""
    joint = np.maximum(np.stack([present, totals - present]), 1e-9)
    return np.asarray((joint * np.log(joint / joint.sum(axis=2, keepdims=True))).sum(axis=(0, 2)))


def _states(rows: Rows, network: Network) -> Ints:
    bit_of_slot, states = np.zeros(SLOTS, np.int32), np.zeros(len(rows.bounds) - 1, np.int64)
    bit_of_slot[network.features] = 1 << np.arange(NODES)
    _fill_states(rows, bit_of_slot, states)
    return states


@lean_kernel
def _fill_states(rows: Rows, bit_of_slot: Cells, states: Ints) -> None:
    for row in range(len(states)):
        state = 0
        for slot in rows.slots[rows.bounds[row] : rows.bounds[row + 1]]:
            state |= bit_of_slot[np.uint32(slot)]
        states[row] = state


@lean_kernel
def _fill_entries(states: Ints, parents: Cells, slots: Cells) -> None:
    for row in range(len(states)):
        for node in range(NODES):
            slots[row, node] = table_entry(states[row], node, parents)


Parents = frozenset[int]


def climb(states: Ints, counts: Ints) -> list[Parents]:
    """Add, remove or reverse the arc that most improves BIC, until none does."""
    penalty, cells = math.log(counts.sum() + 1), np.empty(2 * ENTRIES)
    graph = [Parents()] * NODES

    @cache
    def bic(node: int, parents: Parents) -> float:
        bits = np.array([node, NODES + 1, *sorted(parents)])
        return _log_likelihood(states, counts, bits, cells) - penalty * (1 << len(parents))

    @cache
    def toggled(node: int, parents: Parents) -> list[float]:
        """The gain from adding or removing each other node as a parent."""
        return [
            bic(node, parents ^ {other}) - bic(node, parents)
            if other != node and len(parents ^ {other}) <= FEATURE_PARENTS
            else -math.inf
            for other in range(NODES)
        ]

    def moves() -> Iterator[tuple[float, list[tuple[int, int]]]]:
        for node, parents in enumerate(graph):
            for other, gain in enumerate(toggled(node, parents)):
                if gain > 0:
                    yield gain, [(node, other)]
                if other in parents:
                    yield gain + toggled(other, graph[other])[node], [(node, other), (other, node)]

    while True:
        for _, arcs in sorted((move for move in moves() if move[0] > 1e-6), reverse=True):
            changed = list(graph)
            for node, other in arcs:
                changed[node] ^= {other}
            if not _is_own_ancestor(arcs[-1][0], changed):
                graph = changed
                break
        else:
            return graph


def _is_own_ancestor(node: int, graph: list[Parents]) -> bool:
    ancestors, generation = set[int](), set(graph[node])
    while generation:
        ancestors |= generation
        generation = {parent for other in generation for parent in graph[other]} - ancestors
    return node in ancestors


@lean_kernel
def _log_likelihood(states: Ints, counts: Ints, bits: Ints, cells: Floats) -> float:
    """Of the first of these bits, given the others."""
    for cell in range(len(cells)):
        cells[cell] = 1e-12
    for row in range(len(states)):
        cell = 0
        for place in range(len(bits)):
            cell |= (states[row] >> bits[place] & 1) << place
        cells[cell] += counts[row]
    total = 0.0
    for cell in range(1 << len(bits)):
        total += cells[cell] * math.log(cells[cell] / (cells[cell] + cells[cell ^ 1]))
    return total

"""The compiled batch scorer: texts in, sums of weights and features out, in one call."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from siftstream.sms.engine.cleaning import clean
from siftstream.sms.engine.compiled import Cells, Floats, Ints, Rows, code_points, lean_kernel
from siftstream.sms.engine.families import SLOTS
from siftstream.sms.engine.features import Workspace, analyse, workspace
from siftstream.sms.engine.lexicon import Lookup
from siftstream.sms.engine.network import NODES, Network, table_entry

SCALE_BITS = 5
_USUAL_ROOM = 2048
_USUAL_SLOTS_A_CHARACTER = 7
_threads = threading.local()


class Tables(NamedTuple):
    alphabet: Cells
    lexicon: Lookup
    network: Network
    weights: NDArray[np.int16]  # by slot: its weight, and in the low bits its scale


def blank_weights() -> NDArray[np.int16]:
    return np.zeros(SLOTS, np.int16)


def damping(squares: Floats) -> Floats:
    """What a message's sum is divided by. Its full length would let padding dilute spam."""
    return np.cbrt(squares + 1)


class Scan(NamedTuple):
    sums: Ints  # by text: the sum of weights, the sum of squared scales, and the network's state
    rows: Rows
    work: Workspace  # as the last text left it, until this thread scans again


def scan(texts: Sequence[str], tables: Tables, keep_features: bool = False) -> Scan:
    if isinstance(texts, str):
        raise TypeError("expected a list of texts, not one text")
    codes, bounds = code_points(texts)
    work = _workspace(int(np.diff(bounds).max(initial=0)))
    sums = np.empty((len(texts), 3), np.int64)
    room = (_USUAL_SLOTS_A_CHARACTER * len(codes) + 64 * len(bounds)) * keep_features
    while True:
        rows = Rows(np.zeros_like(bounds), np.empty(room, np.int32))
        _scan(codes, bounds, tables, work, sums, rows)
        if not keep_features or rows.bounds[-1] <= room:
            return Scan(sums, Rows(rows.bounds, rows.slots[: rows.bounds[-1]]), work)
        room = int(rows.bounds[-1])


def _workspace(characters: int) -> Workspace:
    if characters > _USUAL_ROOM:
        return workspace(characters)
    if not hasattr(_threads, "work"):
        _threads.work = workspace(_USUAL_ROOM)
    work: Workspace = _threads.work
    return work


@lean_kernel
def _scan(
    codes: Cells, bounds: Ints, tables: Tables, work: Workspace, sums: Ints, rows: Rows
) -> None:
    weights, seen = tables.weights, work.seen
    for text in range(len(sums)):
        count = analyse(
            codes[bounds[text] : bounds[text + 1]], tables.alphabet, tables.lexicon, work
        )
        state = 0
        for node in range(NODES):
            slot = np.uint32(tables.network.features[node])
            state |= (seen[slot >> 6] >> (slot & 63) & 1) << node
        for node in range(NODES):
            work.slots[count + node] = table_entry(state, node, tables.network.parents)
        total = square = 0
        for place in range(count + NODES):
            slot = np.uint32(work.slots[place])
            total += weights[slot] >> SCALE_BITS
            square += (weights[slot] & (1 << SCALE_BITS) - 1) ** 2
            seen[slot >> 6] = 0
        sums[text, 0], sums[text, 1], sums[text, 2] = total, square, state
        rows.bounds[text + 1] = rows.bounds[text] + count
        if rows.bounds[text + 1] <= len(rows.slots):
            kept = rows.slots[rows.bounds[text] :]
            for place in range(count):
                kept[place] = work.slots[place]


def cleaned(texts: Sequence[str], tables: Tables) -> tuple[Cells, Ints]:
    """The cleaned texts in one array, each with a space at both ends, and their bounds."""
    codes, bounds = code_points(texts)
    cells, ends = np.empty(len(codes) + 2 * len(texts), np.int32), np.zeros_like(bounds)
    _clean_all(codes, bounds, tables.alphabet, tables.lexicon.buckets, cells, ends)
    return cells[: ends[-1]], ends


@lean_kernel
def _clean_all(
    codes: Cells, bounds: Ints, alphabet: Cells, buckets: Ints, cells: Cells, ends: Ints
) -> None:
    for text in range(len(bounds) - 1):
        source = codes[bounds[text] : bounds[text + 1]]
        ends[text + 1] = ends[text] + clean(source, alphabet, buckets, cells[ends[text] :])[0]

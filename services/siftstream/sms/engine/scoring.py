"""The compiled batch scorer: texts in, sums of weights and features out, in one call."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from siftstream.errors import UserError
from siftstream.sms.engine.compiled import Cells, Floats, Ints, Rows, code_points, lean_kernel
from siftstream.sms.engine.context import Context, Findings, read_context, weigh
from siftstream.sms.engine.families import SLOTS
from siftstream.sms.engine.features import Workspace, analyse, workspace
from siftstream.sms.engine.lexicon import Lookup
from siftstream.sms.engine.limits import MAX_TEXT_CHARACTERS
from siftstream.sms.engine.network import NODES, Network, table_entry
from siftstream.verdicts.indicators.finder import finder_tables

# The columns of a scan's `sums`, and those of its `shares`.
TOTAL, SQUARES, STATE, SIGN_BITS, ROUTE = range(5)
UNFAMILIAR, TRUST, PUSH = range(3)
SCALE_BITS = 5
_USUAL_ROOM = 2048
_USUAL_SLOTS_A_CHARACTER = 5
_threads = threading.local()


class Tables(NamedTuple):
    alphabet: Cells
    lexicon: Lookup
    network: Network
    weights: NDArray[np.int16]  # by slot: its weight, and in the low bits its scale
    context: Context


def blank_weights() -> NDArray[np.int16]:
    return np.zeros(SLOTS, np.int16)


def damping(squares: NDArray[np.floating]) -> Floats:
    """What a message's sum is divided by. Its full length would let padding dilute spam."""
    return np.cbrt(squares + 1, dtype=np.float64)


class Scan(NamedTuple):
    sums: Ints  # by text: the sum of weights, the sum of squared scales, and what was found
    shares: Floats
    rows: Rows
    work: Workspace  # as the last text left it, until this thread scans again

    @property
    def findings(self) -> Findings:
        return Findings(self.sums[:, SIGN_BITS], self.sums[:, ROUTE], self.shares[:, UNFAMILIAR])


def scan(
    texts: Sequence[str], tables: Tables, keep_features: bool = False, learn_words: bool = False
) -> Scan:
    """`learn_words` adds the texts' words to the vocabulary in `tables`."""
    codes, bounds = code_points(texts)
    work = _workspace(len(codes) if len(codes) <= _USUAL_ROOM else int(np.diff(bounds).max()))
    sums, shares = np.empty((len(texts), ROUTE + 1), np.int64), np.empty((len(texts), PUSH + 1))
    capacity = (_USUAL_SLOTS_A_CHARACTER * len(codes) + 64 * len(bounds)) * keep_features
    while True:
        rows = Rows(np.zeros(len(bounds), np.int64), np.empty(capacity, np.int32))
        # Numba finds the type of a plain tuple in a microsecond, that of a named one in hundreds.
        groups = map(tuple, (tables.lexicon, tables.network, work, rows, tables.context))
        arrays = (tables.alphabet, tables.weights, *groups, finder_tables())
        _scan(codes, bounds, arrays, learn_words, sums, shares)
        if not keep_features or rows.bounds[-1] <= capacity:
            return Scan(sums, shares, Rows(rows.bounds, rows.slots[: rows.bounds[-1]]), work)
        capacity = int(rows.bounds[-1])


def with_words(texts: Sequence[str], tables: Tables) -> Tables:
    """The tables with these texts' words added to their vocabulary."""
    vocabulary = tables.context.vocabulary.copy()
    tables = tables._replace(context=tables.context._replace(vocabulary=vocabulary))
    scan(texts, tables, learn_words=True)
    return tables


def _workspace(characters: int) -> Workspace:
    if characters > MAX_TEXT_CHARACTERS:
        raise UserError(f"a message may have {MAX_TEXT_CHARACTERS:,} characters")
    if characters > _USUAL_ROOM:
        return workspace(characters)
    if not hasattr(_threads, "work"):
        _threads.work = workspace(_USUAL_ROOM)
    work: Workspace = _threads.work
    return work


@lean_kernel
def _scan(codes: Cells, bounds: Ints, arrays: Any, learn: bool, sums: Ints, shares: Floats) -> None:
    alphabet, weights = arrays[0], arrays[1]
    lexicon, network = Lookup(*arrays[2]), Network(*arrays[3])
    work, rows = Workspace(*arrays[4]), Rows(*arrays[5])
    context, finder = Context(*arrays[6]), arrays[7]
    for text in range(len(sums)):
        characters = codes[bounds[text] : bounds[text + 1]]
        count = analyse(characters, alphabet, lexicon, work)
        signs, route, unfamiliar = read_context(characters, work, context, finder, learn)
        sums[text, SIGN_BITS], sums[text, ROUTE], shares[text, UNFAMILIAR] = (
            signs,
            route,
            unfamiliar,
        )
        shares[text, TRUST], shares[text, PUSH] = weigh(context, signs, route, unfamiliar)
        state, entries = 0, work.slots[count:]
        for node in range(NODES):
            state |= (work.seen[np.uint32(network.features[node])] == work.seen[0]) << node
        for node in range(NODES):
            entries[node] = table_entry(state, node, network.parents)
        total = square = 0
        for place in range(count + NODES):
            packed = weights[np.uint32(work.slots[place])]
            total += packed >> SCALE_BITS
            square += (packed & (1 << SCALE_BITS) - 1) ** 2
        sums[text, TOTAL], sums[text, SQUARES], sums[text, STATE] = total, square, state
        rows.bounds[text + 1] = rows.bounds[text] + count
        if rows.bounds[text + 1] <= len(rows.slots):
            kept = rows.slots[rows.bounds[text] :]
            for place in range(count):
                kept[place] = work.slots[place]

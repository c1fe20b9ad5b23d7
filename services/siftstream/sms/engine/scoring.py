"""The compiled batch scorer: texts in, sums of weights and features out, in one call."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from siftstream.errors import UserError
from siftstream.sms.engine.compiled import (
    Cells,
    Floats,
    Ints,
    Rows,
    code_points,
    lean_kernel,
    subroutine,
)
from siftstream.sms.engine.context import Context, Findings, read_context, weigh
from siftstream.sms.engine.families import SLOTS
from siftstream.sms.engine.features import Workspace, analyse, workspace
from siftstream.sms.engine.lexicon import Lookup
from siftstream.sms.engine.limits import MAX_TEXT_CHARACTERS
from siftstream.sms.engine.network import NODES, Network, table_entry
from siftstream.verdicts.indicators import Found
from siftstream.verdicts.indicators.characters import cells
from siftstream.verdicts.indicators.finder import find_among
from siftstream.verdicts.indicators.rows import MESSAGE

# The columns of a scan's `sums`, and those of its `shares`.
TOTAL, SQUARES, STATE, SIGN_BITS, ROUTE = range(5)
UNFAMILIAR, TRUST, PUSH = range(3)
SCALE_BITS = 5
# Flipping a weight's sign bit raises it by this much.
_WEIGHT_SIGN = 1 << 15 - SCALE_BITS
_USUAL_ROOM = 2048
_USUAL_SLOTS_A_CHARACTER = 5
_NO_ROWS = Rows(np.zeros(1, np.int64), np.empty(0, np.int32))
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
    texts: Sequence[str],
    tables: Tables,
    keep_features: bool = False,
    learn_words: bool = False,
    contacts: Found | None = None,
) -> Scan:
    """`learn_words` adds the texts' words to the vocabulary in `tables`.

    `contacts` are what `find` gives for these texts, if the caller has that already.
    """
    codes, bounds = code_points(texts)
    work = _workspace(len(codes) if len(codes) <= _USUAL_ROOM else int(np.diff(bounds).max()))
    table = (find_among(codes, bounds) if contacts is None else contacts).table
    sums, shares = np.empty((len(texts), ROUTE + 1), np.int64), np.empty((len(texts), PUSH + 1))
    capacity = (_USUAL_SLOTS_A_CHARACTER * len(codes) + 64 * len(bounds)) * keep_features
    while True:
        rows = (
            Rows(np.zeros(len(bounds), np.int64), np.empty(capacity, np.int32))
            if keep_features
            else _NO_ROWS
        )
        # Numba finds the type of a plain tuple in a microsecond, that of a named one in hundreds.
        groups = map(tuple, (tables.lexicon, tables.network, work, rows, tables.context))
        arrays = (tables.alphabet, tables.weights, *groups, cells())
        _scan(codes, bounds, table, arrays, learn_words, keep_features, sums, shares)
        if not keep_features:
            return Scan(sums, shares, rows, work)
        if rows.bounds[-1] <= capacity:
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
def _scan(
    codes: Cells,
    bounds: Ints,
    contacts: Ints,
    arrays: Any,
    learn: bool,
    keep: bool,
    sums: Ints,
    shares: Floats,
) -> None:
    alphabet, weights = arrays[0], arrays[1]
    lexicon, network = Lookup(*arrays[2]), Network(*arrays[3])
    work, rows = Workspace(*arrays[4]), Rows(*arrays[5])
    context, folds = Context(*arrays[6]), arrays[7]
    last = 0
    for text in range(len(sums)):
        characters, first = codes[bounds[text] : bounds[text + 1]], last
        while last < len(contacts) and contacts[last, MESSAGE] == text:
            last += 1
        found = work.found[: analyse(characters, alphabet, lexicon, work)]
        signs, route, unfamiliar = read_context(
            characters, contacts[first:last], folds, work, context, learn
        )
        sums[text, SIGN_BITS], sums[text, ROUTE] = signs, route
        shares[text, UNFAMILIAR] = unfamiliar
        shares[text, TRUST], shares[text, PUSH] = weigh(context, signs, route, unfamiliar)
        stamp = _look_up(found, weights, work.seen, work.weights)
        sums[text, STATE] = _enter_network(network, work.seen, work.entries)
        met = work.weights[: len(found) + NODES]
        for node in range(NODES):
            met[np.uint64(len(found) + node)] = weights[np.uint32(work.entries[node])] << 8
        sums[text, TOTAL], sums[text, SQUARES] = _add_up(met, stamp)
        if keep:
            rows.bounds[text + 1] = _keep_distinct(found, work.seen, rows.slots, rows.bounds[text])


@subroutine
def _new_stamp(seen: NDArray[np.uint8]) -> int:
    if seen[0] == 255:
        for place in range(len(seen)):
            seen[place] = 0
    seen[0] += 1
    return int(seen[0])


@subroutine
def _look_up(found: Cells, weights: NDArray[np.int16], seen: NDArray[np.uint8], into: Cells) -> int:
    """Write each slot's weight with its last stamp. A test for repeats here would be a branch."""
    stamp = _new_stamp(seen)
    for place in range(len(found)):
        slot = np.uint32(found[place])
        into[place] = weights[slot] << 8 | seen[slot]
        seen[slot] = stamp
    return stamp


@subroutine
def _enter_network(network: Network, seen: NDArray[np.uint8], entries: Cells) -> int:
    """Write each node's entry. Gives a bit for each node whose feature was just seen."""
    state = 0
    for node in range(NODES):
        state |= (seen[np.uint32(network.features[node])] == seen[0]) << node
    for node in range(NODES):
        entries[node] = table_entry(state, node, network.parents)
    return state


@subroutine
def _add_up(met: Cells, stamp: int) -> tuple[int, int]:
    """The weights and the squared scales, less repeats.

    With no negative term, and sums that fit 32 bits, it compiles to narrow vector instructions.
    """
    raised = squares = 0
    for place in range(len(met)):
        entry = int(np.int64(np.uint32(met[place])))
        entry = entry if np.int32(entry & 255) != np.int32(stamp) else 0
        scale = entry >> 8 & (1 << SCALE_BITS) - 1
        raised += (entry >> 8 + SCALE_BITS & 2 * _WEIGHT_SIGN - 1) ^ _WEIGHT_SIGN
        squares += scale * scale
    return int(np.int32(np.int32(raised) - _WEIGHT_SIGN * len(met))), int(np.int32(squares))


@subroutine
def _keep_distinct(found: Cells, seen: NDArray[np.uint8], slots: Cells, end: int) -> int:
    """Add them to `slots` from `end` on, while there is room. Gives the new end regardless."""
    stamp = _new_stamp(seen)
    for place in range(len(found)):
        slot = np.uint32(found[place])
        if end < len(slots):
            slots[np.uint64(end)] = slot
        end += seen[slot] != stamp
        seen[slot] = stamp
    return end

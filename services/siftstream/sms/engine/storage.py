"""The model file: numbers and dictionaries in MessagePack, compressed and sealed.

Kernels do not check their indexes, so everything that they index by is checked here.
"""

import math
from dataclasses import dataclass, replace
from typing import TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from siftstream.formats import Format, packing
from siftstream.formats.packing import array_bytes, array_of
from siftstream.kernels.keys import FLAG_BITS, key_table
from siftstream.sms.engine import alphabet, lexicon, network
from siftstream.sms.engine.compiled import Cells, Floats, Ints
from siftstream.sms.engine.context import Context, blank_vocabulary, no_context
from siftstream.sms.engine.families import FAMILIES, SLOTS
from siftstream.sms.engine.lexicon import Lexicon
from siftstream.sms.engine.network import Network
from siftstream.sms.engine.phrases import sieve_of
from siftstream.sms.engine.scoring import SCALE_BITS
from siftstream.sms.engine.signs import SIGNS, Route

FORMAT = Format("sms-model", 2)
MAX_FILE_BYTES = 8_000_000
MAX_TITLE_CHARACTERS = 60
_MAX_UNPACKED_BYTES = 2**25
_MAX_LISTED = 2**16
_WEIGHT_STEPS = 2 ** (15 - SCALE_BITS) - 1
_SCALE_STEPS = 2**SCALE_BITS - 1

Number = TypeVar("Number", bound=np.integer)


@dataclass(frozen=True)
class Parts:
    alphabet: Cells
    lexicon: Lexicon
    network: Network
    weights: NDArray[np.int16]  # by slot: its weight, and in the low bits its scale
    weight_unit: float
    square_unit: float
    bias: float
    threshold: float
    emphasis: list[float]  # by family: what the genetic algorithm chose
    context: Context
    title: str = ""


class _StoredContext(msgspec.Struct):
    phrases: bytes
    owners: bytes
    vocabulary: bytes
    trust: bytes
    pushes: bytes


class _Stored(msgspec.Struct):
    """Arrays are little-endian; lists of words are joined by line feeds."""

    alphabet: bytes
    forms: str
    roots: str
    concept_names: str
    meaning_lengths: bytes
    meanings: bytes
    concepts: bytes
    clues: bytes
    nodes: bytes
    parents: bytes
    weights: bytes
    weight_unit: float
    square_unit: float
    bias: float
    threshold: float
    emphasis: list[float]
    # Format 1 has neither of these.
    context: _StoredContext | None = None
    title: str = ""


def quantise(
    weights: NDArray[np.floating], squares: NDArray[np.floating]
) -> tuple[NDArray[np.int16], float, float]:
    """Small integers keep the table in the processor's cache, and their sums exact."""
    weight_unit = float(np.abs(weights).max()) / _WEIGHT_STEPS or 1.0
    square_unit = float(squares.max()) / _SCALE_STEPS**2 or 1.0
    table = (weights / weight_unit).round() * 2**SCALE_BITS + np.sqrt(squares / square_unit).round()
    return table.astype(np.int16), weight_unit, square_unit


def with_weights(parts: Parts, weights: NDArray[np.floating]) -> Parts:
    """Other weights on the same scales."""
    table, unit, _ = quantise(weights, np.zeros(1))
    return replace(parts, weights=table | parts.weights & _SCALE_STEPS, weight_unit=unit)


def pack(parts: Parts) -> bytes:
    words, context = parts.lexicon, parts.context
    stored = _Stored(
        alphabet=array_bytes(alphabet.difference(parts.alphabet)),
        forms="\n".join(words.forms),
        roots="\n".join(words.roots),
        concept_names="\n".join(words.concept_names),
        meaning_lengths=array_bytes(words.meaning_lengths),
        meanings=array_bytes(words.meanings),
        concepts=array_bytes(words.concepts),
        clues=array_bytes(words.clues),
        nodes=array_bytes(parts.network.features),
        parents=array_bytes(parts.network.parents),
        weights=array_bytes(parts.weights),
        weight_unit=parts.weight_unit,
        square_unit=parts.square_unit,
        bias=parts.bias,
        threshold=parts.threshold,
        emphasis=parts.emphasis,
        context=_StoredContext(
            phrases=array_bytes(context.phrases[context.phrases != 0]),
            owners=array_bytes(context.owners[context.owners != 0]),
            vocabulary=array_bytes(context.vocabulary),
            trust=array_bytes(context.trust),
            pushes=array_bytes(context.pushes),
        ),
        title=parts.title,
    )
    return packing.pack(FORMAT, stored, zstd_level=12)


def unpack(content: bytes) -> Parts:
    with packing.unpacked(FORMAT, content, _Stored, _MAX_UNPACKED_BYTES) as stored:
        return _parts(stored)


def _parts(stored: _Stored) -> Parts:
    numbers = [stored.weight_unit, stored.square_unit, stored.bias, *stored.emphasis]
    _require(all(math.isfinite(n) and abs(n) < 1e9 for n in numbers), "a number is out of range")
    _require(stored.square_unit > 0 and 0 <= stored.threshold <= 1, "a number is out of range")
    _require(len(stored.emphasis) == FAMILIES, "the families of features do not match")
    _require(is_title(stored.title), "its name is too long or not printable")
    parents_shape = (network.NODES, network.FEATURE_PARENTS)
    return Parts(
        alphabet=alphabet.difference(_array(stored.alphabet, np.int32, (alphabet.SIZE,))),
        lexicon=_lexicon(stored),
        network=Network(
            _array(stored.nodes, np.int32, (network.NODES,), SLOTS),
            _array(stored.parents, np.int32, parents_shape, network.NO_PARENT + 1),
        ),
        weights=_array(stored.weights, np.int16, (SLOTS,)),
        weight_unit=stored.weight_unit,
        square_unit=stored.square_unit,
        bias=stored.bias,
        threshold=stored.threshold,
        emphasis=stored.emphasis,
        context=_context(stored.context) if stored.context else no_context(),
        title=stored.title,
    )


def is_title(text: str) -> bool:
    return len(text) <= MAX_TITLE_CHARACTERS and text.isprintable()


def _context(stored: _StoredContext) -> Context:
    phrases = _key_table(stored.phrases)
    return Context(
        phrases=phrases,
        sieve=sieve_of(phrases),
        owners=_key_table(stored.owners),
        vocabulary=_array(stored.vocabulary, np.uint8, blank_vocabulary().shape),
        trust=_numbers(stored.trust, (len(Route), 2)),
        pushes=_numbers(stored.pushes, (len(Route), SIGNS)),
    )


def _key_table(content: bytes) -> Ints:
    entries = array_of(content, np.int64)
    _require(len(entries) <= _MAX_LISTED, "a list is too long")
    return key_table(entries, entries & (1 << FLAG_BITS) - 1)


def _numbers(content: bytes, shape: tuple[int, int]) -> Floats:
    numbers = array_of(content, np.float64).reshape(shape)
    _require((np.abs(numbers) < 1e9).all(), "a number is out of range")
    return numbers


def _lexicon(stored: _Stored) -> Lexicon:
    forms = _words(stored.forms, lexicon.MAX_FORMS)
    roots = _words(stored.roots, lexicon.MAX_ROOTS)
    names = _words(stored.concept_names, lexicon.MAX_CONCEPTS)
    lengths = _array(stored.meaning_lengths, np.uint8, (len(forms),), lexicon.MAX_MEANING_WORDS + 1)
    _require(lengths.min() > 0, "a form has no meaning")
    senses = (len(roots), lexicon.SENSES)
    return Lexicon(
        forms=forms,
        roots=roots,
        concept_names=names,
        meaning_lengths=lengths,
        meanings=_array(stored.meanings, np.uint16, (int(lengths.sum()),), len(roots)),
        concepts=_array(stored.concepts, np.uint16, senses, len(names)),
        clues=_array(stored.clues, np.uint16, (*senses, lexicon.CLUES), len(roots)),
    )


def _words(joined: str, most: int) -> list[str]:
    _require(joined.count("\n") < most, "a dictionary is too long")
    return joined.split("\n")


def _array(
    content: bytes, kind: type[Number], shape: tuple[int, ...], below: int | None = None
) -> NDArray[Number]:
    array = array_of(content, kind).reshape(shape)
    if below is not None and array.size:
        _require(array.min() >= 0 and array.max() < below, "an index is out of range")
    return array


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)

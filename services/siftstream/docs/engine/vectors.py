"""Sixteen floats as one value in a kernel.

The sampler's loops are too short for LLVM to vectorise well by itself. These few operations are
portable LLVM vector code, which becomes AVX-512, AVX2, SSE or NEON as the processor allows.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INT = ir.IntType(32)
_INTS = ir.VectorType(_INT, WIDTH)
_ZEROS = ir.Constant(_FLOATS, [0.0] * WIDTH)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="siftstream.docs.vector")


_VECTOR = _VectorType()
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _operation(returns: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make an intrinsic of a function that builds its code. Arrays reach it as pointers."""

    def define(build: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            values = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(
                    signature.args[0], cgutils.unpack_tuple(builder, packed[0]), strict=True
                )
            ]
            return build(builder, *values) or context.get_dummy_value()

        def resolve(_: Any, *kinds: Any) -> Any:
            return returns(types.StarArgTuple.from_types(kinds)), generate

        resolve.__name__ = build.__name__
        return intrinsic(resolve)

    return define


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(_INTS, order))


def _spread(builder: Any, value: Any) -> Any:
    return _shuffle(builder, builder.insert_element(_ZEROS, value, _INT(0)), _ZEROS, [0] * WIDTH)


@_operation(_VECTOR)
def spread(builder: Any, value: Any) -> Any:
    return _spread(builder, value)


def _address(builder: Any, floats: Any, place: Any) -> Any:
    return builder.bitcast(builder.gep(floats, [place]), _FLOATS.as_pointer())


def _shifted(builder: Any, vector: Any, step: int) -> Any:
    order = [lane - step if lane >= step else WIDTH for lane in range(WIDTH)]
    return _shuffle(builder, vector, _ZEROS, order)


@_operation(_VECTOR)
def spread_last(builder: Any, vector: Any) -> Any:
    return _shuffle(builder, vector, _ZEROS, [WIDTH - 1] * WIDTH)


@_operation(_VECTOR)
def load(builder: Any, floats: Any, place: Any) -> Any:
    return builder.load(_address(builder, floats, place), align=4, typ=_FLOATS)


@_operation(types.void)
def store(builder: Any, floats: Any, place: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, floats, place), align=4)


@_operation(_VECTOR)
def shifted(builder: Any, vector: Any) -> Any:
    """Move each value up one lane, and put 0 in the first."""
    return _shifted(builder, vector, 1)


@_operation(_VECTOR)
def running_sums(builder: Any, vector: Any) -> Any:
    for step in (1, 2, 4, 8):
        vector = builder.fadd(vector, _shifted(builder, vector, step))
    return vector


@_operation(_VECTOR)
def with_lane(builder: Any, vector: Any, lane: Any, value: Any) -> Any:
    """Replace one lane's value, if there is such a lane."""
    lanes = ir.Constant(_INTS, list(range(WIDTH)))
    wanted = _shuffle(
        builder,
        builder.insert_element(lanes, builder.trunc(lane, _INT), _INT(0)),
        lanes,
        [0] * WIDTH,
    )
    return builder.select(builder.icmp_signed("==", lanes, wanted), _spread(builder, value), vector)


@_operation(types.uint64)
def count_up_to(builder: Any, vector: Any, limits: Any) -> Any:
    reached = builder.bitcast(builder.fcmp_ordered("<=", vector, limits), ir.IntType(WIDTH))
    return builder.ctpop(builder.zext(reached, ir.IntType(64)))


def _define_operator(symbol: Callable[[Any, Any], Any], instruction: str) -> None:
    operation = _operation(_VECTOR)(lambda builder, *both: getattr(builder, instruction)(*both))

    @overload(symbol)
    def choose(first, second):  # type: ignore[no-untyped-def]
        return (
            (lambda first, second: operation(first, second)) if first == second == _VECTOR else None
        )


_define_operator(operator.add, "fadd")
_define_operator(operator.mul, "fmul")

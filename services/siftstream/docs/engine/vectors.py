"""Sixteen floats as one value in a kernel.

The sampler's loops are too short for LLVM to vectorise well by itself. These few operations are
portable LLVM vector code, which becomes AVX-512, AVX2, SSE or NEON as the processor allows.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WIDTH = 16
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INT = ir.IntType(32)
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
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, WIDTH), order))


def _spread(builder: Any, value: Any) -> Any:
    return _shuffle(builder, builder.insert_element(_ZEROS, value, _INT(0)), _ZEROS, [0] * WIDTH)


@_operation(_VECTOR)
def spread(builder: Any, value: Any) -> Any:
    return _spread(builder, value)


@_operation(_VECTOR)
def load(builder: Any, floats: Any, place: Any) -> Any:
    pointer = builder.bitcast(builder.gep(floats, [place]), _FLOATS.as_pointer())
    return builder.load(pointer, align=4, typ=_FLOATS)


@_operation(types.void)
def prefetch(builder: Any, floats: Any, place: Any) -> None:
    pointer = builder.bitcast(builder.gep(floats, [place]), cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [pointer.type, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [pointer, _INT(0), _INT(3), _INT(1)])


@_operation(_VECTOR)
def add(builder: Any, first: Any, second: Any) -> Any:
    return builder.fadd(first, second)


@_operation(_VECTOR)
def multiply(builder: Any, first: Any, second: Any) -> Any:
    return builder.fmul(first, second)


@_operation(_VECTOR)
def running_sums(builder: Any, vector: Any) -> Any:
    for step in (1, 2, 4, 8):
        order = [lane - step if lane >= step else WIDTH for lane in range(WIDTH)]
        vector = builder.fadd(vector, _shuffle(builder, vector, _ZEROS, order))
    return vector


@_operation(types.float32)
def total(builder: Any, vector: Any) -> Any:
    for step in (8, 4, 2, 1):
        order = [lane ^ step for lane in range(WIDTH)]
        vector = builder.fadd(vector, _shuffle(builder, vector, _ZEROS, order))
    return builder.extract_element(vector, _INT(0))


@_operation(types.float32)
def lane_of(builder: Any, vector: Any, lane: Any) -> Any:
    return builder.extract_element(vector, lane)


@_operation(_VECTOR)
def without(builder: Any, vector: Any, lane: Any, amount: Any) -> Any:
    """Subtract an amount from one lane."""
    lanes = ir.Constant(_FLOATS, [float(each) for each in range(WIDTH)])
    chosen = builder.fcmp_ordered(
        "==", lanes, _spread(builder, builder.sitofp(lane, ir.FloatType()))
    )
    return builder.select(chosen, builder.fsub(vector, _spread(builder, amount)), vector)


@_operation(types.int64)
def count_up_to(builder: Any, vector: Any, limit: Any) -> Any:
    reached = builder.fcmp_ordered("<=", vector, _spread(builder, limit))
    return builder.zext(builder.ctpop(builder.bitcast(reached, ir.IntType(WIDTH))), ir.IntType(64))

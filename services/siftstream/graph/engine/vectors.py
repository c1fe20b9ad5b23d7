"""The layout's inner operations, each on a whole row of coordinates at once.

Numba unrolls a loop this short into scalar code, which makes the layout several times slower.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from siftstream.graph.engine.network import Points

# One cache line a node. A flat layout is one whose other coordinates start, and so stay, at zero.
DIMENSIONS = 16
_ROW = ir.VectorType(ir.FloatType(), DIMENSIONS)
_FAST = ("fast",)


def _squared_distance(_: Any, points: Any, here: Any, there: Any) -> Any:
    """The squared distance between two rows of `points`."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        offset = _offset(builder, _rows(context, builder, points, values[0]), *values[1:])
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _ROW])
        name = f"llvm.vector.reduce.fadd.v{DIMENSIONS}f32"
        total = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(
            total, [ir.FloatType()(0), builder.fmul(offset, offset)], fastmath=_FAST
        )

    return types.float32(points, types.intp, types.intp), build


def _add_offset(_: Any, force: Any, scale: Any, points: Any, here: Any, there: Any) -> Any:
    """`force += scale * (points[there] - points[here])`"""

    def build(context: Any, builder: Any, _: Any, values: Any) -> None:
        offset = _offset(builder, _rows(context, builder, points, values[2]), *values[3:])
        first = builder.insert_element(_ROW(None), values[1], ir.IntType(32)(0))
        everywhere = ir.VectorType(ir.IntType(32), DIMENSIONS)(None)
        scaled = builder.fmul(builder.shuffle_vector(first, first, everywhere), offset, flags=_FAST)
        total = _rows(context, builder, force, values[0])
        builder.store(builder.fadd(builder.load(total, align=4), scaled, flags=_FAST), total, 4)

    return types.void(force, types.float32, points, types.intp, types.intp), build


def aligned(points: Points) -> Points:
    """A copy whose rows each lie in one cache line."""
    spare = np.empty(points.size + DIMENSIONS, np.float32)
    skipped = -spare.ctypes.data // spare.itemsize % DIMENSIONS
    copy = spare[skipped : skipped + points.size].reshape(-1, DIMENSIONS)
    copy[:] = points
    return copy


def _rows(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    assert kind.dtype == types.float32 and kind.layout == "C"
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(data, _ROW.as_pointer())


def _offset(builder: Any, rows: Any, here: Any, there: Any) -> Any:
    start, end = (builder.load(builder.gep(rows, [row]), align=4) for row in (here, there))
    return builder.fsub(end, start)


squared_distance = intrinsic(_squared_distance)
add_offset = intrinsic(_add_offset)

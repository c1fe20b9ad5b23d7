"""Processor instructions that Numba does not offer."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

# How many rows before its turn a row's memory is asked for.
AHEAD = 8


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        byte_pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [byte_pointer, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [byte_pointer], shape)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), byte_pointer)
        builder.call(function, [address, number(0), number(3), number(1)])

    return types.void(array, types.int64), generate


# Asks the processor for an array's item, by flat index, ahead of its use. It never faults.
prefetch: Callable[[NDArray[Any], int], None] = intrinsic(_prefetch)

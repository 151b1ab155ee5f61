"""Processor instructions that numba lacks, written with its documented interface for extensions.

An intrinsic takes the types of its arguments, and returns a signature and a function that emits the code.
"""

from collections.abc import Callable, Sequence
from typing import SupportsInt, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

Intrinsic = tuple[object, Callable[..., ir.Value | None]]

AHEAD = 12  # how many steps early to prefetch


def _popcount(typing: object, word: numba.types.Integer) -> Intrinsic:
    def emit(
        context: object, builder: ir.IRBuilder, signature: object, values: Sequence[ir.Value]
    ) -> ir.Value:
        return builder.ctpop(values[0])

    return numba.int64(numba.uint64), emit


def _prefetch(typing: object, array: numba.types.Array, index: numba.types.Integer) -> Intrinsic:
    def emit(context: object, builder: ir.IRBuilder, signature: object, values: Sequence[ir.Value]) -> None:
        start = cgutils.create_struct_proxy(array)(context, builder, value=values[0]).data
        address = builder.bitcast(builder.gep(start, [values[1]]), ir.IntType(8).as_pointer())
        int32 = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, int32, int32, int32])
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(hint, [address, int32(0), int32(3), int32(1)])  # to read, in every cache, as data

    return numba.void(array, numba.int64), emit


# A signed 64-bit integer. numba compiles a kernel again for each other kind that it is handed.
int64 = cast("Callable[[SupportsInt | np.ndarray], int]", np.int64)
# The number of 1 bits in a uint64.
popcount = cast("Callable[[SupportsInt | np.ndarray], int]", intrinsic(_popcount))
# Start loading `array.flat[index]` into the cache. An index out of bounds is harmless.
prefetch = cast("Callable[[np.ndarray, SupportsInt | np.ndarray], None]", intrinsic(_prefetch))

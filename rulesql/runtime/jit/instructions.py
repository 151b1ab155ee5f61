"""Processor instructions that numba lacks."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic


def _popcount(typing: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda context, builder, signature, values: builder.ctpop(values[0])


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = context.make_array(array)(context, builder, values[0]).data
        offset = context.cast(builder, values[1], index, numba.int64)
        address, number = builder.bitcast(builder.gep(start, [offset]), cgutils.voidptr_t), cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, number(0), number(3), number(1)])  # to read, in every cache, as data
        return context.get_dummy_value()

    return numba.void(array, index), generate


# A signed 64-bit integer. numba compiles a kernel again for each other kind that it is handed.
int64 = cast("Callable[[Any], int]", np.int64)
# The number of 1 bits in a uint64.
popcount = cast("Callable[[Any], int]", intrinsic(_popcount))
# Start loading `array.flat[index]` into the cache. An index out of bounds is harmless.
prefetch = cast("Callable[[Any, Any], None]", intrinsic(_prefetch))
AHEAD = 12  # how many steps early to prefetch

"""The kinds of compiled function.

Each is compiled on first use, runs without the GIL and with IEEE division, and is cached on disk.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

import numba

from rulesql.runtime.jit.cache import keep_on_disk
from rulesql.runtime.jit.first_run import watch
from rulesql.runtime.private import jit_options

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """A compiled function that Python may call."""
    return _compiled(function, jit_options(counts_references=True, called_from_python=True))


def lean_kernel(function: Function) -> Function:
    """A `kernel` that creates no array, and so can skip numba's atomic counting of references."""
    return _compiled(function, jit_options(counts_references=False, called_from_python=True))


def step(function: Function) -> Function:
    """A `lean_kernel` that only kernels call. It is inlined, and needs no wrapper for Python."""
    options = jit_options(counts_references=False, called_from_python=False)
    return _compiled(function, {**options, "forceinline": True})


def subroutine(function: Function) -> Function:
    """A `kernel` that only kernels call, which compiles sooner without a wrapper for Python."""
    return _compiled(function, jit_options(counts_references=True, called_from_python=False))


def lean_subroutine(function: Function) -> Function:
    """A `lean_kernel` that only kernels call, which compiles sooner without a wrapper for Python."""
    return _compiled(function, jit_options(counts_references=False, called_from_python=False))


def vector_step(function: Function) -> Function:
    """A `step` that may add in any order, and so with vector instructions.

    The last digits of its sums depend on the processor.
    """
    options = jit_options(counts_references=False, called_from_python=False)
    return _compiled(function, {**options, "forceinline": True, "fastmath": {"reassoc", "contract"}})


def inlined(function: Function) -> Function:
    """A long `subroutine` with one caller. It is written into that caller, and so is optimised just once."""
    options = jit_options(counts_references=True, called_from_python=True)
    return _compiled(function, {**options, "inline": "always"})


def _compiled(function: Function, options: Mapping[str, Any]) -> Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    if dispatcher is not function:  # as it is under NUMBA_DISABLE_JIT
        keep_on_disk(dispatcher)
        watch(dispatcher)
    return cast(Function, dispatcher)

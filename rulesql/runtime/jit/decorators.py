"""The kinds of compiled function."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

from rulesql.runtime.jit.cache import QuickCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function, **options: Any) -> Function:
    """Compile `function` on first use: without the GIL, with IEEE division, and cached on disk."""
    compiled: Any = numba.njit(**_OPTIONS, **options)(function)
    with suppress(RuntimeError):  # numba found no writable folder for its cache
        compiled._cache = QuickCache(function)  # as `cache=True` does with numba's own class
    return cast(Function, compiled)


def lean_kernel(function: Function) -> Function:
    """A `kernel` that creates no array, and so can skip numba's atomic counting of references."""
    return kernel(function, _nrt=False)


def step(function: Function) -> Function:
    """A `lean_kernel` that only kernels call. It is inlined, and needs no wrapper for Python."""
    return kernel(function, _nrt=False, forceinline=True, no_cpython_wrapper=True)


def subroutine(function: Function) -> Function:
    """A `kernel` that only kernels call, which compiles sooner without a wrapper for Python."""
    return kernel(function, no_cpython_wrapper=True)


def inlined(function: Function) -> Function:
    """A long `subroutine` with one caller. It is written into that caller, and so is optimised just once."""
    return kernel(function, inline="always")

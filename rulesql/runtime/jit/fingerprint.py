"""A digest of everything that numba writes into a kernel.

It is taken from the objects in memory and not from files, so it describes what is really compiled, and
an edit that the kernel does not reach leaves it as it was.
"""

import hashlib
import inspect
import sys
from collections.abc import Iterable, Iterator
from enum import Enum
from types import CodeType, FunctionType, ModuleType

import numpy as np

# Their functions are known by name. A new version of numba has a cache of its own.
_LIBRARIES = {"llvmlite", "numba", "numpy", *sys.stdlib_module_names}
_CONSTANTS = (bool, int, float, complex, str, bytes, np.generic, np.dtype, Enum)


def fingerprint(function: object) -> str:
    """A digest of a function's code, and of each function, constant and named tuple that it reaches."""
    return digest(_describe(function, (), set()))


def digest(parts: Iterable[object]) -> str:
    """Sixteen hexadecimal digits that follow the bytes, or else the `repr`, of each part."""
    running = hashlib.sha256()
    for part in parts:
        running.update(part if isinstance(part, bytes) else repr(part).encode())
        running.update(b"\0")
    return running.hexdigest()[:16]


def _describe(value: object, names: tuple[str, ...], seen: set[object]) -> Iterator[object]:
    """What identifies a value, for code that uses these `names` of globals and attributes."""
    if isinstance(value, _CONSTANTS):
        yield value
    elif isinstance(value, np.ndarray):
        yield from (value.dtype, value.shape, value.tobytes())
    elif isinstance(value, tuple):
        yield len(value), getattr(value, "_fields", ())
        for element in value:
            yield from _describe(element, names, seen)
    elif isinstance(value, frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, CodeType):
        yield from (value.co_code, value.co_names, value.co_varnames, value.co_argcount)
        yield from _describe(value.co_consts, names, seen)
    elif _is_from_a_library(value):
        yield getattr(value, "__name__", None) or getattr(value, "name", type(value).__name__)
    elif (value, names) in seen:
        yield getattr(value, "__name__", None)
    else:
        seen.add((value, names))
        yield from _describe_definition(value, names, seen)


def _describe_definition(value: object, names: tuple[str, ...], seen: set[object]) -> Iterator[object]:
    """The same for a module, a class, or a function that may be compiled."""
    function = inspect.unwrap(value) if callable(value) else None
    if not isinstance(function, FunctionType):
        yield getattr(value, "_fields", ()), getattr(value, "_field_defaults", {})
        for name in names:
            yield from _describe(vars(value).get(name), names, seen)
        return
    if function in seen:
        yield function.__name__
        return
    seen.add(function)
    options = sorted(getattr(value, "targetoptions", {}).items())
    # The order of a set, such as that of `fastmath`, changes from one process to the next.
    yield [(name, sorted(setting) if isinstance(setting, set) else setting) for name, setting in options]
    own_names = tuple(_names_in(function.__code__))
    cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
    named = tuple(function.__globals__[name] for name in own_names if name in function.__globals__)
    yield from _describe((function.__code__, function.__defaults__, cells, named), own_names, seen)


def _is_from_a_library(value: object) -> bool:
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0] in _LIBRARIES
    return (
        not callable(value) or str(getattr(value, "__module__", "builtins")).partition(".")[0] in _LIBRARIES
    )


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)

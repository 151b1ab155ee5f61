"""The only module that uses a private name of DuckDB or numba. Each use has a public way to fall back on.

It imports numba only inside its functions, since a small job never loads it.
"""

from typing import TYPE_CHECKING

import duckdb

if TYPE_CHECKING:
    from numba.core.dispatcher import Dispatcher


def owner_of(relation: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyConnection | None:
    """The connection that a relation belongs to, which DuckDB has no public way to ask for.

    Without it the caller copies the rows to a connection of its own choosing.
    """
    owner = getattr(relation, "_con", None)
    return owner if isinstance(owner, duckdb.DuckDBPyConnection) else None


def jit_options(counts_references: bool, called_from_python: bool) -> dict[str, bool]:
    """Those of numba's undocumented options that it still knows. A kernel is right without them.

    Args:
        counts_references: False for a kernel that creates no array, which spares it numba's atomic
            counting of references at each call and slice.
        called_from_python: False for one that only kernels call, which then compiles sooner.
    """
    try:
        from numba.core.cpu import CPUTargetOptions
    except ImportError:
        return {}
    options = {"no_cfunc_wrapper": True}
    if not counts_references:
        options["_nrt"] = False
    if not called_from_python:
        options["no_cpython_wrapper"] = True
    return {name: value for name, value in options.items() if hasattr(CPUTargetOptions, name)}


def load_without_compiler(dispatcher: "Dispatcher") -> None:
    """Let a cached kernel load without numba setting up its whole compiler, which takes half a second.

    Loading needs the memory allocator alone, unless the code hashes a string, which no kernel does.
    """
    try:
        from numba.core.runtime import rtsys

        cache = dispatcher._cache  # type: ignore[attr-defined]
        usual_load = cache.load_overload
    except (ImportError, AttributeError):
        return

    def load(*arguments: object, **named: object) -> object:
        try:
            signature, context = arguments
            rtsys.initialize(context)
            return cache._load_overload(signature, context)
        except Exception:  # whatever has changed in numba, its own way still works
            return usual_load(*arguments, **named)

    cache.load_overload = load

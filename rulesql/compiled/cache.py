"""Load compiled code from disk quickly, and say so when there is none."""

import gc
import sys
from typing import Any

from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from rulesql.progress import is_watched


class QuickCache(FunctionCache):
    """numba's cache, which would set up the whole compiler (half a second) before it loads anything.

    Loading needs the memory allocator alone, unless the code hashes a string, which no kernel does.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


class _CacheMisses(event.Listener):
    """Says once why nothing seems to happen, and spares the compiler the garbage collector's passes."""

    def __init__(self) -> None:
        self._said = False
        self._was_collecting: list[bool] = []  # a kernel compiles those that it calls

    def on_start(self, started: Any) -> None:
        self._was_collecting.append(gc.isenabled())
        if started.data["dispatcher"].py_func.__module__.startswith("rulesql."):
            gc.disable()
            if not self._said and is_watched():
                print("rulesql is compiling for this machine; later runs start at once.", file=sys.stderr)
            self._said = True

    def on_end(self, ended: Any) -> None:
        if self._was_collecting and self._was_collecting.pop():
            gc.enable()


event.register("numba:compile", _CacheMisses())

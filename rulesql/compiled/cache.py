"""Load compiled code from disk quickly, and say so when there is none."""

import gc
import sys
import time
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
        self.seconds = 0.0
        self.since: float | None = None
        self._depth = 0  # a kernel compiles those that it calls, and one thread compiles at a time
        self._was_collecting = False

    def on_start(self, started: Any) -> None:
        if not _is_ours(started):
            return
        if not self._depth:
            if not self.seconds and is_watched():
                print("rulesql is compiling for this machine; later runs start at once.", file=sys.stderr)
            self.since, self._was_collecting = time.monotonic(), gc.isenabled()
            gc.disable()
        self._depth += 1

    def on_end(self, ended: Any) -> None:
        self._depth -= _is_ours(ended)
        if self.since is not None and not self._depth:
            self.seconds, self.since = self.seconds + time.monotonic() - self.since, None
            if self._was_collecting:
                gc.enable()


def _is_ours(compilation: Any) -> bool:
    return compilation.data["dispatcher"].py_func.__globals__.get("__name__", "").startswith("rulesql.")


def working_clock() -> float:
    """A clock in seconds, which stands still while kernels compile."""
    return (_misses.since or time.monotonic()) - _misses.seconds


_misses = _CacheMisses()
event.register("numba:compile", _misses)

"""What happens around a compilation, which numba announces only when its cache misses."""

import atexit
import gc
import sys
import time
from contextlib import ExitStack
from typing import Any

from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from rulesql.runtime.interrupts import ctrl_c_deferred
from rulesql.runtime.progress import is_watched


class _Compilations(event.Listener):
    """One thread compiles at a time, and a kernel's compilation holds those of the kernels that it calls."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.since: float | None = None
        self._outermost: Any = None
        self._afterwards = ExitStack()

    def on_start(self, started: Any) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if self._outermost is not None or not module.startswith("rulesql."):
            return
        # LLVM calls back into Python, where a KeyboardInterrupt would be printed and then lost.
        self._afterwards.enter_context(ctrl_c_deferred())
        if not self.seconds:
            atexit.register(global_compiler_lock.acquire)  # leaving while a thread is inside LLVM crashes
            if is_watched():
                print("rulesql is compiling for this machine; later runs start at once.", file=sys.stderr)
        if gc.isenabled():  # its passes would take a tenth of the time
            gc.disable()
            self._afterwards.callback(gc.enable)
        self._outermost, self.since = started.data, time.monotonic()

    def on_end(self, ended: Any) -> None:
        if ended.data is self._outermost and self.since is not None:
            self.seconds, self.since = self.seconds + time.monotonic() - self.since, None
            self._outermost = None
            self._afterwards.close()


def working_clock() -> float:
    """A clock in seconds, which stands still while kernels compile."""
    return (_compilations.since or time.monotonic()) - _compilations.seconds


_compilations = _Compilations()
event.register("numba:compile", _compilations)

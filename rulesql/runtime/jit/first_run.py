"""What happens around a compilation, which numba announces only when its cache misses."""

import atexit
import gc
import sys
import time
import weakref
from contextlib import ExitStack

from numba.core import event

from rulesql.runtime.interrupts import ctrl_c_deferred
from rulesql.runtime.jit.cache import compiler_lock
from rulesql.runtime.progress import is_watched


class _Compilations(event.Listener):
    """One thread compiles at a time, and a kernel's compilation holds those of the kernels that it calls."""

    def __init__(self) -> None:
        self.kernels: weakref.WeakSet[object] = weakref.WeakSet()
        self.seconds = 0.0  # spent on finished compilations
        self.since: float | None = None  # when the one under way began
        self._outermost: object = None
        self._afterwards = ExitStack()

    def on_start(self, started: event.Event) -> None:
        if self._outermost is not None or started.data["dispatcher"] not in self.kernels:
            return
        # LLVM calls back into Python, where a KeyboardInterrupt would be printed and then lost.
        self._afterwards.enter_context(ctrl_c_deferred())
        if not self.seconds:
            atexit.register(compiler_lock.acquire)  # leaving while a thread is inside LLVM crashes
            if is_watched():
                print("rulesql is compiling for this machine; later runs start at once.", file=sys.stderr)
        if gc.isenabled():  # its passes would take a tenth of the time
            gc.disable()
            self._afterwards.callback(gc.enable)
        self._outermost = started.data
        self.since = time.monotonic()

    def on_end(self, ended: event.Event) -> None:
        if ended.data is self._outermost and self.since is not None:
            self.seconds += time.monotonic() - self.since
            self.since = None
            self._outermost = None
            self._afterwards.close()


def watch(kernel: object) -> None:
    """Tell one of our kernels from the functions that the user's program compiles."""
    _compilations.kernels.add(kernel)


def working_clock() -> float:
    """A clock in seconds, which stands still while kernels compile."""
    return (_compilations.since or time.monotonic()) - _compilations.seconds


_compilations = _Compilations()
event.register("numba:compile", _compilations)

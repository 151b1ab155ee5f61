"""The one way that rulesql compiles a loop."""

from rulesql.runtime.jit.decorators import inlined, kernel, lean_kernel, step, subroutine
from rulesql.runtime.jit.first_run import working_clock
from rulesql.runtime.jit.instructions import AHEAD, int64, popcount, prefetch

__all__ = [
    "AHEAD",
    "inlined",
    "int64",
    "kernel",
    "lean_kernel",
    "popcount",
    "prefetch",
    "step",
    "subroutine",
    "working_clock",
]

"""The one way that rulesql compiles a loop."""

from rulesql.runtime.jit.decorators import (
    inlined,
    kernel,
    lean_kernel,
    lean_subroutine,
    step,
    subroutine,
    vector_step,
)
from rulesql.runtime.jit.first_run import working_clock
from rulesql.runtime.jit.instructions import AHEAD, int64, popcount, prefetch

__all__ = [
    "AHEAD",
    "inlined",
    "int64",
    "kernel",
    "lean_kernel",
    "lean_subroutine",
    "popcount",
    "prefetch",
    "step",
    "subroutine",
    "vector_step",
    "working_clock",
]

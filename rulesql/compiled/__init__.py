"""The one way that rulesql compiles a loop."""

from rulesql.compiled.decorators import kernel, lean_kernel, step, subroutine
from rulesql.compiled.instructions import AHEAD, int64, popcount, prefetch

__all__ = ["AHEAD", "int64", "kernel", "lean_kernel", "popcount", "prefetch", "step", "subroutine"]

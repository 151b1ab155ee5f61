"""Further kinds of compiled function."""

from rulesql.runtime.jit.decorators import Function, _compiled
from rulesql.runtime.private import jit_options


def lean_subroutine(function: Function) -> Function:
    """A `lean_kernel` that only kernels call, which compiles sooner without a wrapper for Python."""
    return _compiled(function, jit_options(counts_references=False, called_from_python=False))


def vector_step(function: Function) -> Function:
    """A `step` that may add in any order, and so with vector instructions.

    The last digits of its sums depend on the processor.
    """
    options = jit_options(counts_references=False, called_from_python=False)
    return _compiled(function, {**options, "forceinline": True, "fastmath": {"reassoc", "contract"}})

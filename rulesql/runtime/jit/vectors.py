"""Loops over floats that the compiler may turn into vector instructions."""

from rulesql.runtime.jit.decorators import Function, _compiled
from rulesql.runtime.private import jit_options


def vector_step(function: Function) -> Function:
    """A `step` that may add in any order. The last digits of its sums depend on the processor."""
    options = jit_options(counts_references=False, called_from_python=False)
    return _compiled(function, {**options, "forceinline": True, "fastmath": {"reassoc", "contract"}})

"""Which of our functions a formula calls."""

from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any


@cache
def functions_in(function: Callable[..., Any]) -> tuple[Callable[..., Any], ...]:
    """`function` and every Python function that it reaches, each once."""
    reached = [function]
    for name in function.__code__.co_names:
        callee = function.__globals__.get(name)
        if isinstance(callee, FunctionType):
            reached += functions_in(callee)
    return tuple(dict.fromkeys(reached))

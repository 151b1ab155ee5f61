"""Which of our functions a formula calls."""

from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

from rulesql.measures.registry import REGISTRY


@cache
def functions_in(function: Callable[..., Any]) -> tuple[Callable[..., Any], ...]:
    """`function` and every Python function that it reaches, each once."""
    reached = [function]
    for name in function.__code__.co_names:
        callee = function.__globals__.get(name)
        if isinstance(callee, FunctionType):
            reached += functions_in(callee)
    return tuple(dict.fromkeys(reached))


def is_costly(formula: Callable[..., float]) -> bool:
    """`Measure.is_costly`, by the measure's formula."""
    return REGISTRY[formula.__name__].is_costly

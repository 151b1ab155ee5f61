"""Which of our functions a formula calls."""

from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

from rulesql.measures.registry import REGISTRY


@cache
def functions_in(function: Callable[..., Any]) -> tuple[Callable[..., Any], ...]:
    """`function` and every Python function that it reaches, each once."""
    named = (function.__globals__.get(name) for name in function.__code__.co_names)
    reached = (each for callee in named if isinstance(callee, FunctionType) for each in functions_in(callee))
    return tuple(dict.fromkeys([function, *reached]))


def is_costly(formula: Callable[..., float]) -> bool:
    """`Measure.is_costly`, by the measure's formula."""
    return REGISTRY[formula.__name__].is_costly

"""The measures of a rule's quality, as functions of its four counts.

Each name in `REGISTRY` is a function of this module:

    >>> from rulesql import measures
    >>> measures.lift(100, 20, 50, 18)
    1.8
"""

from collections.abc import Callable
from typing import Any

from rulesql.measures import formulas as formulas  # importing them fills the registry
from rulesql.measures.arrays import array_function
from rulesql.measures.registry import COUNTS, DEFAULT_MEASURES, REGISTRY, Measure, find_measure

__all__ = ["COUNTS", "DEFAULT_MEASURES", "REGISTRY", "Measure", "find_measure"]
__all__ += list(REGISTRY)


def __getattr__(name: str) -> Callable[..., Any]:
    if name not in REGISTRY:
        raise AttributeError(f"module 'rulesql.measures' has no attribute {name!r}")
    return array_function(name)


def __dir__() -> list[str]:
    return __all__

"""A measure as a Python function of numbers, arrays and Series."""

import inspect
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from rulesql.errors import InputError
from rulesql.measures.kernels import score
from rulesql.measures.registry import COUNTS, DEFAULT_OMEGA, REGISTRY, Measure

_USAGE = """

Takes numbers, arrays or Series, which broadcast, or one table or mapping with the four counts as
columns. NaN stands for NULL. Counts that no table could have raise `rulesql.InputError`.
"""


@cache
def array_function(name: str) -> Callable[..., Any]:
    """Return the Python function of the measure `name`."""
    measure = REGISTRY[name]
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature(
        [
            inspect.Parameter(each, kind, default=DEFAULT_OMEGA if each == "omega" else None)
            for each in measure.parameters
        ]
    )

    def function(*args: Any, **kwargs: Any) -> Any:
        if measure.has_short_form and len(args) + len(kwargs) == 2:
            kwargs = dict(zip(("n_a", "n_ab"), args, strict=False), **kwargs)
            args = ()
        given = signature.bind(*args, **kwargs).arguments
        omega = given.pop("omega", DEFAULT_OMEGA)
        return _apply(measure, _counts(measure, given), omega)

    function.__name__ = function.__qualname__ = name
    function.__module__ = "rulesql.measures"
    function.__doc__ = measure.meaning + _USAGE
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def _counts(measure: Measure, given: dict[str, Any]) -> list[Any]:
    if len(given) == 4 or (measure.has_short_form and list(given) == ["n_a", "n_ab"]):
        return list(given.values())
    try:
        (table,) = given.values()
        return [table[name] for name in COUNTS]
    except (ValueError, KeyError, IndexError, TypeError):
        raise InputError(
            f"{measure.name} takes n, n_a, n_b and n_ab, or one table with those columns"
        ) from None


def _apply(measure: Measure, counts: list[Any], omega: Any) -> Any:
    pandas = sys.modules.get("pandas")
    indexes = [each.index for each in (*counts, omega) if pandas and isinstance(each, pandas.Series)]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise InputError(f"{measure.name}: the Series have different indexes; align them first")
    try:
        kind = np.int64 if all(getattr(each, "dtype", None) == np.int64 for each in counts) else np.float64
        columns = [np.asarray(each, kind) for each in counts]
        *columns, weights = np.broadcast_arrays(*columns, np.asarray(omega, float))
    except (ValueError, TypeError) as error:
        raise InputError(f"{measure.name} takes numbers, or arrays of one shape: {error}") from None
    omegas = np.array([omega], dtype=float) if np.ndim(omega) == 0 else weights.flatten()
    scores = score(measure, [_flat(column) for column in columns], omegas)[0].reshape(weights.shape)
    if pandas and indexes and scores.ndim == 1:
        return pandas.Series(scores, index=indexes[0], name=measure.name, copy=False)
    return scores if scores.ndim else float(scores)


def _flat(column: np.ndarray) -> np.ndarray:
    flat = column.ravel()
    flat.flags.writeable = False  # NumPy warns when numba asks whether a broadcast view is writable
    return flat

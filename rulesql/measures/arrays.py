"""A measure as a Python function of numbers, arrays and Series."""

import inspect
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rulesql.errors import InputError
from rulesql.measures.kernels import score
from rulesql.measures.registry import COUNTS, DEFAULT_OMEGA, REGISTRY, Measure

_USAGE = """

Takes numbers, arrays or Series, which broadcast, or one table or mapping with the four counts as
columns. NaN stands for NULL. Counts that no table could have raise `rulesql.InputError`.
"""
_SHORT_FORM = ("n_a", "n_ab")


@cache
def array_function(name: str) -> Callable[..., Any]:
    """Return the Python function of the measure `name`."""
    measure = REGISTRY[name]
    signature = _signature(measure.parameters)
    short_signature = _signature(_SHORT_FORM)

    def function(*args: Any, **kwargs: Any) -> Any:
        is_short = measure.has_short_form and len(args) + len(kwargs) == 2 and set(kwargs) <= set(_SHORT_FORM)
        if is_short:
            return _apply(measure, list(short_signature.bind(*args, **kwargs).args), DEFAULT_OMEGA)
        given = signature.bind(*args, **kwargs).arguments
        omega = given.pop("omega", DEFAULT_OMEGA)
        return _apply(measure, _four_counts(measure, list(given.values())), omega)

    function.__name__ = function.__qualname__ = name
    function.__module__ = "rulesql.measures"
    function.__doc__ = measure.meaning + _USAGE
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def _signature(names: tuple[str, ...]) -> inspect.Signature:
    """Every parameter is optional, since one table may stand for the counts."""
    parameters = []
    for name in names:
        default = DEFAULT_OMEGA if name == "omega" else None
        parameters.append(inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default))
    return inspect.Signature(parameters)


def _four_counts(measure: Measure, given: list[Any]) -> list[ArrayLike]:
    if len(given) == len(COUNTS):
        return given
    try:
        [table] = given
        return [table[name] for name in COUNTS]
    except (ValueError, KeyError, IndexError, TypeError):
        raise InputError(
            f"{measure.name} takes n, n_a, n_b and n_ab, or one table with those columns"
        ) from None


def _apply(measure: Measure, counts: list[ArrayLike], omega: ArrayLike) -> Any:
    """The scores: a Series if any argument is one, else an array, or a float of plain numbers."""
    pandas = sys.modules.get("pandas")  # without it, no argument can be a Series
    indexes = [each.index for each in (*counts, omega) if pandas and isinstance(each, pandas.Series)]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise InputError(f"{measure.name}: the Series have different indexes; align them first")
    are_integers = all(getattr(each, "dtype", None) == np.int64 for each in counts)
    try:
        arrays = [np.asarray(each, np.int64 if are_integers else np.float64) for each in counts]
        *columns, weights = np.broadcast_arrays(*arrays, np.asarray(omega, float))
    except (ValueError, TypeError) as error:
        raise InputError(f"{measure.name} takes numbers, or arrays of one shape: {error}") from None
    omegas = np.array([omega], dtype=float) if np.ndim(omega) == 0 else weights.flatten()
    scores, _ = score(measure, [_flat(column) for column in columns], omegas)
    scores = scores.reshape(weights.shape)
    if pandas and indexes and scores.ndim == 1:
        return pandas.Series(scores, index=indexes[0], name=measure.name, copy=False)
    return scores if scores.ndim else float(scores)


def _flat(column: np.ndarray) -> np.ndarray:
    flat = column.ravel()
    flat.flags.writeable = False  # NumPy warns when numba asks whether a broadcast view is writable
    return flat

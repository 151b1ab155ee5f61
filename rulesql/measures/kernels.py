"""A formula as a loop over arrays of counts."""

import sys
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, cast

import numpy as np

from rulesql.errors import InputError
from rulesql.measures.arithmetic import RULE_OF_COUNTS, is_possible
from rulesql.measures.calls import functions_in
from rulesql.measures.registry import COUNTS, DEFAULT_OMEGA, Measure

if TYPE_CHECKING:
    from numba.core.dispatcher import Dispatcher

Loop = Callable[..., tuple[int, int]]

# Loading numba takes as long as Python needs for this much work, so a small job never loads it.
_PLAIN_ROWS = 5000
_PLAIN_LARGEST = 1e6  # Fisher's tail takes longer on larger counts
_rows_scored: Counter[str] = Counter()
_USUAL_OMEGA = np.full(1, float(DEFAULT_OMEGA))
_compiling = threading.Lock()


def score(
    measure: Measure,
    counts: Sequence[np.ndarray],
    omega: np.ndarray | None = None,
    into: np.ndarray | None = None,
) -> tuple[np.ndarray, int]:
    """Score contiguous columns of counts: all int64, or all float64, in which NaN stands for NULL.

    Args:
        measure: The measure.
        counts: The four counts, or `n_a` and `n_ab` for a measure with a short form.
        omega: One value, or one for each row.
        into: An array to hold the scores.

    Returns:
        The scores, and how many of them are NaN.
    """
    scores = np.empty(len(counts[0])) if into is None else into
    omega = _USUAL_OMEGA if omega is None else omega
    four = counts if len(counts) == 4 else (counts[0], counts[0], counts[1], counts[1])
    name = measure.name
    if "numba" not in sys.modules and _is_small_job(name, four[0]):
        with np.errstate(all="ignore"):
            refused, nulls = plain_loop(measure)(*four, omega, scores)
    else:
        refused, nulls = compiled_loop(measure, four[0].dtype)(*four, omega, scores)
    if refused < 0:
        return scores, nulls
    weight = omega[refused if len(omega) > 1 else 0]
    if not 1 <= weight < np.inf:
        raise InputError(f"{name}: omega must be finite and at least 1, not {weight:g}")
    names = COUNTS if len(counts) == 4 else ("n_a", "n_ab")
    given = ", ".join(f"{count}={column[refused]:.16g}" for count, column in zip(names, counts, strict=True))
    raise InputError(
        f"{name}: no table has the counts {given}; "
        f"the arguments are ({', '.join(names)}), in that order, {RULE_OF_COUNTS}"
    )


def _is_small_job(name: str, n: np.ndarray) -> bool:
    """Add these rows to the measure's tally, and say whether plain Python still serves."""
    _rows_scored[name] += len(n)
    return _rows_scored[name] <= _PLAIN_ROWS and not (n > _PLAIN_LARGEST).any()


@cache
def plain_loop(measure: Measure) -> Loop:
    """The loop of one measure. It returns the first row that it refuses, or -1, and the number of NaN."""
    formula = measure.formula
    takes_omega = measure.takes_omega

    def loop(
        ns: np.ndarray,
        n_as: np.ndarray,
        n_bs: np.ndarray,
        n_abs: np.ndarray,
        omegas: np.ndarray,
        scores: np.ndarray,
    ) -> tuple[int, int]:
        nulls = 0
        for i in range(len(scores)):
            n = np.float64(ns[i])
            n_a = np.float64(n_as[i])
            n_b = np.float64(n_bs[i])
            n_ab = np.float64(n_abs[i])
            omega = omegas[i if len(omegas) > 1 else 0] if takes_omega else DEFAULT_OMEGA
            if is_possible(n, n_a, n_b, n_ab) and 1 <= omega < np.inf:
                scores[i] = formula(n, n_a, n_b, n_ab, omega) if takes_omega else formula(n, n_a, n_b, n_ab)
            elif np.isnan(n + n_a + n_b + n_ab + omega):
                scores[i] = np.nan
            else:
                return i, nulls
            nulls += np.isnan(scores[i])
        return -1, int(nulls)

    loop.__name__ = loop.__qualname__ = measure.name  # numba names its symbols and files after this
    return loop


@cache
def compiled_loop(measure: Measure, dtype: np.dtype) -> Loop:
    """`plain_loop`, compiled for counts of one type."""
    from numba import from_dtype, types

    from rulesql.runtime.jit import kernel

    counts = types.Array(from_dtype(dtype), 1, "C", readonly=True)
    omegas = types.Array(types.float64, 1, "C", readonly=True)
    with _compiling:
        for function in (*functions_in(is_possible), *functions_in(measure.formula)):
            _admit(function)
        compiled = cast("Dispatcher", kernel(plain_loop(measure)))
        compiled.compile((counts, counts, counts, counts, omegas, types.float64[::1]))
        compiled.disable_compile()  # so that writable arrays are served by the same code
    return compiled


@cache
def _admit(function: Callable[..., object]) -> None:
    """Let compiled code call a plain function."""
    from numba.extending import register_jitable

    register_jitable(error_model="numpy", forceinline=True)(function)

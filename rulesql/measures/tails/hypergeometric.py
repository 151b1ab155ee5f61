"""The hypergeometric distribution: N counts the marked among `n_a` drawn from `n`, of which `n_b` are marked.

Exchanging `n_a` and `n_b` changes no bit of a result, so a rule and its converse tie exactly.
"""

from math import exp, inf, log, sqrt

from numpy import floor

from rulesql.measures.arithmetic import deviance
from rulesql.measures.tails.shared import NEGLIGIBLE, factorial_rest, log_odds

_Z_99 = 2.326  # the normal distribution's 99th percentile
_ONE_PERCENT = 0.01 * (1 + 1e-12)  # a tail of exactly 1/100 must pass, however it was rounded


def hypergeometric_from(n: float, n_a: float, n_b: float, k: float) -> float:
    """P(N >= k), where N counts the marked among `n_a` drawn from `n`, of which `n_b` are marked."""
    if k <= max(0.0, n_a + n_b - n):
        return 1.0
    if k > min(n_a, n_b):
        return 0.0
    factor, exponent = _outer_tail(n, n_a, n_b, k)
    outer = min(factor * exp(exponent), 1.0)
    return 1 - outer if k * n < n_a * n_b else outer


def hypergeometric_log_odds(n: float, n_a: float, n_b: float, k: float) -> float:
    """The log-odds of P(N < k), for the N of `hypergeometric_from`."""
    if k <= max(0.0, n_a + n_b - n):
        return -inf
    if k > min(n_a, n_b):
        return inf
    factor, exponent = _outer_tail(n, n_a, n_b, k)
    outer = log_odds(log(factor) + exponent)
    return outer if k * n < n_a * n_b else -outer


def hypergeometric_99th(n: float, n_a: float, n_b: float) -> float:
    """The least k with P(N <= k) >= 0.99, for the N of `hypergeometric_from`."""
    if n == 0:
        return 0.0
    mean = n_a * n_b / n
    k = floor(mean + _Z_99 * sqrt(mean * (1 - n_a / n) * (1 - n_b / n)))  # within a few steps of the answer
    while hypergeometric_from(n, n_a, n_b, k) <= _ONE_PERCENT:
        k -= 1
    while hypergeometric_from(n, n_a, n_b, k + 1) > _ONE_PERCENT:
        k += 1
    return k


def _outer_tail(n: float, n_a: float, n_b: float, k: float) -> tuple[float, float]:
    """P(N < k) if k is under the mean, and else P(N >= k), as a factor and an exponent."""
    drawn = min(n_a, n_b)
    marked = max(n_a, n_b)
    if k * n < n_a * n_b:  # fewer than k are marked when enough are unmarked
        marked = n - marked
        k = drawn - k + 1
    return _sum_of_terms(n, drawn, marked, k), _log_term(n, drawn, marked, k)


def _log_term(n: float, n_a: float, n_b: float, both: float) -> float:
    """ln P(N = both)."""
    total = -factorial_rest(n)
    for margin in (n_a, n - n_a, n_b, n - n_b):
        total += factorial_rest(margin)
    for cell, row, column in (
        (both, n_a, n_b),
        (n_a - both, n_a, n - n_b),
        (n_b - both, n - n_a, n_b),
        (n - n_a - n_b + both, n - n_a, n - n_b),
    ):
        total -= factorial_rest(cell) + deviance(cell, row * column / n)
    return total


def _sum_of_terms(n: float, n_a: float, n_b: float, both: float) -> float:
    """P(N >= both) in units of P(N = both). The work grows with the standard deviation."""
    only_a = n_a - both
    only_b = n_b - both
    neither = n - n_a - n_b + both
    term = 1.0
    total = 1.0
    step = 0.0
    while term > total * NEGLIGIBLE:
        term *= (only_a - step) * (only_b - step) / ((both + step + 1) * (neither + step + 1))
        total += term
        step += 1
    return total

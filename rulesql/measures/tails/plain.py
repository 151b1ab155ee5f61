"""The binomial, Poisson and normal tails with no loop and no special function, for translation to SQL.

The smaller tail is `exp(-drop) * factor`. The drop, which carries the magnitude, is computed in
closed form. The factor varies slowly, and is a fitted rational function. So a small tail keeps its
relative accuracy, until it is cut to 0 where its root is far under the accuracy promised.

SQL repeats an expression wherever it is named, so these functions name the costly ones sparingly,
and write `truediv` where the divisor cannot be 0, which spares it a second evaluation in NULLIF.
"""

from collections.abc import Sequence
from math import exp, inf, log, sqrt
from operator import truediv

from rulesql.measures.arithmetic import deviance
from rulesql.measures.tails.plain_fits import BINOMIAL, POISSON_BELOW, POISSON_FROM, STIRLING

_FAR = 10  # standard deviations past which a binomial tail is under 1e-21
_DEEPEST_DROP = 600  # PostgreSQL raises an error on underflow
# The normal distribution is the binomial at a size where only the highest power counts.
_NORMAL = tuple(tuple(row[-1:] for row in part) for part in BINOMIAL)


def _polynomial(coefficients: Sequence[float], x: float) -> float:
    if len(coefficients) == 1:
        return coefficients[0]
    return coefficients[0] + x * _polynomial(coefficients[1:], x)


def _surface(rows: Sequence[Sequence[float]], x: float, size: float) -> float:
    if len(rows) == 1:
        return _polynomial(rows[0], size)
    return _polynomial(rows[0], size) + x * _surface(rows[1:], x, size)


def _fitted(fit: Sequence[Sequence[Sequence[float]]], x: float, size: float) -> float:
    return truediv(_surface(fit[0], x, size), _surface(fit[1], x, size))


def _fraction(numerators: Sequence[float], x: float) -> float:
    if len(numerators) == 1:
        return truediv(numerators[0], x)
    return truediv(numerators[0], x + _fraction(numerators[1:], x))


def _drop(size: float, k: float, gap: float) -> float:
    """The deviance of `size + 1` tosses that split `k` to the rest, with Stirling's corrections."""
    s = size + 1
    rest = s - k
    w = truediv(gap * gap, s * s)
    series = s * w * (1 / 2 + w * (1 / 12 + w / 30))
    split = series if 100 * gap < s else k * log(truediv(2 * k, s)) + rest * log(truediv(2 * rest, s))
    return split + _fraction(STIRLING, k) + _fraction(STIRLING, rest)


def _factor(size: float, k: float, gap: float) -> float:
    s = size + 1
    return truediv(sqrt(k * (s - k)), s) * _fitted(BINOMIAL, truediv(gap, sqrt(s)), size)


def _smaller_tail(size: float, k: float, gap: float) -> float:
    """The lesser of P(X < k) and P(X >= k), for 0 < k <= size and `gap = |size + 1 - 2k|`."""
    return exp(-_drop(size, k, gap)) * _factor(size, k, gap)


def _or_complement(tail: float, flipped: bool) -> float:
    """`1 - tail if flipped else tail`, naming the tail once."""
    return (1.0 if flipped else 0.0) + (-1.0 if flipped else 1.0) * tail


def binomial_below(size: float, k: float) -> float:
    """P(X < k) for X ~ Binomial(size, 1/2), where k <= size."""
    lead = 2 * k - size - 1
    if abs(lead) > _FAR * sqrt(size) or k == 0:
        return 1.0 if lead > 0 else 0.0
    return 0.5 if lead == 0 else _or_complement(_smaller_tail(size, k, abs(lead)), lead > 0)


def log_binomial_below(size: float, k: float) -> float:
    """ln P(X < k) for X ~ Binomial(size, 1/2), finite where the probability underflows."""
    lead = 2 * k - size - 1
    if k == 0 or k > size:
        return -inf if k == 0 else 0.0
    if lead < 0:
        return log(_factor(size, k, -lead)) - _drop(size, k, -lead)
    return 0.0 if lead > _FAR * sqrt(size) else log(1 - _smaller_tail(size, k, lead))


def normal_above(z: float) -> float:
    """P(Z > z) for a standard normal Z, where z >= 0."""
    x = abs(z)
    return 0.0 if x * x > 2 * _DEEPEST_DROP else exp(-x * x / 2) * _fitted(_NORMAL, x, 1) / 2


def _poisson(k: float, mean: float, below: bool) -> float:
    if k == 0 or mean == 0:
        return _or_complement(1.0 if k == 0 else 0.0, below)
    drop = deviance(k, mean)
    x = truediv(abs(k - mean), sqrt(k))
    factor = _fitted(POISSON_FROM, x, sqrt(k)) if mean < k else _fitted(POISSON_BELOW, x, sqrt(k))
    smaller = 0.0 if drop > _DEEPEST_DROP else exp(-drop) * factor
    return _or_complement(smaller, mean < k if below else mean >= k)


def poisson_from(k: float, mean: float) -> float:
    """P(N >= k) for N ~ Poisson(mean)."""
    return _poisson(k, mean, False)


def poisson_below(k: float, mean: float) -> float:
    """P(N < k) for N ~ Poisson(mean)."""
    return _poisson(k, mean, True)

"""The Poisson distribution."""

from math import copysign, erfc, exp, inf, log, pi, sqrt

import numpy as np

from rulesql.measures.arithmetic import deviance
from rulesql.measures.tails.normal import FAR, scaled_erfc
from rulesql.measures.tails.shared import NEGLIGIBLE, UNDERFLOW, factorial_rest, log_odds


def _temme_series(terms: int) -> np.ndarray:
    """Taylor coefficients of eta / mu in eta, where eta^2 / 2 = mu - ln(1 + mu)."""
    mu = [0.0, 1.0]  # from the differential equation mu * mu' = eta * (1 + mu)
    for k in range(2, terms + 1):
        mu.append(mu[k - 1] / (k + 1) - sum(mu[j] * mu[k + 1 - j] for j in range(2, k)) / 2)
    inverse = [1.0]
    for k in range(1, terms):
        inverse.append(-sum(mu[j + 1] * inverse[k - j] for j in range(1, k + 1)))
    return np.array(inverse)


_TEMME_SERIES = _temme_series(18)


def poisson_from(k: float, mean: float) -> float:
    """P(N >= k) for N ~ Poisson(mean)."""
    outer = _outer_tail(k, mean)
    return outer if mean < k else 1 - outer


def poisson_below(k: float, mean: float) -> float:
    """P(N < k) for N ~ Poisson(mean)."""
    outer = _outer_tail(k, mean)
    return 1 - outer if mean < k else outer


def poisson_log_odds(k: float, mean: float) -> float:
    """The log-odds of P(N < k) for N ~ Poisson(mean)."""
    if k == 0:
        return -inf
    if mean == 0:
        return inf
    factor, exponent = _scaled_outer_tail(k, mean, deviance(k, mean))
    outer = log_odds(log(factor) + exponent)
    return -outer if mean < k else outer


def _outer_tail(k: float, mean: float) -> float:
    """The tail that does not hold the mean: P(N >= k) if `mean < k`, and else P(N < k)."""
    if k == 0 or mean == 0:
        return 0.0
    drop = deviance(k, mean)
    if drop > UNDERFLOW:
        return 0.0
    factor, exponent = _scaled_outer_tail(k, mean, drop)
    return factor * exp(exponent)


def _scaled_outer_tail(k: float, mean: float, drop: float) -> tuple[float, float]:
    """`_outer_tail` as a factor and an exponent, given `drop = deviance(k, mean)`."""
    if k >= 50 and drop < k / 8:
        return _temme_expansion(k, mean, drop)
    return _sum_of_terms(k, mean), -drop - factorial_rest(k)


def _temme_expansion(k: float, mean: float, drop: float) -> tuple[float, float]:
    """Temme's uniform expansion, summed backwards (Gil, Segura and Temme 2012)."""
    side = copysign(1.0, mean - k)
    eta = side * sqrt(2 * drop / k)
    series = 0.0
    last = 0.0  # the coefficient of the power above this one
    before = 0.0  # and of the power above that
    for j in range(len(_TEMME_SERIES) - 1, 0, -1):
        coefficient = _TEMME_SERIES[j] + (j + 1) * before / k
        series = series * eta + coefficient
        before = last
        last = coefficient
    correction = side * series / (sqrt(2 * pi * k) * (1 + before / k))
    if drop < FAR:
        return erfc(sqrt(drop)) / 2 + correction * exp(-drop), 0.0
    return scaled_erfc(sqrt(drop)) / 2 + correction, -drop


def _sum_of_terms(k: float, mean: float) -> float:
    """The outer tail in units of P(N = k)."""
    upward = mean < k
    term = 1.0
    total = 1.0 if upward else 0.0
    while term > total * NEGLIGIBLE:
        if upward:
            k += 1
            term *= mean / k
        else:
            term *= k / mean
            k -= 1
        total += term
    return total

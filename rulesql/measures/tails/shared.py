"""What the tails have in common: Stirling's formula, and the limits of a double.

A tail that may underflow is passed around as `(factor, exponent)`, for `factor * exp(exponent)`.
"""

from math import exp, lgamma, log, log1p, pi

import numpy as np

UNDERFLOW = 746.0  # exp(-x) is 0 from here
NEGLIGIBLE = 1e-17  # a term this much smaller than a sum does not change it

_STIRLING_ERRORS = np.array([lgamma(x + 1) - (x + 0.5) * log(x) + x - log(2 * pi) / 2 for x in range(1, 32)])


def stirling_error(x: float) -> float:
    """What Stirling's formula leaves out of ln(x!), for a whole x of 1 or more."""
    if x <= len(_STIRLING_ERRORS):
        return _STIRLING_ERRORS[int(x) - 1]
    r = 1 / x
    w = r * r
    return r * (1 / 12 - w * (1 / 360 - w * (1 / 1260 - w * (1 / 1680))))


def factorial_rest(x: float) -> float:
    """ln(x!) - (x ln x - x). The large parts cancel into a `deviance` (Loader 2000)."""
    return 0.0 if x == 0 else log(2 * pi * x) / 2 + stirling_error(x)


def log_odds(log_p: float) -> float:
    """ln(p / (1 - p)) from ln p, for a p that is not near 1."""
    return log_p - log1p(-exp(log_p))

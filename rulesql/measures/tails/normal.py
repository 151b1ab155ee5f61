"""The standard normal distribution."""

from math import erfc, log, pi, sqrt

from rulesql.measures.tails.shared import log_odds

FAR = 200.0  # the x * x from which `scaled_erfc` is exact in a double


def normal_above(z: float) -> float:
    """P(Z > z) for a standard normal Z."""
    return erfc(z / sqrt(2)) / 2


def normal_log_odds(z: float) -> float:
    """The log-odds of P(Z < z) for a standard normal Z."""
    drop = z * z / 2
    log_smaller = log(normal_above(abs(z))) if drop < FAR else log(scaled_erfc(sqrt(drop)) / 2) - drop
    return log_odds(log_smaller) if z < 0 else -log_odds(log_smaller)


def scaled_erfc(x: float) -> float:
    """`erfc(x) * exp(x * x)` by its asymptotic series, where `x * x >= FAR`."""
    series = 1.0
    for odd in range(17, 0, -2):
        series = 1 - series * odd / (2 * x * x)
    return series / (x * sqrt(pi))

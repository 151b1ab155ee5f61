"""The standard normal distribution."""

from math import erfc, pi, sqrt

FAR = 200.0  # the x * x from which `scaled_erfc` is exact in a double


def normal_above(z: float) -> float:
    """P(Z > z) for a standard normal Z."""
    return erfc(z / sqrt(2)) / 2


def scaled_erfc(x: float) -> float:
    """`erfc(x) * exp(x * x)` by its asymptotic series, where `x * x >= FAR`."""
    series = 1.0
    for odd in range(17, 0, -2):
        series = 1 - series * odd / (2 * x * x)
    return series / (x * sqrt(pi))

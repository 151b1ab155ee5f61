"""The binomial distribution of tosses of a fair coin."""

from math import copysign, erfc, exp, inf, log, log1p, pi, sqrt

import numpy as np

from rulesql.measures.arithmetic import imbalance
from rulesql.measures.tails.shared import UNDERFLOW, log_odds, stirling_error

TABLE_SIZE = 256  # binomials smaller than this are looked up
CENTRE = 8.6  # standard deviations past which a tail no longer changes a sum with 1


def _pascal_sums() -> np.ndarray:
    """P(X < k) for each size and each k up to it, row after row."""
    rows = []
    chances = np.ones(1)
    for _ in range(TABLE_SIZE):
        rows.append(np.zeros(1))
        rows.append(np.minimum(chances[:-1].cumsum(), 1))
        chances = np.convolve(chances, (0.5, 0.5))
    return np.concatenate(rows)


_PASCAL_SUMS = _pascal_sums()


def normal_correction(w: float, r: float) -> float:
    """The g of `P(X < k) = Phi(v * (1 + g))`. examples/fit_binomial_tail.py prints this body."""
    g1 = 0.4166666658253869 + w * (
        0.15416659423401735
        + w
        * (
            0.10012431108259845
            + w
            * (
                0.07522838989734079
                + w
                * (
                    0.06161137179903629
                    + w
                    * (
                        0.04481652676212921
                        + w
                        * (
                            0.0757444394697352
                            + w
                            * (
                                -0.060180828139399324
                                + w * (0.19559200599929102 + w * (-0.045775767647765565))
                            )
                        )
                    )
                )
            )
        )
    )
    g2 = 0.13125159751843396 + w * (
        0.1507992584149432
        + w
        * (
            0.16400940012505794
            + w * (0.18733091262843815 + w * (0.07930096095132827 + w * (0.46701270802961753)))
        )
    )
    g3 = -0.08373747565640212 + w * (-0.14180817434572532 + w * (-0.1810967133054512))
    return r * (g1 + r * (g2 + r * g3))


def binomial_below(size: float, k: float) -> float:
    """P(X < k) for X ~ Binomial(size, 1/2)."""
    if k > size:
        return 1.0
    if size < TABLE_SIZE:
        return _PASCAL_SUMS[int(size * (size + 1) / 2 + k)]
    r = 1 / (size + 1)
    rest = size + 1 - k
    u = (k - rest) * r
    floor_of_drop = u * (k - rest) / 2  # spares most rows the logarithms
    if floor_of_drop > (CENTRE**2 / 2 if u > 0 else UNDERFLOW) or k == 0:
        return 1.0 if u > 0 else 0.0
    drop = (size + 1) * imbalance(max(k, rest), min(k, rest))
    if drop < CENTRE**2 / 2:
        return erfc(-copysign(sqrt(drop), u) * (1 + normal_correction(u * u, r))) / 2
    if u > 0:
        return 1.0
    factor, exponent = _far_binomial_tail(rest, k, drop)
    return factor * exp(exponent)


def log_binomial_below(size: float, k: float) -> float:
    """ln P(X < k) for X ~ Binomial(size, 1/2), finite where the probability underflows."""
    if k == 0:
        return -inf
    rest = size + 1 - k
    if k > rest:
        return log1p(0 - binomial_below(size, rest))
    if size >= TABLE_SIZE:
        drop = (size + 1) * imbalance(rest, k)
        if drop >= CENTRE**2 / 2:
            factor, exponent = _far_binomial_tail(rest, k, drop)
            return log(factor) + exponent
    return log(binomial_below(size, k))


def binomial_log_odds(size: float, k: float) -> float:
    """The log-odds of P(X < k) for X ~ Binomial(size, 1/2), where k <= size."""
    rest = size + 1 - k
    if k == rest:
        return 0.0
    smaller = log_odds(log_binomial_below(size, min(k, rest)))
    return smaller if k < rest else -smaller


def _far_binomial_tail(a: float, b: float, drop: float) -> tuple[float, float]:
    """The incomplete beta function I_1/2(a, b) as `factor * exp(exponent)`.

    This is the even part of its continued fraction (DiDonato and Morris 1992), which has no
    cancellation and needs the fewer steps the farther out the tail lies.
    """
    lead = (a - b) / 2 + 1
    top = 1.0
    bottom = 0.0
    steps = 7 if drop < 80 else 5 if drop < 250 else 3
    above = 1 / (a + 2 * steps + 1)
    for m in range(steps, 0, -1):
        below = 1 / (a + 2 * m - 1)
        half = m * (b - m) * below / 2
        denominator = m + half + (a + m) * (lead + 1.5 * m) * above
        numerator = (a + m - 1) * (a + b + m - 1) * half * below / 2
        previous_top = top
        top = denominator * previous_top + bottom
        bottom = numerator * previous_top
        above = below
    fraction = top / (a * lead * above * top + bottom)
    rests = stirling_error(a + b) - stirling_error(a) - stirling_error(b)
    return fraction * sqrt(a * b / (2 * pi * (a + b))), rests - drop

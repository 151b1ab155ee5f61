"""What ranks the rules in the place of a measure that rounds to an end of its range.

On a few thousand baskets, many rules have a Fisher's p of 0.0 and an IPEE of 1.0. A key has the order that
its measure has in exact arithmetic, and is NaN where that is. Keys are only ever compiled, never SQL.
"""

from math import exp, expm1, inf, log, log1p, nan

from rulesql.measures.arithmetic import entropy, ratio
from rulesql.measures.formulas.association import chi_squared_p, hyper_confidence, yule_q, yule_y
from rulesql.measures.formulas.equilibrium import inclusion, ip3e, ipee, ipee_log10_p
from rulesql.measures.formulas.independence import (
    chi_squared,
    entropic_intensity,
    fisher_p,
    implication_intensity,
    implifiance,
    likelihood_of_link,
    odds_ratio,
)
from rulesql.measures.formulas.overlap import casual_confidence
from rulesql.measures.registry import ranks
from rulesql.measures.tails import binomial_log_odds, hypergeometric_log_odds, poisson_log_odds

ranks(chi_squared_p)(chi_squared)
ranks(yule_q, yule_y)(odds_ratio)


def log_of_sum(one: float, other: float) -> float:
    """`ln(exp(one) + exp(other))`."""
    larger = max(one, other)
    if abs(larger) == inf:
        return larger
    return larger + log1p(exp(min(one, other) - larger))


def log_odds_of_product(one: float, other: float) -> float:
    """The log-odds of the product of two numbers between 0 and 1, from their own log-odds."""
    if min(one, other) == -inf:
        return -inf
    # 1 / (p * q) - 1 = a + a * b + b, where a = 1 / p - 1 and b = 1 / q - 1
    return -log_of_sum(log_of_sum(-one, -one - other), -other)


@ranks(fisher_p, hyper_confidence)
def hyper_confidence_log_odds(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The log-odds of 1 less Fisher's p-value."""
    return hypergeometric_log_odds(n, n_a, n_b, n_ab)


@ranks(ipee, ipee_log10_p)
def ipee_log_odds(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The log-odds of IPEE."""
    return binomial_log_odds(n_a, n_ab)


@ranks(inclusion)
def inclusion_log_odds(n: float, n_a: float, n_b: float, n_ab: float, omega: float) -> float:
    """The log-odds of inclusion."""
    value = inclusion(n, n_a, n_b, n_ab, omega)
    if value == 0:
        return -inf
    if value < 0.9999:
        return log(value / (1 - value))
    against = n_a - n_ab
    if against == 0:
        return inf
    # The logarithms of H ** omega, for the rule and for its contrapositive
    forward = omega * log(entropy(n_ab, against) / log(2))
    backward = omega * log(entropy(n - n_b - against, against) / log(2))
    if max(forward, backward) < -40:  # where 1 - inclusion is their sum over 2 * omega
        return log(2 * omega) - log_of_sum(forward, backward)
    log_value = (log1p(-exp(forward)) + log1p(-exp(backward))) / (2 * omega)
    return -log(expm1(-log_value))


@ranks(ip3e)
def ip3e_log_odds(n: float, n_a: float, n_b: float, n_ab: float, omega: float) -> float:
    """The log-odds of the square of IP3E."""
    # The odds of (inclusion + 1) / 2 are 1 plus twice those of inclusion.
    tempering = log_of_sum(0.0, log(2) + inclusion_log_odds(n, n_a, n_b, n_ab, omega))
    return log_odds_of_product(binomial_log_odds(n_a, n_ab), tempering)


@ranks(implication_intensity)
def intensity_log_odds(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The log-odds of the implication intensity."""
    return nan if n == 0 else -poisson_log_odds(n_a - n_ab + 1, n_a * (n - n_b) / n)


@ranks(entropic_intensity)
def entropic_log_odds(n: float, n_a: float, n_b: float, n_ab: float, omega: float) -> float:
    """The log-odds of the square of the entropic intensity."""
    if n == 0:
        return nan
    intensity = intensity_log_odds(n, n_a, n_b, n_ab)
    return log_odds_of_product(intensity, inclusion_log_odds(n, n_a, n_b, n_ab, omega))


@ranks(implifiance)
def implifiance_log_odds(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The log-odds of implifiance."""
    against = n_a - n_ab
    neither = n - n_b - against
    if n_a == 0 or n_b == n:
        return nan
    if n_ab == 0 or neither == 0:
        return -inf
    intensity = intensity_log_odds(n, n_a, n_b, n_ab)
    if against == 0:
        return intensity
    log_tempering = -(log1p(against / n_ab) + log1p(against / neither)) / 4
    return log_odds_of_product(intensity, -log(expm1(-log_tempering)))


@ranks(likelihood_of_link)
def link_log_odds(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The log-odds of the likelihood of the link."""
    return nan if n == 0 else poisson_log_odds(n_ab, n_a * n_b / n)


@ranks(casual_confidence)
def casual_confidence_less_one(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """Casual confidence less 1, which can be as small as `1 / n ** 2`."""
    return ratio((n_ab - n_a) * (n_a + n_b), n * n_a * n_b)

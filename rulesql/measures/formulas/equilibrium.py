"""Measures that weigh a rule's examples against its counter-examples."""

from math import exp, inf, log, sqrt

from rulesql.measures.arithmetic import imbalance, ratio
from rulesql.measures.formulas.sources import ARULES_CODE, BLANCHARD, CLASSIFIED
from rulesql.measures.registry import measure
from rulesql.measures.tails import binomial_below, log_binomial_below


@measure(range=(0, 1), source=ARULES_CODE)
def support(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The share of all baskets that hold the whole rule."""
    return n_ab / n


@measure(range=(0, 1), source=ARULES_CODE)
def coverage(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The share of all baskets that hold the antecedent."""
    return n_a / n


@measure(range=(0, 1), deviation="equilibrium", source=CLASSIFIED)
def confidence(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """Of the baskets that hold the antecedent, the share that also hold the consequent."""
    return n_ab / n_a


@measure(
    range=(0, 1),
    deviation="equilibrium",
    nature="statistical",
    source=BLANCHARD,
    is_costly=True,
    has_short_form=True,
)
def ipee(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The chance that coin tosses would give more counter-examples than the rule has.

    Near 1, the rule holds in more than half of its cases beyond doubt.
    """
    return binomial_below(n_a, n_ab)


@measure(
    range=(-inf, 0),
    deviation="equilibrium",
    nature="statistical",
    higher_is_better=False,
    source=BLANCHARD,
    is_costly=True,
    has_short_form=True,
)
def ipee_log10_p(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The base-10 logarithm of 1 - IPEE. It still orders rules after IPEE has rounded to 1."""
    return log_binomial_below(n_a, n_a - n_ab + 1) / log(10)


def certainty(examples: float, against: float, omega: float) -> float:
    """`1 - H ** omega`, where H is the entropy in bits of examples against counter-examples."""
    t = imbalance(examples, against) / log(2)
    if omega == 2:
        return t * (2 - t)
    if t * omega < 1e-3:
        return omega * t * (1 - (omega - 1) * t / 2 * (1 - (omega - 2) * t / 3 * (1 - (omega - 3) * t / 4)))
    return 1 - exp(max(omega * log(max(1 - t, 1e-300)), -40.0))  # PostgreSQL raises on underflow


@measure(range=(0, 1), deviation="equilibrium", source=f"Gras, as defined in {BLANCHARD}", is_costly=True)
def inclusion(n: float, n_a: float, n_b: float, n_ab: float, omega: float) -> float:
    """How nearly both the rule and its contrapositive hold without exception.

    It is 1 with no counter-example, and 0 once either fails in half of its cases.
    """
    against = n_a - n_ab
    neither = n - n_b - against
    if against >= min(n_ab, neither):
        return 0.0
    both = certainty(n_ab, against, omega) * certainty(neither, against, omega)
    return sqrt(sqrt(both)) if omega == 2 else both ** (1 / (2 * omega))


@measure(range=(0, 1), deviation="equilibrium", nature="statistical", source=BLANCHARD, is_costly=True)
def ip3e(n: float, n_a: float, n_b: float, n_ab: float, omega: float) -> float:
    """IPEE tempered by inclusion, so that it still tells rules apart on large data.

    Near 1, the rule is all but logical and well attested. It says little under confidence one
    half, and can be high at lift 1.
    """
    return sqrt(ipee(n, n_a, n_b, n_ab) * (inclusion(n, n_a, n_b, n_ab, omega) + 1) / 2)


@measure(range=(0, inf), deviation="equilibrium", source=CLASSIFIED)
def sebag_schoenauer(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The number of examples for each counter-example."""
    return ratio(n_ab, n_a - n_ab)


@measure(range=(-inf, 1), deviation="equilibrium", source=CLASSIFIED)
def example_rate(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """Examples less counter-examples, as a share of the examples."""
    return ratio(2 * n_ab - n_a, n_ab)


@measure(range=(-1, 1), deviation="equilibrium", source=CLASSIFIED)
def ganascia(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """Examples less counter-examples, as a share of the baskets that hold the antecedent."""
    return (2 * n_ab - n_a) / n_a


@measure(range=(-inf, 1), deviation="equilibrium", source=CLASSIFIED)
def least_contradiction(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """Examples less counter-examples, as a share of the baskets that hold the consequent."""
    return ratio(2 * n_ab - n_a, n_b)

"""Measures that compare a rule with what independent sides would give."""

from math import inf, log, nan, sqrt

from rulesql.measures.arithmetic import deviance, entropy, excess, imbalance, ratio
from rulesql.measures.formulas.equilibrium import inclusion
from rulesql.measures.formulas.sources import ARULES_CODE, BLANCHARD, CLASSIFIED
from rulesql.measures.registry import measure
from rulesql.measures.tails import hypergeometric_from, poisson_below, poisson_from

_SECOND_HAND = f"{CLASSIFIED}, with the formula from secondary sources"


@measure(range=(0, inf), source=CLASSIFIED, deviation="independence")
def lift(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """How many times more often the two sides meet than they would by chance. 1 means no link."""
    return n * n_ab / (n_a * n_b)


@measure(range=(-1, 1), source=CLASSIFIED, deviation="independence")
def phi(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The correlation of the two sides. 0 means no link."""
    return excess(n, n_a, n_b, n_ab) / sqrt(n_a * n_b * (n - n_a) * (n - n_b))


@measure(range=(-inf, 1), source=CLASSIFIED, deviation="independence")
def loevinger(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The share of the counter-examples expected by chance that the rule avoids."""
    return excess(n, n_a, n_b, n_ab) / (n_a * (n - n_b))


@measure(range=(0, inf), source=CLASSIFIED, deviation="independence")
def conviction(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """How many times more counter-examples chance would give. 1 means no link."""
    return ratio(n_a * (n - n_b), n * (n_a - n_ab))


@measure(range=(0, inf), source=CLASSIFIED, deviation="independence")
def odds_ratio(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The odds of the consequent with the antecedent, over its odds without it."""
    return ratio(n_ab * (n - n_a - n_b + n_ab), (n_a - n_ab) * (n_b - n_ab))


@measure(range=(0, inf), source=CLASSIFIED, deviation="independence")
def odds_multiplier(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The odds of the consequent with the antecedent, over its odds in all baskets."""
    return ratio(n_ab * (n - n_b), n_b * (n_a - n_ab))


def doubt_removed(hits: float, cases: float, marked: float, n: float, gain: float) -> float:
    """`1 - R(hits / cases) / R(marked / n)`, where R is entropy in bits, but 1 up to one half.

    `gain` is the first share less the second, and is positive.
    """
    if 2 * marked <= n:
        return imbalance(hits, cases - hits) / log(2) if 2 * hits > cases else 0.0
    divergence = deviance(hits, cases * marked / n) + deviance(cases - hits, cases * (n - marked) / n)
    return min((divergence / cases + gain * log(marked / (n - marked))) / entropy(marked, n - marked), 1.0)


@measure(range=(0, 1), source=_SECOND_HAND, is_costly=True, deviation="independence")
def tic(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The share of the doubt about their conclusions that the rule and its contrapositive remove."""
    not_b = n - n_b
    if n_a == 0 or not_b == 0:
        return nan
    surplus = rule_interest(n, n_a, n_b, n_ab)
    if surplus <= 0:
        return 0.0
    forward = doubt_removed(n_ab, n_a, n_b, n, surplus / n_a)
    return sqrt(forward * doubt_removed(not_b - n_a + n_ab, not_b, n - n_a, n, surplus / not_b))


@measure(
    range=(-inf, inf),
    higher_is_better=False,
    source=CLASSIFIED,
    deviation="independence",
    nature="statistical",
)
def implication_index(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """Counter-examples above what chance would give, in standard deviations. Lower is better."""
    return (0 - excess(n, n_a, n_b, n_ab)) / sqrt(n * n_a * (n - n_b))


@measure(range=(0, 1), source=CLASSIFIED, is_costly=True, deviation="independence", nature="statistical")
def implication_intensity(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The chance that independent sides would give more counter-examples than the rule has."""
    return nan if n == 0 else poisson_from(n_a - n_ab + 1, n_a * (n - n_b) / n)


@measure(
    range=(0, 1),
    source=f"Gras and others, as described in {BLANCHARD}",
    is_costly=True,
    deviation="independence",
    nature="statistical",
)
def entropic_intensity(n: float, n_a: float, n_b: float, n_ab: float, omega: float) -> float:
    """Implication intensity tempered by inclusion, so that it still tells rules apart on large data."""
    return sqrt(implication_intensity(n, n_a, n_b, n_ab) * inclusion(n, n_a, n_b, n_ab, omega))


@measure(
    range=(0, 1),
    source="Gras and others, with the formula of rchic 0.27",
    is_costly=True,
    deviation="independence",
    nature="statistical",
)
def implifiance(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """Implication intensity tempered by the confidences of the rule and of its contrapositive."""
    not_b = n - n_b
    if n_a == 0 or not_b == 0:
        return nan
    confidences = n_ab * (not_b - n_a + n_ab) / (n_a * not_b)
    return implication_intensity(n, n_a, n_b, n_ab) * sqrt(sqrt(confidences))


@measure(range=(0, 1), source=_SECOND_HAND, is_costly=True, deviation="independence", nature="statistical")
def likelihood_of_link(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The chance that independent sides would give fewer examples than the rule has."""
    return nan if n == 0 else poisson_below(n_ab, n_a * n_b / n)


@measure(range=(-inf, inf), source=CLASSIFIED, deviation="independence", nature="statistical")
def oriented_chi2(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """Examples above what chance would give, in standard deviations."""
    return excess(n, n_a, n_b, n_ab) / sqrt(n * n_a * n_b)


@measure(range=(-inf, inf), source=CLASSIFIED, deviation="independence", nature="statistical")
def rule_interest(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The number of examples above what chance would give."""
    return excess(n, n_a, n_b, n_ab) / n


@measure(range=(-0.25, 0.25), source=ARULES_CODE, deviation="independence")
def leverage(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """Examples above what chance would give, as a share of all baskets."""
    return excess(n, n_a, n_b, n_ab) / (n * n)


@measure(range=(0, inf), source=ARULES_CODE, deviation="independence", nature="statistical")
def chi_squared(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The chi-squared statistic of the two sides. It is high for repulsion as for attraction."""
    return n * phi(n, n_a, n_b, n_ab) ** 2


@measure(
    range=(0, 1),
    higher_is_better=False,
    source=ARULES_CODE,
    is_costly=True,
    has_plain_form=False,
    deviation="independence",
    nature="statistical",
)
def fisher_p(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The chance that independent sides would meet at least this often. Lower is better."""
    return hypergeometric_from(n, n_a, n_b, n_ab)

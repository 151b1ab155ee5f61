"""Classic measures of association in a two-by-two table.

Differences are taken between shares, or between products of cells that the divisor bounds, so that
the digits lost near independence are far below the accuracy required.
"""

from math import inf, log, sqrt

from rulesql.measures.arithmetic import ratio
from rulesql.measures.formulas.independence import chi_squared, lift
from rulesql.measures.formulas.sources import ARULES, ARULES_CODE, MLXTEND
from rulesql.measures.registry import measure
from rulesql.measures.tails import hypergeometric_99th, hypergeometric_from, normal_above


def concordant(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The baskets with both sides, times those with neither."""
    return n_ab * (n - n_a - n_b + n_ab)


def discordant(n_a: float, n_b: float, n_ab: float) -> float:
    """The baskets with only the antecedent, times those with only the consequent."""
    return (n_a - n_ab) * (n_b - n_ab)


def contrast(one: float, other: float) -> float:
    """The difference of two amounts over their sum."""
    return (one - other) / (one + other)


@measure(range=(-1, 1), deviation="independence", source=ARULES)
def added_value(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """Confidence less the share of all baskets that hold the consequent. 0 means no link."""
    return n_ab / n_a - n_b / n


@measure(range=(-1, inf), deviation="independence", source=ARULES)
def varying_liaison(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """Lift less 1. 0 means no link."""
    return lift(n, n_a, n_b, n_ab) - 1


@measure(range=(-1, 1), deviation="independence", source=ARULES)
def confidence_difference(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The consequent's share among baskets with the antecedent, less its share among the others."""
    return n_ab / n_a - (n_b - n_ab) / (n - n_a)


@measure(range=(0, inf), deviation="independence", source=ARULES)
def relative_risk(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """How many times more common the consequent is with the antecedent than without it."""
    return ratio(n_ab * (n - n_a), n_a * (n_b - n_ab))


@measure(
    range=(-inf, inf), is_costly=True, deviation="independence", nature="statistical", source=ARULES_CODE
)
def importance(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The base-10 logarithm of relative risk, with one basket added to each cell of the table."""
    return log((n_ab + 1) * (n - n_a + 2) / ((n_a + 2) * (n_b - n_ab + 1))) / log(10)


@measure(range=(-1, 1), deviation="independence", source=MLXTEND)
def zhang(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """From -1, when the sides never meet, to 1, when the consequent never comes without the antecedent."""
    inside = n_ab * (n - n_a)
    outside = n_a * (n_b - n_ab)
    return (inside - outside) / max(inside, outside)


@measure(range=(-1, 1), deviation="independence", source=ARULES)
def yule_q(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The odds ratio on a scale from -1 to 1. 0 means no link."""
    return contrast(concordant(n, n_a, n_b, n_ab), discordant(n_a, n_b, n_ab))


@measure(range=(-1, 1), deviation="independence", source=ARULES)
def yule_y(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The square root of the odds ratio on a scale from -1 to 1. 0 means no link."""
    # Uncompiled, `sqrt` would give Python floats, whose 0 / 0 raises.
    return contrast(concordant(n, n_a, n_b, n_ab) ** 0.5, discordant(n_a, n_b, n_ab) ** 0.5)


@measure(range=(-1, 1), deviation="independence", source=ARULES)
def kappa(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The share of the disagreements between the two sides, expected by chance, that do not occur."""
    return 1 - n * (n_a + n_b - 2 * n_ab) / (n_a * (n - n_b) + n_b * (n - n_a))


@measure(range=(0, inf), deviation="independence", source=ARULES)
def collective_strength(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The odds that the two sides agree, over those odds by chance. 1 means no link."""
    apart = n_a + n_b - 2 * n_ab
    return ratio(
        (n - apart) * (n_a * (n - n_b) + n_b * (n - n_a)), apart * (n_a * n_b + (n - n_a) * (n - n_b))
    )


@measure(range=(0, 1), deviation="independence", source=ARULES)
def relative_linkage(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The departure from independence, either way, as a share of the greatest that these sides allow."""
    surplus = concordant(n, n_a, n_b, n_ab) - discordant(n_a, n_b, n_ab)
    if surplus > 0:
        return surplus / min(n_a * (n - n_b), n_b * (n - n_a))
    return abs(surplus) / min(n_a * n_b, (n - n_a) * (n - n_b))


@measure(range=(0, 1), source=ARULES)
def goodman_kruskal_lambda(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The share of wrong guesses about the consequent that knowing the antecedent avoids."""
    wrong = min(n_ab, n_a - n_ab) + min(n_b - n_ab, n - n_a - n_b + n_ab)
    return 1 - wrong / min(n_b, n - n_b)


@measure(
    range=(0, 1),
    higher_is_better=False,
    is_costly=True,
    deviation="independence",
    nature="statistical",
    source=ARULES,
)
def chi_squared_p(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The approximate chance that independent sides would be so linked, either way. Lower is better."""
    return 2 * normal_above(sqrt(chi_squared(n, n_a, n_b, n_ab)))


@measure(
    range=(0, 1),
    is_costly=True,
    has_plain_form=False,
    deviation="independence",
    nature="statistical",
    source=ARULES,
)
def hyper_confidence(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The chance that independent sides would meet less often: 1 less Fisher's p-value."""
    rarer = min(n_a, n_b)
    return hypergeometric_from(n, rarer, n - max(n_a, n_b), rarer - n_ab + 1)


@measure(
    range=(0, inf),
    is_costly=True,
    has_plain_form=False,
    deviation="independence",
    nature="statistical",
    source=ARULES,
)
def hyper_lift(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """Examples over the count that independent sides pass once in 100 times at most. Above 1 is telling."""
    return ratio(n_ab, hypergeometric_99th(n, n_a, n_b))

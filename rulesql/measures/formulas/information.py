"""Measures of what the antecedent tells about the consequent, whether for it or against it."""

from math import exp, log, nan

from rulesql.measures.formulas.association import confidence_difference
from rulesql.measures.formulas.sources import ARULES
from rulesql.measures.registry import measure


@measure(range=(0, 0.5), deviation="independence", source=ARULES)
def gini(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The fall in the consequent's Gini impurity when baskets are split by the antecedent."""
    return 2 * n_a * (n - n_a) / (n * n) * confidence_difference(n, n_a, n_b, n_ab) ** 2


def evidence(cell: float, row: float, column: float, n: float) -> float:
    """`cell * ln(cell / expected)`, where independence would give `row * column / n`."""
    return cell * log(cell * n / (row * column)) if cell > 0 else 0.0


@measure(range=(0, exp(-1)), is_costly=True, deviation="independence", source=ARULES)
def j_measure(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """What seeing the antecedent tells about the consequent, in nats, times the antecedent's support."""
    return max(evidence(n_ab, n_a, n_b, n) + evidence(n_a - n_ab, n_a, n - n_b, n), 0.0) / n


def surprise(these: float, others: float) -> float:
    """`these * ln(1 + others / these)`, without the loss of adding a tiny share to 1."""
    if others * 1e5 < these:
        return others * (1 - others / these / 2)
    return these * log(1 + others / these) if these > 0 else 0.0


def doubt(these: float, others: float) -> float:
    """The entropy of a split into two counts, in nats, times their sum."""
    return surprise(these, others) + surprise(others, these)


def doubt_left(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The entropy of b once a is known, as a share of the entropy of b."""
    return (doubt(n_ab, n_a - n_ab) + doubt(n_b - n_ab, n - n_a - n_b + n_ab)) / doubt(n_b, n - n_b)


@measure(range=(0, 1), is_costly=True, deviation="independence", source=ARULES)
def mutual_information(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """The information that the two sides share, as a part of the smaller of their entropies."""
    if min(n_a, n - n_a, n_b, n - n_b) == 0:
        return nan
    return 1 - min(doubt_left(n, n_a, n_b, n_ab), doubt_left(n, n_b, n_a, n_ab), 1.0)

"""Which p-values stand once the number of tests is allowed for."""

import numpy as np

from rulesql.measures import REGISTRY
from rulesql.mining.coded_rules import CodedRules
from rulesql.options.mining import Significance

_MOST_TESTS = 10**300  # that a double holds


def is_stepwise(significance: Significance) -> bool:
    """Whether `cutoff` depends on the p-values."""
    return significance.method in ("holm", "bh")


def p_values_of(rules: CodedRules, significance: Significance) -> np.ndarray:
    if significance.test == "fisher":
        return rules.scores(REGISTRY["fisher_p"])
    return 10 ** rules.scores(REGISTRY["ipee_log10_p"])


def cutoff(p_values: np.ndarray, tests: int, significance: Significance) -> float:
    """The largest p-value that stands, or -1. The tests without a p-value count as failed ones."""
    alpha = significance.alpha
    assert alpha is not None
    total = float(min(max(tests, 1), _MOST_TESTS))
    if significance.method == "none":
        return alpha
    if significance.method == "bonferroni":
        return alpha / total
    ordered = np.sort(p_values[p_values <= alpha])
    ranks = np.arange(1, len(ordered) + 1)
    if significance.method == "holm":
        standing = np.logical_and.accumulate(ordered <= alpha / (total - ranks + 1))
    else:
        standing = ordered <= alpha * ranks / total
    return float(ordered[standing].max(initial=-1))

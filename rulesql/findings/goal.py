"""Which rules a search wants, and what that asks of a branch."""

from typing import NamedTuple

import numpy as np

from rulesql.findings.levels import Levels
from rulesql.findings.projection import SLACK
from rulesql.findings.segment import Segment
from rulesql.runtime.jit import step

BY_EVIDENCE, BY_EXCESS, BY_VALUE = range(3)
# The sieves add in another order than the tests do, so they ask for this much less.
ROUNDING = 1 - 1e-7


class Goal(NamedTuple):
    """Which rules are wanted.

    Attributes:
        required: The items that every antecedent holds.
        ranking: What a rule's score is: `BY_EVIDENCE`, `BY_EXCESS` or `BY_VALUE`.
        keeps_compounds: Whether a rule may be one that `is_compound`.
        ceiling: The rules that score this much are known already.
        reads_rows: Whether to project by rows, and not by columns.
        max_words: The largest projection that one thread may hold.
    """

    levels: Levels
    required: np.ndarray
    max_len: int
    ranking: int
    keeps_compounds: bool
    ceiling: float
    reads_rows: bool
    max_words: int


class Demand(NamedTuple):
    """What a rule needs, at the least, to pass the tests and to reach the bar."""

    evidence: float
    excess: float
    weight: float
    examples: float


@step
def demand_for(segment: Segment, goal: Goal, bar: float, consequent: int, length: int) -> Demand:
    """For the rules of `consequent` with `length` items or more, which must score at least `bar`."""
    least_evidence = goal.levels.critical[length]
    least_excess = 0.0
    if goal.ranking == BY_EVIDENCE:
        least_evidence = max(least_evidence, bar)
    elif goal.ranking == BY_EXCESS:
        least_excess = max(least_excess, bar)
    elif bar > 0:
        least_excess = bar / max(segment.items.top_values[consequent], 0.0)
    return Demand(
        ROUNDING * least_evidence,
        ROUNDING * least_excess,
        ROUNDING * max(least_evidence - SLACK, least_excess),
        ROUNDING * max(goal.levels.z**2, least_excess, 1.0),
    )

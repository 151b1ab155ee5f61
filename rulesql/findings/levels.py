"""How much evidence each test asks for, given how many rules could have been found."""

from collections import Counter
from collections.abc import Sequence
from math import comb, log
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

# The further tests meet only rules that stand out. Their number goes by the items, and is at least this.
_FEWEST_TESTS = 200
# Any item can join each true rule, and the longer rule then stands out too. This allows for so many of them.
_TRUE_RULES = 10


class Choices(NamedTuple):
    """How many of a segment's items may be only in an antecedent, on either side, or only a consequent."""

    left: int
    either: int
    right: int


class Levels(NamedTuple):
    """What the tests ask for.

    Attributes:
        critical: (max_len + 1,) The least evidence for a rule, by its number of items. It never falls.
        further: The least evidence in each further test of a rule that has passed that one.
        z: The same for `customer_z`, or 0 without customers.
    """

    critical: np.ndarray
    further: float
    z: float

    @property
    def max_len(self) -> int:
        return len(self.critical) - 1


def possible_rules(segments: Sequence[Choices], n_required: int, max_len: int) -> list[int]:
    """The rules of at most 0, 1, ..., `max_len` items, whose antecedents also hold `n_required` fixed items.

    >>> possible_rules([Choices(left=0, either=4, right=0)], 0, 3)
    [0, 0, 12, 24]
    """
    totals = [0, 0]
    for length in range(2, max_len + 1):
        free = length - 1 - n_required
        total = totals[-1]
        for (left, either, right), times in Counter(segments).items():
            if free >= 0:
                total += times * right * comb(left + either, free)
                total += times * either * comb(max(left + either - 1, 0), free)
        totals.append(total)
    return totals


def make_levels(alpha: float, rules: Sequence[int], n_items: int, has_customers: bool) -> Levels:
    """Share `alpha` evenly among the lengths, and then among the `possible_rules` (Webb's layered levels)."""
    n_lengths = len(rules) - 2
    critical = np.array([log(n_lengths * max(count, 1)) - log(alpha) for count in rules])
    further = -log(alpha / max(_TRUE_RULES * n_items, _FEWEST_TESTS))
    z = -NormalDist().inv_cdf(alpha / max(n_items, _FEWEST_TESTS)) if has_customers else 0.0
    return Levels(critical, further, z)

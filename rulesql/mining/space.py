"""The number of rules that a search could have found, which a correction for many tests needs."""

from collections import Counter
from math import comb

import numpy as np

from rulesql.baskets import Baskets
from rulesql.mining.kernels.rules import MAX_SIZE
from rulesql.mining.plan import Roles, items_by_segment


def possible_rules(baskets: Baskets, roles: Roles) -> int:
    """Count the rules that the constraints allow over the items of each segment, frequent or not."""
    _, code, segment = items_by_segment(baskets)
    is_free = ~np.isin(code, roles.required)
    antecedes = roles.antecedes[code] & is_free
    concludes = roles.concludes[code] & is_free

    def by_segment(is_counted: np.ndarray) -> list[int]:
        return np.bincount(segment[is_counted], minlength=len(baskets.sizes)).tolist()

    left = by_segment(antecedes & ~concludes)
    either = by_segment(antecedes & concludes)
    right = by_segment(concludes & ~antecedes)
    alike = Counter(zip(left, either, right, strict=True))  # many segments have the same numbers of items
    return sum(n_segments * _rules_over(roles, *n_items) for n_items, n_segments in alike.items())


def _rules_over(roles: Roles, left: int, either: int, right: int) -> int:
    """The rules over these numbers of items for the antecedent only, either side, and the consequent only."""
    room = min(roles.max_len - len(roles.required), MAX_SIZE)
    shortest_antecedent = 0 if len(roles.required) else 1
    total = 0
    for consequent_size in range(1, min(roles.max_consequent, room) + 1):
        for from_either in range(min(consequent_size, either) + 1):
            consequents = comb(either, from_either) * comb(right, consequent_size - from_either)
            for antecedent_size in range(shortest_antecedent, room - consequent_size + 1):
                total += consequents * comb(left + either - from_either, antecedent_size)
    return total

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
    free = ~np.isin(code, roles.required)
    antecedes, concludes = roles.antecedes[code] & free, roles.concludes[code] & free
    kinds = (antecedes & ~concludes, antecedes & concludes, concludes & ~antecedes)
    tallies = (np.bincount(segment[kind], minlength=len(baskets.sizes)).tolist() for kind in kinds)
    return sum(times * _rules(roles, *sizes) for sizes, times in Counter(zip(*tallies, strict=True)).items())


def _rules(roles: Roles, left: int, either: int, right: int) -> int:
    """With these numbers of items for the antecedent only, for either side, and for the consequent only."""
    room = min(roles.max_len - len(roles.required), MAX_SIZE)
    shortest = 0 if len(roles.required) else 1
    return sum(
        comb(either, shared) * comb(right, size - shared) * comb(left + either - shared, others)
        for size in range(1, min(roles.max_consequent, room) + 1)
        for shared in range(min(size, either) + 1)
        for others in range(shortest, room - size + 1)
    )

"""The least count that a rule needs in each segment: its floor.

A floor comes from the thresholds. In a search for the best rules it comes from a bound instead: once the top
is full, a rule with too few examples cannot enter it, even without a single counter-example.
"""

import numpy as np

from rulesql.baskets import Baskets
from rulesql.measures import Measure
from rulesql.mining.plan import Roles, baskets_holding
from rulesql.options.mining import Support
from rulesql.ruletable.ranking import merits

# For these, no rule with m examples beats the one whose sides are both held by just those m baskets, and
# that rule is poor while m is small. Lift or confidence, say, is at its best with a single basket.
BOUNDED_MEASURES = (
    "entropic_intensity",
    "fisher_p",
    "hyper_confidence",
    "implication_index",
    "implication_intensity",
    "ip3e",
    "ipee",
    "ipee_log10_p",
    "laplace",
    "leverage",
    "likelihood_of_link",
    "rule_interest",
    "rule_power_factor",
    "support",
)
_HIGHEST_FLOOR = 2**31 - 1  # the kernels count in int32, and no source has more baskets


def threshold_floors(baskets: Baskets, roles: Roles, support: Support) -> np.ndarray:
    """The floors that `min_count` and `min_support` set.

    The default share is one of the baskets that the constraints leave, so that a rare item has rules.
    """
    sizes = _eligible_baskets(baskets, roles) if support.is_default else baskets.sizes
    distinct, which = np.unique(sizes, return_inverse=True)
    floors = [min(support.least_count(int(size)), _HIGHEST_FLOOR) for size in distinct]
    return np.array(floors, np.int32)[which]


def bounded_floors(baskets: Baskets, measure: Measure, bars: np.ndarray, floors: np.ndarray) -> np.ndarray:
    """For each segment, the fewest examples with which a rule could reach its bar; at most its floor."""
    segment = np.repeat(np.arange(len(floors)), floors - 1)
    examples = np.arange(len(segment)) - np.searchsorted(segment, segment) + 1.0
    most = baskets.sizes[segment].astype(np.float64)
    sizes = [most]
    if baskets.unknowns is not None and baskets.has_unknowns:
        # A rule is counted over fewer rows. Its score is best at either end, or, as for leverage, at 2m.
        incomplete = np.bincount(baskets.segment[np.unique(baskets.unknowns.baskets)], minlength=len(floors))
        fewest = np.maximum(most - incomplete[segment], examples)
        sizes += [fewest, np.clip(2 * examples, fewest, most), np.clip(examples + 1, fewest, most)]

    reaches = np.zeros(len(segment), bool)
    for n in sizes:
        best = merits(measure, [n, examples, examples, examples])
        reaches |= ~(best < bars[segment])
    needed = floors.copy()
    np.minimum.at(needed, segment[reaches], examples[reaches].astype(needed.dtype))
    return needed


def _eligible_baskets(baskets: Baskets, roles: Roles) -> np.ndarray:
    """In each segment, the number of baskets that hold what the constraints ask of a rule."""
    eligible = np.ones(len(baskets), bool)
    if len(roles.required):
        eligible &= baskets_holding(baskets, np.isin(baskets.items, roles.required), len(roles.required))
    for side in roles.narrowed_sides:
        eligible &= baskets_holding(baskets, side[baskets.items], 1)
    return np.bincount(baskets.segment[eligible], minlength=len(baskets.sizes))

"""The family of a finding: further items that go with both of its sides, such as a mug's other colours.

A family of seven has 21 pairs and many more triples. They are listed as one finding, which names the rest.
"""

import numpy as np

from rulesql.findings.bitsets import count_bits, item_overlap
from rulesql.findings.evidence import evidence
from rulesql.findings.expected import Scratch, load_rule
from rulesql.findings.levels import Levels
from rulesql.findings.segment import Segment, are_related
from rulesql.runtime.jit import kernel, step

# Each of these is a share beyond chance, as `_beyond_chance` gives it.
OF_EXAMPLES = 0.1  # of the baskets with both sides, those that hold the item
OF_ONE_SIDE = 0.1  # of the baskets with one side alone, those that hold it, relative to the share above
OF_OWN_BASKETS = 0.2  # of the item's own baskets, those that hold either side

_BOTH, _ANTECEDENT_ONLY, _CONSEQUENT_ONLY = range(3)


@kernel
def find_family(segment: Segment, rule: np.ndarray, levels: Levels, scratch: Scratch) -> np.ndarray:
    """For each item, whether it is in the family of `rule`. Chance is the item's rate in a basket's cell."""
    load_rule(segment, rule, scratch)
    parts = np.empty((3, len(scratch.hits)), np.uint64)
    for word in range(len(scratch.hits)):
        parts[_BOTH, word] = scratch.holders[word] & scratch.hits[word]
        parts[_ANTECEDENT_ONLY, word] = scratch.holders[word] & ~scratch.hits[word]
        parts[_CONSEQUENT_ONLY, word] = ~scratch.holders[word] & scratch.hits[word]
    sizes = np.empty(3, np.int64)
    shares = np.empty(parts.shape)
    for part in range(3):
        sizes[part] = count_bits(parts[part])
        _share_of_cells(segment, parts[part], shares[part])

    columns, everyone = segment.columns, segment.known[0]
    in_family = np.zeros(len(segment.items.counts), np.bool_)
    for item in range(len(in_family)):
        count = segment.items.counts[item]
        if count < OF_EXAMPLES * sizes[_BOTH] or _is_related_to_any(segment, item, rule):
            continue
        observed, _ = item_overlap(columns, item, parts[_BOTH], shares[_BOTH])
        if observed < OF_EXAMPLES * sizes[_BOTH]:
            continue
        _, expected = item_overlap(columns, item, everyone, shares[_BOTH])
        of_examples = _beyond_chance(sizes[_BOTH], observed, expected)
        if of_examples < OF_EXAMPLES:
            continue
        goes_with_each_side = True
        for part in (_ANTECEDENT_ONLY, _CONSEQUENT_ONLY):
            observed_here, _ = item_overlap(columns, item, parts[part], shares[part])
            _, expected_here = item_overlap(columns, item, everyone, shares[part])
            if _beyond_chance(sizes[part], observed_here, expected_here) < OF_ONE_SIDE * of_examples:
                goes_with_each_side = False
            observed += observed_here
            expected += expected_here
        in_family[item] = (
            goes_with_each_side
            and _beyond_chance(count, observed, expected) >= OF_OWN_BASKETS
            and evidence(count, observed, expected) >= levels.critical[2]
        )
    return in_family


@step
def _beyond_chance(baskets: int, observed: int, expected: float) -> float:
    """0 if `observed` of the `baskets` is as expected, and 1 if it is all of them."""
    if observed == baskets:
        return 1.0
    return (observed - expected) / (baskets - expected)


@step
def _share_of_cells(segment: Segment, baskets: np.ndarray, shares: np.ndarray) -> None:
    """For each word, write the share of its cell that is in the bitset `baskets`."""
    starts = segment.cells.starts
    for cell in range(len(starts) - 1):
        first, end = starts[cell], starts[cell + 1]
        shares[first:end] = count_bits(baskets[first:end]) / count_bits(segment.known[0, first:end])


@step
def _is_related_to_any(segment: Segment, item: int, rule: np.ndarray) -> bool:
    for other in rule:  # noqa: SIM110 (numba has no generators)
        if are_related(segment.items, item, other):
            return True
    return False

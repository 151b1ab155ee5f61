"""How C4.5 chooses the test at a node (Quinlan 1993, with the 1996 rule for numeric tests).

Counts are sums of weights. Information is in bits times weight, so that it adds up over branches.
"""

import math
from typing import NamedTuple

import numpy as np

from rulesql.learners.cells import Cells, Node, tabulate
from rulesql.learners.examples import Examples
from rulesql.learners.tree import NO_TEST
from rulesql.runtime.jit import inlined, int64, step

_TIE = 1e-9  # sums of weights that differ by less are equal
_GAIN_SLACK = 1e-3  # C4.5's allowance below the average gain
_MOST_REQUIRED = 25.0  # the weight that a side of a cut can be asked to have


class Criteria(NamedTuple):
    """What is the same at every node of a tree."""

    min_cases: float
    is_averaged: np.ndarray  # (n_attributes,): whether its gain counts toward the average


class _Tallies(NamedTuple):
    """By class, over the rows at a node whose value of one attribute is known."""

    known: np.ndarray  # their weight
    below: np.ndarray  # the weight below a cut, or in one branch; zeros at first
    terms: np.ndarray  # the `_bits` of the weight below, plus those of the weight above


@step
def _bits(weight: float, table: np.ndarray) -> float:
    """weight * log2(weight), from `table` if the weight is whole."""
    whole = np.uint64(int(weight))
    if int(weight) == weight and whole < np.uint64(len(table)):
        return table[whole]
    return weight * math.log2(weight) if weight > 0 else 0.0


@step
def _numeric_test(
    cells: Cells, n: int, tallies: _Tallies, least: float, bits: np.ndarray
) -> tuple[float, float, int]:
    """Find the cut that leaves the least information, among those with `least` weight on each side.

    Returns the information that remains plus the price of choosing a cut, the sum of `_bits` over the two
    sides, and the first cell above the cut.
    """
    known = 0.0
    class_bits = 0.0
    for c in range(len(tallies.known)):
        known += tallies.known[c]
        class_bits += tallies.terms[c]
    best = np.inf
    best_sides = 0.0
    best_at = 0
    below = 0.0
    n_cuts = 0
    for at in range(n - 1):
        c = cells.classes[at]
        tallies.below[c] += cells.weights[at]
        below += cells.weights[at]
        term = _bits(tallies.below[c], bits) + _bits(tallies.known[c] - tallies.below[c], bits)
        class_bits += term - tallies.terms[c]
        tallies.terms[c] = term
        if cells.codes[at] != cells.codes[at + 1] and min(below, known - below) >= least - _TIE:
            n_cuts += 1
            sides = _bits(below, bits) + _bits(known - below, bits)
            if sides - class_bits < best - _TIE * known:
                best = sides - class_bits
                best_sides = sides
                best_at = at + 1
    return best + math.log2(max(n_cuts, 1)), best_sides, best_at


@step
def _categorical_test(
    cells: Cells, n: int, tallies: _Tallies, least: float, bits: np.ndarray
) -> tuple[float, float]:
    """As `_numeric_test`, for a branch per value, two of which need `least` weight."""
    branch_bits = 0.0
    class_bits = 0.0
    branch = 0.0
    n_large = 0
    for at in range(n):
        tallies.below[cells.classes[at]] += cells.weights[at]
        branch += cells.weights[at]
        if at + 1 == n or cells.codes[at + 1] != cells.codes[at]:
            for c in range(len(tallies.below)):
                class_bits += _bits(tallies.below[c], bits)
                tallies.below[c] = 0.0
            branch_bits += _bits(branch, bits)
            n_large += branch >= least - _TIE
            branch = 0.0
    remaining = branch_bits - class_bits if n_large >= 2 else np.inf
    return remaining, branch_bits


@step
def _start_tallies(cells: Cells, n: int, tallies: _Tallies, bits: np.ndarray) -> tuple[float, float]:
    """Returns the weight of the cells, and the information in their classes."""
    for c in range(len(tallies.known)):
        tallies.known[c] = 0.0
        tallies.below[c] = 0.0
    for at in range(n):
        tallies.known[cells.classes[at]] += cells.weights[at]
    known = 0.0
    class_bits = 0.0
    for c in range(len(tallies.known)):
        tallies.terms[c] = _bits(tallies.known[c], bits)
        known += tallies.known[c]
        class_bits += tallies.terms[c]
    return known, _bits(known, bits) - class_bits


@step
def _threshold(levels: np.ndarray, below: int, above: int) -> float:
    """The largest value of the whole training table that is not above the middle of the gap."""
    middle = levels[below] / 2 + levels[above] / 2
    while above - below > 1:
        probe = (below + above) // 2
        if levels[probe] <= middle:
            below = probe
        else:
            above = probe
    return levels[below]


@inlined
def choose_test(
    examples: Examples, node: Node, total: float, criteria: Criteria, cells: Cells
) -> tuple[int, float]:
    """Return the attribute to test, or `NO_TEST`, and its threshold. `total` is the weight of the node.

    Of the attributes with at least average gain, the best gain ratio wins.
    """
    bits = examples.bits
    n_attributes = len(examples.codes)
    tallies = _Tallies(np.zeros(node.n_classes), np.zeros(node.n_classes), np.zeros(node.n_classes))
    gains = np.zeros(n_attributes)
    ratios = np.zeros(n_attributes)
    thresholds = np.zeros(n_attributes)
    gain_sum = 0.0
    n_averaged = 0
    for j in range(n_attributes):
        n = tabulate(examples.codes[j], examples.n_codes[j], node, cells)
        if n == 0:
            continue
        known, information = _start_tallies(cells, n, tallies, bits)
        if examples.n_values[j]:
            remaining, branch_bits = _categorical_test(cells, n, tallies, criteria.min_cases, bits)
            if remaining == np.inf:
                continue
        else:
            least = max(criteria.min_cases, min(_MOST_REQUIRED, 0.1 * known / examples.n_classes))
            remaining, branch_bits, at = _numeric_test(cells, n, tallies, least, bits)
            if information - remaining <= _TIE:
                continue
            thresholds[j] = _threshold(examples.levels[j], int64(cells.codes[at - 1]), int64(cells.codes[at]))
        split_information = _bits(total, bits) - branch_bits - _bits(total - known, bits)
        gains[j] = (information - remaining) / total
        ratios[j] = (information - remaining) / split_information
        if criteria.is_averaged[j]:
            gain_sum += gains[j]
            n_averaged += 1
    best = NO_TEST
    best_ratio = 0.0
    if n_averaged:
        for j in range(n_attributes):
            if gains[j] >= gain_sum / n_averaged - _GAIN_SLACK and ratios[j] > best_ratio + _TIE:
                best = j
                best_ratio = ratios[j]
    return best, thresholds[best]

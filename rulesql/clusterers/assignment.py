"""Give rows to clusters by their cost: the E step.

Every inner loop runs along the rows and has no branch, so that it compiles to vector instructions. Sums
keep their written order, so that the labels do not depend on the width of those instructions.
"""

import math

import numpy as np

from rulesql.clusterers.model import ATTRIBUTE_MULTIPLE, Model, Points
from rulesql.runtime.jit import kernel, step

_BLOCK = 256  # rows whose costs stay in the processor's first cache
_FAR = 16.0  # a cluster this much costlier than the best has a share below 1e-6, taken as none
_HUGE = 1e250


@kernel
def assign(points: Points, model: Model, soft: bool, labels: np.ndarray, memberships: np.ndarray) -> float:
    """Fill each row's cheapest cluster, and return the total cost.

    Args:
        labels: (padded n_rows,)
        memberships: (n_clusters, padded n_rows). If `soft`, it gets each row's share in every cluster.
    """
    least = np.empty(_BLOCK)
    mass = np.empty(_BLOCK)
    total = 0.0
    product = 1.0  # of the masses, which spares a logarithm for each row
    for first in range(0, points.n_rows, _BLOCK):
        end = min(first + _BLOCK, len(labels))
        best = labels[first:end]
        for i in range(len(best)):
            least[i] = np.inf
            best[i] = 0
            mass[i] = 0.0
        for c in range(len(model.size)):
            costs = memberships[c, first:end]
            _fill_costs(points, model, c, first, costs)
            for i in range(len(costs)):
                is_better = costs[i] < least[i]
                best[i] = c if is_better else best[i]
                least[i] = costs[i] if is_better else least[i]
        n_real = min(end, points.n_rows) - first
        for i in range(n_real):
            total += least[i]
        if soft:
            _share_out(memberships, first, end, least, mass)
            for i in range(n_real):
                product *= mass[i]
                if product > _HUGE:
                    total -= math.log(product)
                    product = 1.0
    return total - math.log(product)


@step
def _fill_costs(points: Points, model: Model, c: int, first: int, costs: np.ndarray) -> None:
    """The cost in cluster `c` of the rows from `first` on."""
    mean, precision, offset = model.mean[c], model.precision[c], model.offset[c]
    constant = model.bias[c]
    for j in range(points.n_numeric):
        constant += offset[j]
    for i in range(len(costs)):
        costs[i] = constant
    # Four attributes at a time, so that each cost is loaded and stored a quarter as often.
    for j in range(0, len(points.numbers), ATTRIBUTE_MULTIPLE):
        x0, mean0, precision0 = points.numbers[j, first:], mean[j], precision[j]
        x1, mean1, precision1 = points.numbers[j + 1, first:], mean[j + 1], precision[j + 1]
        x2, mean2, precision2 = points.numbers[j + 2, first:], mean[j + 2], precision[j + 2]
        x3, mean3, precision3 = points.numbers[j + 3, first:], mean[j + 3], precision[j + 3]
        for i in range(len(costs)):
            pair = precision0 * (x0[i] - mean0) ** 2 + precision1 * (x1[i] - mean1) ** 2
            costs[i] += pair + (precision2 * (x2[i] - mean2) ** 2 + precision3 * (x3[i] - mean3) ** 2)
    for at in range(len(points.incomplete)):  # a missing number was charged as a zero
        j = points.incomplete[at]
        refund = precision[j] * mean[j] ** 2 + offset[j]
        is_missing = points.is_missing[at, first:]
        for i in range(len(costs)):
            costs[i] -= refund * is_missing[i]
    penalty = model.penalty[c]
    for j in range(len(points.codes)):
        codes = points.codes[j, first : first + len(costs)]
        for i in range(len(codes)):
            costs[i] += penalty[codes[i]]


@step
def _share_out(memberships: np.ndarray, first: int, end: int, least: np.ndarray, mass: np.ndarray) -> None:
    """Turn the costs of a block of rows into shares, in proportion to exp(-cost). `mass` holds zeros."""
    for c in range(len(memberships)):
        shares = memberships[c, first:end]
        for i in range(len(shares)):
            excess = shares[i] - least[i]
            shares[i] = _exp(-excess) if excess < _FAR else 0.0
            mass[i] += shares[i]
    for c in range(len(memberships)):
        shares = memberships[c, first:end]
        for i in range(len(shares)):
            shares[i] /= mass[i]


@step
def _exp(x: float) -> float:
    """exp(x) from -16 to 0, to ten digits, as exp(x / 64) ** 64. The library's has no vector form."""
    y = x / 64
    high_terms = 1 / 120 + y * (1 / 720 + y * (1 / 5040 + y * (1 / 40320 + y * (1 / 362880))))
    power = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * high_terms))))
    for _ in range(6):
        power *= power
    return power

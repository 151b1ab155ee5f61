"""The loop that k-means, LAC, SSC and SuSE share.

In all four, the cost of a row in a cluster is a sum over the attributes: a weighted square for a number,
and a looked-up penalty for a category. A missing value costs nothing. They alternate between giving rows
to clusters by cost and summarising each cluster, and differ only in the costs drawn from the summaries.
"""

import math
from typing import NamedTuple

import numpy as np

from rulesql.runtime.jit import kernel, step, subroutine

VARIANCE_FLOOR = 1e-3  # as a share of the column's variance
_BLOCK = 256  # rows whose costs stay in the processor's first cache
_FAR = 16.0  # a cluster this much costlier than the best has a share below 1e-6, taken as none


class Points(NamedTuple):
    """Rows to cluster. Attributes are numbered with the numeric ones first."""

    numbers: np.ndarray  # standardised; NaN if missing
    by_column: np.ndarray  # `numbers` transposed, so that either loop runs along memory
    codes: np.ndarray  # a category's position among the categories of all attributes; -1 if missing
    starts: np.ndarray  # where the categories of each categorical attribute start, and the last end
    frequencies: np.ndarray  # each category's share of its attribute, in the training rows


class Model(NamedTuple):
    """A row per cluster."""

    size: np.ndarray
    known: np.ndarray  # the rows in which each attribute is known
    mean: np.ndarray
    variance: np.ndarray
    shares: np.ndarray  # of each category
    weights: np.ndarray  # how much each attribute matters
    # A row costs bias + sum(precision * (number - mean)^2 + offset) + sum(penalty[code]).
    bias: np.ndarray
    precision: np.ndarray
    offset: np.ndarray
    penalty: np.ndarray


class Method(NamedTuple):
    """Which of the four algorithms to run."""

    soft: bool  # EM on likelihoods; otherwise a row belongs to its nearest centre alone
    h: float = math.inf  # hard: LAC's bandwidth; at infinity the weights are equal, which is k-means
    min_kept: int = 1 << 30  # soft: BIC chooses between these numbers of attributes for a cluster
    max_kept: int = 1 << 30


def empty_model(points: Points, n_clusters: int) -> Model:
    numeric, categories = points.numbers.shape[1], len(points.frequencies)
    attributes = numeric + points.codes.shape[1]
    widths = dict.fromkeys(("known", "weights"), attributes) | dict.fromkeys(
        ("shares", "penalty"), categories
    )
    widths |= dict.fromkeys(("mean", "variance", "precision", "offset"), numeric)
    tables = {name: np.zeros((n_clusters, width)) for name, width in widths.items()}
    return Model(size=np.zeros(n_clusters), bias=np.zeros(n_clusters), **tables)


@kernel
def assign(points: Points, model: Model, soft: bool, labels: np.ndarray, memberships: np.ndarray) -> float:
    """Fill each row's cheapest cluster and its share in every cluster; return the total cost."""
    n_clusters, total = len(model.size), 0.0
    costs = np.empty((n_clusters, _BLOCK))
    for first in range(0, len(labels), _BLOCK):
        n = min(_BLOCK, len(labels) - first)
        for c in range(n_clusters):
            for i in range(n):
                costs[c, i] = model.bias[c]
        for j in range(len(points.by_column)):
            column = points.by_column[j, first : first + n]
            for c in range(n_clusters):
                mean, precision, offset = model.mean[c, j], model.precision[c, j], model.offset[c, j]
                for i in range(n):
                    gap = column[i] - mean
                    costs[c, i] += 0.0 if math.isnan(gap) else precision * gap * gap + offset
        for i in range(n):
            row = first + i
            for j in range(points.codes.shape[1]):
                code = points.codes[row, j]
                for c in range(n_clusters if code >= 0 else 0):
                    costs[c, i] += model.penalty[c, code]
            best, least = 0, costs[0, i]
            for c in range(n_clusters):
                memberships[row, c] = 0.0
                if costs[c, i] < least:
                    best, least = c, costs[c, i]
            labels[row], memberships[row, best] = best, 1.0
            total += least
            mass = 1.0
            for c in range(n_clusters if soft else 0):
                if c != best and costs[c, i] < least + _FAR:
                    memberships[row, c] = math.exp(least - costs[c, i])
                    mass += memberships[row, c]
            if mass > 1:
                total -= math.log(mass)
                for c in range(n_clusters):
                    memberships[row, c] /= mass
    return total


@step
def summarise(points: Points, memberships: np.ndarray, model: Model) -> None:
    """Fill each cluster's size, means, variances and category shares. What it lacks is the table's."""
    numeric, numbers = points.numbers.shape[1], points.numbers
    size, known, mean, variance, shares = model.size, model.known, model.mean, model.variance, model.shares
    for c in range(len(size)):
        size[c] = 0.0
        for j in range(numeric):
            known[c, j] = mean[c, j] = variance[c, j] = 0.0
        for code in range(shares.shape[1]):
            shares[c, code] = 0.0
    for row in range(len(memberships)):
        for c in range(len(size)):
            share = memberships[row, c]
            if share == 0:
                continue
            size[c] += share
            for j in range(numeric):
                missing = math.isnan(numbers[row, j])
                value = 0.0 if missing else numbers[row, j]
                known[c, j] += 0.0 if missing else share
                mean[c, j] += share * value
                variance[c, j] += share * value * value
            for j in range(points.codes.shape[1]):
                if points.codes[row, j] >= 0:
                    shares[c, points.codes[row, j]] += share
    for c in range(len(size)):
        for j in range(numeric):
            mean[c, j] = mean[c, j] / known[c, j] if known[c, j] else 0.0
            variance[c, j] = max(variance[c, j] / known[c, j] - mean[c, j] ** 2, 0.0) if known[c, j] else 1.0
        for j in range(points.codes.shape[1]):
            count = 0.0
            for code in range(points.starts[j], points.starts[j + 1]):
                count += shares[c, code]
            known[c, numeric + j] = count
            for code in range(points.starts[j], points.starts[j + 1]):
                shares[c, code] = shares[c, code] / count if count else points.frequencies[code]


@step
def _set_distances(points: Points, model: Model, h: float) -> None:
    """Cost a row by its weighted squared distance to the centre, with categories as one-hot vectors."""
    numeric, weights = points.numbers.shape[1], model.weights
    for c in range(len(model.size)):
        least = np.inf
        for j in range(weights.shape[1]):  # first the dispersions, each relative to the whole table's
            if j < numeric:
                weights[c, j] = model.variance[c, j]
            else:
                purity = table_purity = 0.0
                for code in range(points.starts[j - numeric], points.starts[j - numeric + 1]):
                    purity += model.shares[c, code] ** 2
                    table_purity += points.frequencies[code] ** 2
                for code in range(points.starts[j - numeric], points.starts[j - numeric + 1]):
                    model.penalty[c, code] = 1 - 2 * model.shares[c, code] + purity
                weights[c, j] = (1 - purity) / (1 - table_purity)
            least = min(least, weights[c, j])
        total = 0.0
        for j in range(weights.shape[1]):
            weights[c, j] = math.exp((least - weights[c, j]) / h)
            total += weights[c, j]
        model.bias[c] = 0.0
        for j in range(weights.shape[1]):
            weights[c, j] /= total
            if j < numeric:
                model.precision[c, j], model.offset[c, j] = weights[c, j], 0.0
            else:
                for code in range(points.starts[j - numeric], points.starts[j - numeric + 1]):
                    model.penalty[c, code] *= weights[c, j]


@step
def _set_likelihoods(points: Points, model: Model) -> None:
    """Cost a row by minus its log-likelihood. A weight is what an attribute gains over the table's model."""
    numeric = points.numbers.shape[1]
    for c in range(len(model.size)):
        model.bias[c] = -math.log(model.size[c] / len(points.numbers)) if model.size[c] else np.inf
        for j in range(numeric):
            spread, variance = model.variance[c, j], max(model.variance[c, j], VARIANCE_FLOOR)
            model.precision[c, j], model.offset[c, j] = 0.5 / variance, 0.5 * math.log(variance)
            gain = 0.5 * (spread + model.mean[c, j] ** 2 - spread / variance) - model.offset[c, j]
            model.weights[c, j] = max(gain, 0.0) * model.known[c, j]
        for j in range(points.codes.shape[1]):
            known, gain = model.known[c, numeric + j], 0.0
            for code in range(points.starts[j], points.starts[j + 1]):
                if points.frequencies[code]:  # one imaginary row, spread as in the table, rules out zeros
                    smoothed = (model.shares[c, code] * known + points.frequencies[code]) / (known + 1)
                    model.penalty[c, code] = -math.log(smoothed)
                    gain += model.shares[c, code] * math.log(smoothed / points.frequencies[code])
            model.weights[c, numeric + j] = max(gain, 0.0) * known


@subroutine
def _select_attributes(points: Points, model: Model, min_kept: int, max_kept: int) -> float:
    """Keep the M attributes of most weight in each cluster, M by BIC; return BIC's price for them.

    The other attributes lose their weight and follow the whole table's distribution.
    """
    numeric, weights = points.numbers.shape[1], model.weights
    n_clusters, n_attributes = weights.shape
    ranks, gains, prices = np.empty(weights.shape, np.int64), np.zeros(n_attributes), np.zeros(n_attributes)
    for c in range(n_clusters):
        for j in range(n_attributes):
            rank = 0
            for other in range(n_attributes):
                rank += weights[c, other] >= weights[c, j] if other < j else weights[c, other] > weights[c, j]
            ranks[c, j] = rank
            free = 2 if j < numeric else points.starts[j - numeric + 1] - points.starts[j - numeric] - 1
            gains[rank] += weights[c, j]
            prices[rank] += 0.5 * free * math.log(len(points.numbers)) if model.size[c] else 0.0
    kept, kept_price, best, gain, price = 0, 0.0, -np.inf, 0.0, 0.0
    for m in range(1, min(max_kept, n_attributes) + 1):
        gain, price = gain + gains[m - 1], price + prices[m - 1]
        if m <= min_kept or gain - price > best:
            kept, kept_price, best = m, price, gain - price
    for c in range(n_clusters):
        for j in range(n_attributes):
            if ranks[c, j] < kept:
                continue
            weights[c, j] = 0.0
            if j < numeric:
                model.mean[c, j], model.precision[c, j], model.offset[c, j] = 0.0, 0.5, 0.0
            else:
                for code in range(points.starts[j - numeric], points.starts[j - numeric + 1]):
                    if points.frequencies[code]:
                        model.penalty[c, code] = -math.log(points.frequencies[code])
    return kept_price


@kernel
def converge(
    points: Points,
    model: Model,
    method: Method,
    max_iter: int,
    tolerance: float,
    labels: np.ndarray,
    memberships: np.ndarray,
) -> tuple[float, int]:
    """Iterate from `memberships` until the objective moves by `tolerance` a row or less.

    Returns the objective, for which lower is better, and the number of iterations.
    """
    objective, n_iter = np.inf, 0
    while n_iter < max_iter:
        previous, objective, n_iter = objective, 0.0, n_iter + 1
        summarise(points, memberships, model)
        if not method.soft:
            _set_distances(points, model, method.h)
            for c in range(len(model.size) if method.h < np.inf else 0):  # LAC rewards even weights
                for weight in model.weights[c]:
                    objective += method.h * model.size[c] * weight * math.log(weight) if weight else 0.0
        else:
            _set_likelihoods(points, model)
            if method.min_kept < model.weights.shape[1]:
                objective = _select_attributes(points, model, method.min_kept, method.max_kept)
        objective += assign(points, model, method.soft, labels, memberships)
        if abs(previous - objective) <= tolerance * len(labels):
            break
    return objective, n_iter


@kernel
def seed(points: Points, draws: np.ndarray, memberships: np.ndarray) -> None:
    """Give each row to the nearest of some well-spread rows, chosen by greedy k-means++.

    `draws` holds uniform numbers: a row per cluster, a column per candidate for its seed.
    """
    n = len(memberships)
    nearest, trial, best, labels = np.empty(n), np.empty(n), np.empty(n), np.empty(n, np.int64)
    for i in range(n):
        nearest[i] = 1e30  # equal, so that the first seed is drawn uniformly
    potential = 1e30 * n
    for c in range(len(draws)):
        least = np.inf
        for attempt in range(draws.shape[1] if c else 1):
            candidate, target = 0, draws[c, attempt] * potential
            while candidate < n - 1 and target >= nearest[candidate]:
                target, candidate = target - nearest[candidate], candidate + 1
            for i in range(n):
                trial[i] = 0.0
            for j in range(len(points.by_column)):
                centre = points.by_column[j, candidate]
                centre = 0.0 if math.isnan(centre) else centre
                for i in range(n):
                    gap = points.by_column[j, i] - centre
                    trial[i] += 0.0 if math.isnan(gap) else gap * gap
            total = 0.0
            for i in range(n):
                for j in range(points.codes.shape[1]):
                    trial[i] += 2.0 * (0 <= points.codes[i, j] != points.codes[candidate, j])
                total += min(trial[i], nearest[i])
            if total < least:
                least, best, trial = total, trial, best
        potential = least
        for i in range(n):
            if c == 0 or best[i] < nearest[i]:
                nearest[i], labels[i] = best[i], c
    for i in range(n):
        for c in range(len(draws)):
            memberships[i, c] = labels[i] == c

"""Draw each cluster's costs from its summaries: the second half of the M step, where the methods differ."""

import math

import numpy as np

from rulesql.clusterers.model import Method, Model, Points
from rulesql.runtime.jit import inlined, step

VARIANCE_FLOOR = 1e-3  # as a share of the column's variance


@step
def set_distances(points: Points, model: Model, h: float) -> float:
    """Cost a row by its weighted squared distance to the centre, with categories as one-hot vectors.

    Returns LAC's term of the objective, which rewards even weights.
    """
    n_numeric = points.n_numeric
    entropy_term = 0.0
    for c in range(len(model.size)):
        weights = model.weights[c]  # first the dispersions, each relative to the whole table's
        for j in range(n_numeric):
            weights[j] = model.variance[c, j]
        for j in range(len(points.codes)):
            purity = 0.0
            table_purity = 0.0
            for code in range(points.starts[j], points.starts[j + 1]):
                purity += model.shares[c, code] ** 2
                table_purity += points.frequencies[code] ** 2
            for code in range(points.starts[j], points.starts[j + 1]):
                model.penalty[c, code] = 1 - 2 * model.shares[c, code] + purity
            weights[n_numeric + j] = (1 - purity) / (1 - table_purity)
        if h < np.inf:
            entropy_term -= h * model.size[c] * _weigh_by_dispersion(weights, h)
        else:
            for j in range(len(weights)):
                weights[j] = 1 / len(weights)
        for j in range(n_numeric):
            model.precision[c, j] = weights[j]
        for j in range(len(points.codes)):
            for code in range(points.starts[j], points.starts[j + 1]):
                model.penalty[c, code] *= weights[n_numeric + j]
    return entropy_term


@step
def _weigh_by_dispersion(weights: np.ndarray, h: float) -> float:
    """Replace dispersions by weights in proportion to exp(-dispersion / h), and return their entropy."""
    least = np.inf
    for j in range(len(weights)):
        least = min(least, weights[j])
    total = 0.0
    for j in range(len(weights)):
        weights[j] = math.exp((least - weights[j]) / h)
        total += weights[j]
    entropy = 0.0
    for j in range(len(weights)):
        weights[j] /= total
        if weights[j] > 0:
            entropy -= weights[j] * math.log(weights[j])
    return entropy


@step
def set_likelihoods(points: Points, model: Model) -> None:
    """Cost a row by minus its log-likelihood. A weight is what an attribute gains over the table's model."""
    n_numeric = points.n_numeric
    for c in range(len(model.size)):
        model.bias[c] = -math.log(model.size[c] / points.n_rows) if model.size[c] else np.inf
        for j in range(n_numeric):
            spread = model.variance[c, j]
            variance = max(spread, VARIANCE_FLOOR)
            model.precision[c, j] = 0.5 / variance
            model.offset[c, j] = 0.5 * math.log(variance)
            gain = 0.5 * (spread + model.mean[c, j] ** 2 - spread / variance) - model.offset[c, j]
            model.weights[c, j] = max(gain, 0.0) * model.known[c, j]
        for j in range(len(points.codes)):
            known = model.known[c, n_numeric + j]
            gain = 0.0
            for code in range(points.starts[j], points.starts[j + 1]):
                if points.frequencies[code]:  # one imaginary row, spread as in the table, rules out zeros
                    smoothed = (model.shares[c, code] * known + points.frequencies[code]) / (known + 1)
                    model.penalty[c, code] = -math.log(smoothed)
                    gain += model.shares[c, code] * math.log(smoothed / points.frequencies[code])
            model.weights[c, n_numeric + j] = max(gain, 0.0) * known


@inlined
def select_attributes(points: Points, model: Model, method: Method) -> float:
    """Keep the M attributes of most weight in each cluster, M by BIC; return BIC's price for them."""
    n_clusters, n_attributes = model.weights.shape
    ranks = np.empty((n_clusters, n_attributes), np.int64)
    gain_by_rank = np.zeros(n_attributes)
    price_by_rank = np.zeros(n_attributes)
    price_of_parameter = 0.5 * math.log(points.n_rows)
    for c in range(n_clusters):
        for j in range(n_attributes):
            rank = _rank(model.weights[c], j)
            ranks[c, j] = rank
            gain_by_rank[rank] += model.weights[c, j]
            if model.size[c]:
                price_by_rank[rank] += price_of_parameter * _n_parameters(points, j)
    n_kept = 0
    kept_price = 0.0
    best_balance = -np.inf
    gain = 0.0
    price = 0.0
    for m in range(1, min(method.max_kept, n_attributes) + 1):
        gain += gain_by_rank[m - 1]
        price += price_by_rank[m - 1]
        if m <= method.min_kept or gain - price > best_balance:
            n_kept = m
            kept_price = price
            best_balance = gain - price
    for c in range(n_clusters):
        for j in range(n_attributes):
            if ranks[c, j] >= n_kept:
                _follow_the_table(points, model, c, j)
    return kept_price


@step
def _rank(weights: np.ndarray, j: int) -> int:
    """How many weights come before the j-th, from the largest down. Equal ones keep their order."""
    rank = 0
    for other in range(j):
        rank += weights[other] >= weights[j]
    for other in range(j, len(weights)):
        rank += weights[other] > weights[j]
    return rank


@step
def _n_parameters(points: Points, attribute: int) -> int:
    j = attribute - points.n_numeric
    return 2 if j < 0 else points.starts[j + 1] - points.starts[j] - 1


@step
def _follow_the_table(points: Points, model: Model, c: int, attribute: int) -> None:
    """Give an attribute of a cluster no weight, and the whole table's distribution."""
    model.weights[c, attribute] = 0.0
    j = attribute - points.n_numeric
    if j < 0:
        model.mean[c, attribute] = 0.0
        model.precision[c, attribute] = 0.5
        model.offset[c, attribute] = 0.0
    else:
        for code in range(points.starts[j], points.starts[j + 1]):
            if points.frequencies[code]:
                model.penalty[c, code] = -math.log(points.frequencies[code])

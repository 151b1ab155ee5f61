"""The loop that k-means, LAC, SSC and SuSE share."""

from typing import NamedTuple

import numpy as np

from rulesql.clusterers.assignment import assign
from rulesql.clusterers.costs import select_attributes, set_distances, set_likelihoods
from rulesql.clusterers.model import Method, Model, Points, empty_model, padded, part_of
from rulesql.clusterers.seeding import seed
from rulesql.clusterers.summaries import Sums, add_shares, clear, move_rows, summarise
from rulesql.runtime.jit import inlined, kernel, step

_TERM_MULTIPLE = 16


class Fits(NamedTuple):
    """Several clusterings of the same rows. Those of 2 and 3 clusters have offsets [0, 2, 5]."""

    offsets: np.ndarray  # (n_fits + 1,): where the clusters of each start in `model`
    model: Model
    labels: np.ndarray  # (n_fits, padded n_rows)
    new_labels: np.ndarray  # (n_fits, padded number of new rows)
    objective: np.ndarray  # (n_fits,): lower is better
    n_iter: np.ndarray  # (n_fits,)


def fit_all(points: Points, new: Points, method: Method, sizes: list[int], draws: np.ndarray) -> Fits:
    """Cluster `points` once for each number of clusters in `sizes`, and label the `new` rows by each.

    It is one call of compiled code, so that threads which fit small tables do not queue for the GIL.
    A cluster that ends up empty stays in the model, and no row is given to it.
    """
    fits = Fits(
        offsets=np.cumsum([0, *sizes]),
        model=empty_model(points, sum(sizes)),
        labels=np.empty((len(sizes), points.numbers.shape[1]), np.int64),
        new_labels=np.empty((len(sizes), new.numbers.shape[1]), np.int64),
        objective=np.empty(len(sizes)),
        n_iter=np.empty(len(sizes), np.int64),
    )
    n_terms = padded(2 * points.n_numeric + len(points.incomplete) + 1, _TERM_MULTIPLE)
    sums = Sums(
        terms=np.zeros((points.n_rows, n_terms)),
        of_terms=np.empty((max(sizes), n_terms)),
        of_categories=np.empty((max(sizes), len(points.frequencies) + 1)),
    )
    _fit_all(points, new, method, draws, sums, fits)
    return fits


@kernel
def _fit_all(points: Points, new: Points, method: Method, draws: np.ndarray, sums: Sums, fits: Fits) -> None:
    _fill_terms(points, sums.terms)
    for at in range(len(fits.labels)):
        first, end = fits.offsets[at], fits.offsets[at + 1]
        model, labels = part_of(fits.model, first, end), fits.labels[at]
        seed(points, draws[first:end], labels)
        fits.objective[at], fits.n_iter[at] = _converge(points, model, method, sums, labels)
        for c in range(len(model.bias)):
            if not _is_among(c, labels[: points.n_rows]):
                model.bias[c] = np.inf
        assign(new, model, method.soft, fits.new_labels[at], np.empty((end - first, new.numbers.shape[1])))


@step
def _fill_terms(points: Points, terms: np.ndarray) -> None:
    n_numeric = points.n_numeric
    for row in range(points.n_rows):
        for j in range(n_numeric):
            terms[row, j] = points.numbers[j, row]
            terms[row, n_numeric + j] = points.numbers[j, row] ** 2
        for at in range(len(points.incomplete)):
            terms[row, 2 * n_numeric + at] = points.is_missing[at, row]
        terms[row, 2 * n_numeric + len(points.incomplete)] = 1.0


@step
def _is_among(label: int, labels: np.ndarray) -> bool:
    row = 0
    while row < len(labels) and labels[row] != label:
        row += 1
    return row < len(labels)


@inlined
def _converge(
    points: Points, model: Model, method: Method, sums: Sums, labels: np.ndarray
) -> tuple[float, int]:
    """Iterate from `labels` until the objective settles. Returns it, and the number of iterations.

    SuSE has two stages: it settles as SSC, and then again while it selects attributes.
    """
    memberships = np.empty((len(model.size), len(labels)))
    counted = np.empty(points.n_rows, np.int64)
    members = np.empty(points.n_rows, np.uint32)
    for row in range(points.n_rows):
        counted[row] = -1
    clear(sums)
    n_stages = 2 if method.min_kept < model.weights.shape[1] else 1
    objective = np.inf
    n_iter = 0
    for stage in range(n_stages):
        objective = np.inf
        for iteration in range(method.max_iter):
            if method.soft and (stage > 0 or iteration > 0):
                clear(sums)
                add_shares(points, sums, memberships, members)
            else:
                move_rows(points, sums, labels, counted)
            summarise(points, sums, model)
            previous = objective
            if method.soft:
                set_likelihoods(points, model)
                objective = select_attributes(points, model, method) if stage > 0 else 0.0
            else:
                objective = set_distances(points, model, method.h)
            objective += assign(points, model, method.soft, labels, memberships)
            n_iter = iteration + 1
            if abs(previous - objective) <= method.tolerance * points.n_rows:
                break
    return objective, n_iter

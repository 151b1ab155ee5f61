"""The estimator around the shared loop: restarts, and the fitted attributes."""

from functools import lru_cache
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from sklearn.base import ClusterMixin

from rulesql.clusterers.assignment import assign
from rulesql.clusterers.iteration import Fits, fit_all
from rulesql.clusterers.model import Method, Model, Points
from rulesql.clusterers.seeding import draw_candidates
from rulesql.clusterers.space import Space
from rulesql.estimators.features import Table, TableEstimator
from rulesql.options.checks import check_whole

Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None


def generator(random_state: Seed) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    return np.random.default_rng(random_state)


class Labelling(NamedTuple):
    """What one clustering says of its training rows and of new ones."""

    labels: np.ndarray
    new_labels: np.ndarray
    weights: np.ndarray  # (n_clusters, n_columns), as `feature_weights_`


class Clusterer(ClusterMixin, TableEstimator):
    """A clusterer that runs the shared loop from each of several seedings."""

    n_clusters: int
    n_init: int
    max_iter: int
    tol: float
    random_state: Seed

    def _method(self) -> Method:
        """The settings of k-means, which the other methods amend."""
        check_whole("max_iter", self.max_iter, 1)
        return Method(int(self.max_iter), float(self.tol), soft=False)

    def fit(self, X: Table, y: None = None) -> Self:
        """Find the clusters of `X`. Those that end up empty are dropped. `y` is ignored."""
        check_whole("n_clusters", self.n_clusters, 1)
        check_whole("n_init", self.n_init, 1)
        method, sizes = self._method(), [int(self.n_clusters)]
        features = self._read_training(X)
        self._space = Space(features)
        points = self._space.points(features)
        no_points = self._space.points(features[np.arange(0)])
        random = generator(self.random_state)
        seedings = (draw_candidates(sizes, [random]) for _ in range(self.n_init))
        best = min(
            (fit_all(points, no_points, method, sizes, draws) for draws in seedings),
            key=lambda fits: fits.objective[0],
        )
        self.objective_ = float(best.objective[0])
        self.n_iter_ = int(best.n_iter[0])
        self._model = Model(*(part[np.isfinite(best.model.bias)] for part in best.model))
        [labelling] = _labellings(best, self._space, points, no_points)
        self.labels_ = labelling.labels
        self.feature_weights_ = labelling.weights
        return self

    def label_each_size(
        self, space: Space, points: Points, new: Points, sizes: list[int], seeds: list[int]
    ) -> list[Labelling]:
        """What `fit` and `predict` give for each `n_clusters` and `random_state`, from one seeding.

        On a small table this is several times faster than a fit for each.
        """
        fits = fit_all(points, new, self._method(), sizes, _seeded_draws(tuple(sizes), tuple(seeds)))
        return _labellings(fits, space, points, new)

    def predict(self, X: Table) -> np.ndarray:
        """Return the cluster of each row of `X`."""
        labels, _ = self._assign(X)
        return labels

    @property
    def cluster_centers_(self) -> np.ndarray:
        space = self._space
        means = self._model.mean[:, : len(space.numeric)]
        centres = np.tile(np.where(self.columns_.is_categorical, np.nan, space.mean), (len(means), 1))
        centres[:, space.numeric] += means * space.deviation[space.numeric]
        return centres

    def _assign(self, X: Table) -> tuple[np.ndarray, np.ndarray]:
        """Each row's cluster and, from a mixture, its share in every cluster."""
        features = self._read(X)
        points = self._space.points(features)
        labels = np.empty(points.numbers.shape[1], np.int64)
        memberships = np.empty((len(self._model.size), len(labels)))
        assign(points, self._model, self._method().soft, labels, memberships)
        return labels[: points.n_rows], memberships.T[: points.n_rows]


@lru_cache(maxsize=32)  # a cascade uses the same seeds on every data set
def _seeded_draws(sizes: tuple[int, ...], seeds: tuple[int, ...]) -> np.ndarray:
    return draw_candidates(sizes, [generator(seed) for seed in seeds])


def _labellings(fits: Fits, space: Space, points: Points, new: Points) -> list[Labelling]:
    """The result of each fit, with its empty clusters dropped and the others renumbered."""
    weights = space.column_weights(fits.model.weights)
    is_occupied = np.isfinite(fits.model.bias)
    has_empty = not is_occupied.all()
    offsets = fits.offsets.tolist()
    labellings = []
    for at in range(len(fits.labels)):
        clusters = slice(offsets[at], offsets[at + 1])
        each = Labelling(
            fits.labels[at, : points.n_rows], fits.new_labels[at, : new.n_rows], weights[clusters]
        )
        if has_empty:
            kept = is_occupied[clusters]
            renumbered = kept.cumsum() - 1
            each = Labelling(renumbered[each.labels], renumbered[each.new_labels], each.weights[kept])
        labellings.append(each)
    return labellings

"""The estimator around the shared loop: restarts, and the fitted attributes."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin

from rulesql.clusterers.core import Method, Model, Points, assign, converge, empty_model, seed
from rulesql.clusterers.space import space_of
from rulesql.errors import InputError
from rulesql.estimators.features import TableEstimator

Seed = int | np.random.RandomState | np.random.Generator | None


def generator(random_state: Seed) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    return np.random.default_rng(random_state)


def check_counts(**counts: object) -> None:
    for name, count in counts.items():
        if not isinstance(count, Integral) or int(count) < 1:
            raise InputError(f"{name} must be a whole number, 1 or more, not {count!r}")


class Clusterer(ClusterMixin, TableEstimator):
    """A clusterer that runs one or more stages of the shared loop, from each of several seedings."""

    n_clusters: int
    n_init: int
    max_iter: int
    tol: float
    random_state: Seed

    def _stages(self) -> Sequence[Method]:
        raise NotImplementedError

    def fit(self, X: Any, y: None = None) -> Self:
        """Find the clusters of `X`. Those that end up empty are dropped. `y` is ignored."""
        check_counts(n_clusters=self.n_clusters, n_init=self.n_init, max_iter=self.max_iter)
        features = self._read_training(X)
        self._space = space_of(features)
        points, random = self._space.points(features), generator(self.random_state)
        starts = (self._descend(points, random) for _ in range(self.n_init))
        self.objective_, self.n_iter_, model, labels = min(starts, key=lambda start: start[0])

        occupied = np.bincount(labels, minlength=self.n_clusters) > 0
        self._model = model if occupied.all() else Model(*(part[occupied] for part in model))
        self.labels_ = (occupied.cumsum() - 1)[labels]
        weights = self._model.weights
        self.feature_weights_ = np.zeros((len(weights), self.n_features_in_))
        totals = np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
        self.feature_weights_[:, self._space.attributes] = weights / totals
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the cluster of each row of `X`."""
        return self._assign(X)[0]

    @property
    def cluster_centers_(self) -> np.ndarray:
        space, means = self._space, self._model.mean
        centres = np.tile(np.where(self.columns_.is_categorical, np.nan, space.mean), (len(means), 1))
        centres[:, space.numeric] += means * space.deviation[space.numeric]
        return centres

    def _assign(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        features = self._read(X)
        labels, memberships = _room(len(features), len(self._model.size))
        assign(self._space.points(features), self._model, self._stages()[-1].soft, labels, memberships)
        return labels, memberships

    def _descend(self, points: Points, random: np.random.Generator) -> tuple[float, int, Model, np.ndarray]:
        model = empty_model(points, self.n_clusters)
        labels, memberships = _room(len(points.numbers), self.n_clusters)
        seed(points, random.random((self.n_clusters, 2 + int(math.log(self.n_clusters)))), memberships)
        for method in self._stages():
            result = converge(points, model, method, int(self.max_iter), float(self.tol), labels, memberships)
        return *result, model, labels


def _room(n_rows: int, n_clusters: int) -> tuple[np.ndarray, np.ndarray]:
    return np.empty(n_rows, np.int64), np.empty((n_rows, n_clusters))

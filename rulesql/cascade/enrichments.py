"""The ways a learner is helped by clusterings. Each predicts the classes of the test half."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from rulesql.cascade.clustering import Clustering
from rulesql.cascade.estimators import Entrant
from rulesql.cascade.folds import deal
from rulesql.cascade.halves import Halves, Input
from rulesql.estimators.features import Columns, Features

ENRICHMENTS = ("labels", "centres", "split")
_INNER_FOLDS = 3
_NO_CLASS = -1

# Fits on some rows and their classes, and predicts other rows.
Predictor = Callable[[Input, np.ndarray, Input], np.ndarray]


def class_errors(classes: np.ndarray, predicted: np.ndarray, n_classes: int = 0) -> np.ndarray:
    """The error rate of each class; NaN for one that does not occur."""
    sizes = np.bincount(classes, minlength=n_classes)
    wrong = np.bincount(classes, weights=predicted != classes, minlength=n_classes)
    return np.divide(wrong, sizes, out=np.full(len(sizes), np.nan), where=sizes > 0)


def balanced_error(errors: np.ndarray) -> float:
    """The mean of `class_errors`, over the classes that occur."""
    known = errors[~np.isnan(errors)]
    return float(known.sum() / len(known))


class Prediction(NamedTuple):
    classes: np.ndarray  # of the test rows
    chosen_k: int | None = None  # by `split`


@dataclass(frozen=True)
class TrainingFold:
    """All that a learner may know of a fold: the features, the training classes, and the clusterings."""

    halves: Halves
    classes: np.ndarray
    ties: np.ndarray | None  # of the training rows
    clusterings: Sequence[Clustering]
    seed: int

    def predict(self, learner: Entrant, enrichment: str) -> Prediction:
        def predictor(train: Input, classes: np.ndarray, test: Input) -> np.ndarray:
            if (classes == classes[0]).all():  # many learners refuse a single class
                return np.full(len(test), classes[0])
            model = learner.fresh(self.seed)
            model.fit(train, classes)
            return np.asarray(model.predict(test)).reshape(len(test))

        if enrichment == "split":
            return self._split(predictor, *self.halves.inputs(learner))
        halves = self.halves
        if enrichment == "labels":
            halves = self._with_labels
        elif enrichment == "centres":
            halves = self._with_centres
        train, test = halves.inputs(learner)
        return Prediction(predictor(train, self.classes, test))

    @cached_property
    def _with_labels(self) -> Halves:
        """One more categorical column for each clustering."""
        train = np.array([each.train_codes for each in self.clusterings]).T
        test = np.array([each.test_codes for each in self.clusterings]).T
        columns = Columns(
            names=tuple(f"cluster of {each.k}" for each in self.clusterings),
            categories=tuple(_numerals(each.n_clusters) for each in self.clusterings),
        )
        return _widened(self.halves, [train], [test], [columns])

    @cached_property
    def _with_centres(self) -> Halves:
        """The labels, and what `_centres` says of each row's cluster."""
        train, test, columns = [], [], []
        for clustering in self.clusterings:
            centres = _centres(self.halves.train, clustering)
            train.append(centres.values[clustering.train_codes])
            is_known = ~np.isnan(clustering.test_codes)
            values = np.full((len(is_known), centres.values.shape[1]), np.nan)
            values[is_known] = centres.values[clustering.test_codes[is_known].astype(int)]
            test.append(values)
            columns.append(centres.columns)
        return _widened(self._with_labels, train, test, columns)

    def _split(self, predictor: Predictor, train: Input, test: Input) -> Prediction:
        """One learner per cluster (Apte et al.), at the k that cross-validates best in the training half."""
        best = self.clusterings[0]
        if len(self.clusterings) > 1:
            best = self.clusterings[int(self._cross_validated_errors(predictor, train).argmin())]
        by_cluster = _ByCluster(predictor, train, self.classes, test)
        return Prediction(by_cluster.predict(best.train, best.test), best.k)

    def _cross_validated_errors(self, predictor: Predictor, train: Input) -> np.ndarray:
        parts = deal(self.classes, self.ties, _INNER_FOLDS, np.random.default_rng(self.seed))
        predicted = np.zeros((len(self.clusterings), len(train)), np.int64)
        for part in np.unique(parts):
            held = parts == part
            if held.all():  # the half is a single group
                continue
            by_cluster = _ByCluster(predictor, train[~held], self.classes[~held], train[held])
            for at, clustering in enumerate(self.clusterings):
                predicted[at, held] = by_cluster.predict(clustering.train[~held], clustering.train[held])
        return np.round([balanced_error(class_errors(self.classes, each)) for each in predicted], 12)


@dataclass
class _ByCluster:
    """Predicts with a model for each cluster. That of all the rows serves where a cluster has none."""

    predictor: Predictor
    train: Input
    classes: np.ndarray
    test: Input
    overall: np.ndarray | None = None

    def predict(self, train_labels: np.ndarray, test_labels: np.ndarray) -> np.ndarray:
        predicted = np.full(len(self.test), _NO_CLASS)
        for label in np.intersect1d(train_labels, test_labels):
            members, asked = train_labels == label, test_labels == label
            with suppress(ValueError):  # too few rows for this learner, as for five nearest neighbours
                predicted[asked] = self.predictor(
                    self.train[members], self.classes[members], self.test[asked]
                )
        if (predicted != _NO_CLASS).all():
            return predicted
        if self.overall is None:
            self.overall = self.predictor(self.train, self.classes, self.test)
        return np.where(predicted == _NO_CLASS, self.overall, predicted)


@lru_cache(maxsize=64)
def _numerals(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))


def _widened(halves: Halves, train: list[np.ndarray], test: list[np.ndarray], added: list[Columns]) -> Halves:
    columns = sum(added, start=halves.train.columns)
    return Halves(
        Features(np.concatenate([halves.train.values, *train], axis=1), columns),
        Features(np.concatenate([halves.test.values, *test], axis=1), columns),
    )


def _centres(table: Features, clustering: Clustering) -> Features:
    """A row per cluster: its mean or most frequent value in every column, then its attribute weights."""
    centres = np.array([_centre(table[clustering.train_codes == c]) for c in range(clustering.n_clusters)])
    if clustering.weights is None:
        return Features(centres, table.columns)
    numeric = Columns(table.columns.names, (None,) * centres.shape[1])
    return Features(np.hstack([centres, clustering.weights]), table.columns + numeric)


def _centre(members: Features) -> np.ndarray:
    # Means of equal numbers can differ in the last digit, which a tree would split on.
    centre = np.where(members.varies, members.moments.mean, np.fmax.reduce(members.values))
    for j in np.flatnonzero(members.columns.is_categorical & members.varies):
        codes = members.values[:, j]
        centre[j] = np.bincount(codes[~np.isnan(codes)].astype(int)).argmax()
    return centre

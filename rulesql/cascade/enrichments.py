"""The ways a learner is helped by clusterings. Each predicts the classes of the test half."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from rulesql.cascade.clustering import Clustering
from rulesql.cascade.estimators import ALONE, Entrant
from rulesql.cascade.folds import Halves, deal
from rulesql.estimators.features import Columns, Features

ENRICHMENTS = ("labels", "centres", "split")
_INNER_FOLDS = 3

# Fits on some rows and their classes, and predicts other rows.
Predictor = Callable[[Any, np.ndarray, Any], np.ndarray]


def balanced_error(classes: np.ndarray, predicted: np.ndarray) -> float:
    """The mean, over the classes that occur, of each one's error rate."""
    sizes = np.bincount(classes)
    return float(np.mean(np.bincount(classes, predicted != classes)[sizes > 0] / sizes[sizes > 0]))


@dataclass(frozen=True)
class Lesson:
    """All that a learner may know of a fold: the features, the training classes, and the clusterings."""

    halves: Halves
    classes: np.ndarray
    clusterings: Sequence[Clustering]
    seed: int

    def predict(self, learner: Entrant, enrichment: str) -> tuple[np.ndarray, int | None]:
        """Return the class of each test row, and the k that `split` chose."""

        def predictor(train: Any, classes: np.ndarray, test: Any) -> np.ndarray:
            if (classes == classes[0]).all():  # many learners refuse a single class
                return np.full(len(test), classes[0])
            model = learner.fresh(self.seed)
            model.fit(train, classes)
            return np.asarray(model.predict(test)).reshape(len(test))

        if enrichment == "split":
            return self._split(predictor, *self.halves.inputs(learner))
        halves = self.halves if enrichment == ALONE else getattr(self, f"_with_{enrichment}")
        train, test = halves.inputs(learner)
        return predictor(train, self.classes, test), None

    @cached_property
    def _with_labels(self) -> Halves:
        return self._widened(self.halves, _label_column)

    @cached_property
    def _with_centres(self) -> Halves:
        return self._widened(self._with_labels, self._centre_columns)

    def _widened(self, halves: Halves, describe: Callable[[Clustering, np.ndarray], Features]) -> Halves:
        """Add to each row what `describe` says of its cluster, for every clustering."""
        train, test, columns = [halves.train.values], [halves.test.values], halves.train.columns
        for clustering in self.clusterings:
            labels = np.unique(clustering.train)
            added = describe(clustering, labels)
            train.append(added.values[labels.searchsorted(clustering.train)])
            at = labels.searchsorted(clustering.test) % len(labels)
            test.append(added.values[at])
            test[-1][labels[at] != clustering.test] = np.nan  # a label that no training row has
            columns += added.columns
        return Halves(Features(np.hstack(train), columns), Features(np.hstack(test), columns))

    def _centre_columns(self, clustering: Clustering, labels: np.ndarray) -> Features:
        """Each cluster's mean or most frequent value in every column, then its attribute weights."""
        table = self.halves.train
        centres = np.array([_centre(table[clustering.train == label]) for label in labels])
        if clustering.weights is None:
            return Features(centres, table.columns)
        numeric = Columns(table.columns.names, (None,) * centres.shape[1])
        return Features(np.hstack([centres, clustering.weights[labels]]), table.columns + numeric)

    def _split(self, predictor: Predictor, train: Any, test: Any) -> tuple[np.ndarray, int | None]:
        """One learner per cluster (Apte et al.), at the k that cross-validates best in the training half."""
        best = self.clusterings[0]
        if len(self.clusterings) > 1:
            parts = deal(self.classes, _INNER_FOLDS, np.random.default_rng(self.seed))
            predicted = np.empty((len(self.clusterings), len(train)), np.int64)
            for part in np.unique(parts):
                held = parts == part
                predict = _by_cluster(predictor, train[~held], self.classes[~held], train[held])
                predicted[:, held] = [
                    predict(each.train[~held], each.train[held]) for each in self.clusterings
                ]
            errors = [round(balanced_error(self.classes, each), 12) for each in predicted]
            best = self.clusterings[errors.index(min(errors))]
        return _by_cluster(predictor, train, self.classes, test)(best.train, best.test), best.k


def _label_column(clustering: Clustering, labels: np.ndarray) -> Features:
    columns = Columns((f"cluster of {clustering.k}",), (tuple(map(str, labels.tolist())),))
    return Features(np.arange(len(labels), dtype=float)[:, None], columns)


def _centre(members: Features) -> np.ndarray:
    known = ~np.isnan(members.values)
    # Means of equal numbers can differ in the last digit, which a tree would split on.
    centre = np.where(members.varies, members.moments[0], np.fmax.reduce(members.values))
    for j in np.flatnonzero(members.columns.is_categorical & members.varies):
        centre[j] = np.bincount(members.values[known[:, j], j].astype(int)).argmax()
    return centre


def _by_cluster(
    predictor: Predictor, train: Any, classes: np.ndarray, test: Any
) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """Return a function that, given the labels of both sides, predicts with a model for each cluster."""
    overall = cache(lambda: predictor(train, classes, test))

    def predict(train_labels: np.ndarray, test_labels: np.ndarray) -> np.ndarray:
        predicted = np.full(len(test), -1)
        for label in np.intersect1d(train_labels, test_labels):
            members, asked = train_labels == label, test_labels == label
            with suppress(ValueError):  # too few rows for this learner, as for five nearest neighbours
                predicted[asked] = predictor(train[members], classes[members], test[asked])
        return np.where(predicted < 0, overall(), predicted) if (predicted < 0).any() else predicted

    return predict

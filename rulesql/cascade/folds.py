"""Five repetitions of a two-fold split, and a fold's two halves as each estimator wants them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rulesql.cascade.estimators import Entrant
from rulesql.estimators.features import Columns, Features

REPETITIONS = 5
_MOST_INDICATORS = 100  # for one column, so that a column of names does not make the matrix square


def deal(classes: np.ndarray, n_parts: int, random: np.random.Generator) -> np.ndarray:
    """Give each row a part. The parts differ by at most one row, in all and in each class."""
    shuffled = random.permutation(len(classes))
    parts = np.empty(len(classes), np.int32)
    parts[shuffled[np.argsort(classes[shuffled], kind="stable")]] = np.arange(len(classes))
    return (parts + int(random.integers(n_parts))) % n_parts


def draw_halves(classes: np.ndarray, seed: int) -> np.ndarray:
    """Return each row's half, with a row of the result per repetition."""
    random = np.random.default_rng(seed)
    return np.array([deal(classes, 2, random) for _ in range(REPETITIONS)])


@dataclass(frozen=True)
class Halves:
    """The features of a fold. Whatever is learnt from them is learnt from `train` alone."""

    train: Features
    test: Features

    @classmethod
    def of(cls, features: Features, is_test: np.ndarray) -> "Halves":
        """Split a table. A category that the training half lacks becomes missing."""
        values, categories = features.values.copy(), list(features.columns.categories)
        for j in np.flatnonzero(features.columns.n_values):
            names = categories[j] or ()
            seen = _counts(values[~is_test, j], len(names)) > 0
            if not seen.all():
                recoded = np.append(np.where(seen, seen.cumsum() - 1, np.nan), np.nan)
                values[:, j] = recoded[np.fmin(values[:, j], len(names)).astype(int)]
                categories[j] = tuple(names[code] for code in np.flatnonzero(seen)) or None
        columns = Columns(features.columns.names, tuple(categories))
        return cls(Features(values[~is_test], columns), Features(values[is_test], columns))

    def inputs(self, entrant: Entrant) -> tuple[Any, Any]:
        """The two halves, as `entrant` takes them."""
        if entrant.is_ours:
            return self.train, self.test
        if entrant.refuses_negatives:
            from sklearn.preprocessing import MinMaxScaler

            scaler = MinMaxScaler(clip=True).fit(self.matrices[0])
            return scaler.transform(self.matrices[0]), scaler.transform(self.matrices[1])
        return self.matrices

    @cached_property
    def matrices(self) -> tuple[np.ndarray, np.ndarray]:
        """The two halves as plain numbers: standardised, the mean where missing, and categories one-hot."""
        n_values, (mean, deviation) = self.train.columns.n_values, self.train.moments
        values = np.vstack([self.train.values, self.test.values])
        blocks = [np.nan_to_num((values - mean) / deviation * self.train.varies)[:, n_values == 0]]
        for j in np.flatnonzero(n_values):
            counts = _counts(self.train.values[:, j], n_values[j])
            frequent = np.sort(np.argsort(-counts, kind="stable")[:_MOST_INDICATORS])
            column = values[:, j, None]
            blocks.append(np.where(np.isnan(column), counts[frequent] / counts.sum(), column == frequent))
        matrix = np.ascontiguousarray(np.hstack(blocks))
        return matrix[: len(self.train)], matrix[len(self.train) :]

    @cached_property
    def nearest(self) -> np.ndarray:
        """The training row nearest to each test row."""
        from sklearn.neighbors import NearestNeighbors

        train, test = self.matrices
        return NearestNeighbors(n_neighbors=1).fit(train).kneighbors(test, return_distance=False)[:, 0]


def _counts(codes: np.ndarray, n_values: int) -> np.ndarray:
    return np.bincount(codes[~np.isnan(codes)].astype(int), minlength=n_values)

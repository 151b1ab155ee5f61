"""A fold's two halves, as each estimator wants them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np

from rulesql.cascade.estimators import Entrant
from rulesql.clusterers.model import Points
from rulesql.clusterers.space import Space
from rulesql.estimators.features import Columns, Features

MOST_INDICATORS = 100  # for one column, so that a column of names does not make the matrix square

# What an estimator is fitted on: features for ours, and a matrix of numbers for any other.
Input: TypeAlias = Features | np.ndarray


@dataclass(frozen=True)
class Halves:
    """The features of a fold. Whatever is learnt from them is learnt from `train` alone."""

    train: Features
    test: Features

    @classmethod
    def of(cls, features: Features, is_test: np.ndarray) -> Self:
        """Split a table. A category that the training half lacks becomes missing."""
        train, test = features.values[~is_test], features.values[is_test]
        categories = list(features.columns.categories)
        for j in np.flatnonzero(features.columns.n_values):
            names = categories[j] or ()
            is_seen = _counts(train[:, j], len(names)) > 0
            if is_seen.all():
                continue
            new_codes = np.where(is_seen, is_seen.cumsum() - 1, np.nan)
            for column in (train[:, j], test[:, j]):
                is_known = ~np.isnan(column)
                column[is_known] = new_codes[column[is_known].astype(int)]
            categories[j] = tuple(names[code] for code in np.flatnonzero(is_seen)) or None
        columns = Columns(features.columns.names, tuple(categories))
        if columns == features.columns:
            columns = features.columns  # with what it has cached
        return cls(Features(train, columns), Features(test, columns))

    def inputs(self, entrant: Entrant) -> tuple[Input, Input]:
        """The two halves, as `entrant` takes them."""
        if entrant.is_ours:
            return self.train, self.test
        train, test = self.matrices
        if entrant.refuses_negatives:
            from sklearn.preprocessing import MinMaxScaler

            scaler = MinMaxScaler(clip=True).fit(train)
            return scaler.transform(train), scaler.transform(test)
        return train.copy(), test.copy()  # an estimator may work in place

    @cached_property
    def placed(self) -> tuple[Space, Points, Points]:
        """The space that our clusterers work in, and the two halves there."""
        space = Space(self.train)
        return space, space.points(self.train), space.points(self.test)

    @cached_property
    def matrices(self) -> tuple[np.ndarray, np.ndarray]:
        """The two halves as plain numbers: standardised, the mean where missing, and categories one-hot."""
        n_values = self.train.columns.n_values
        mean, deviation = self.train.moments
        values = np.vstack([self.train.values, self.test.values])
        standardised = np.where(self.train.varies, np.nan_to_num((values - mean) / deviation), 0.0)
        blocks = [standardised[:, n_values == 0]]
        for j in np.flatnonzero(n_values):
            counts = _counts(self.train.values[:, j], n_values[j])
            frequent = np.sort(np.argsort(-counts, kind="stable")[:MOST_INDICATORS])
            column = values[:, j, None]
            blocks.append(np.where(np.isnan(column), counts[frequent] / counts.sum(), column == frequent))
        matrix = np.ascontiguousarray(np.hstack(blocks))
        return matrix[: len(self.train)], matrix[len(self.train) :]


def _counts(codes: np.ndarray, n_values: int) -> np.ndarray:
    return np.bincount(codes[~np.isnan(codes)].astype(int), minlength=n_values)

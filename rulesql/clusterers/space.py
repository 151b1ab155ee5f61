"""The space that a table is clustered in: standardised numbers, and categories numbered in one series."""

from weakref import WeakKeyDictionary

import numpy as np

from rulesql.clusterers.core import Points
from rulesql.estimators.features import Features


class Space:
    """What is learnt from the training table. Constant columns are left out: they would draw all weight."""

    def __init__(self, features: Features) -> None:
        is_categorical = features.columns.is_categorical
        self.numeric = np.flatnonzero(features.varies & ~is_categorical)
        self.categorical = np.flatnonzero(features.varies & is_categorical)
        self.attributes = np.concatenate((self.numeric, self.categorical))  # the column of each attribute
        self.mean, self.deviation = features.moments
        self.starts = np.concatenate(([0], features.columns.n_values[self.categorical].cumsum()))
        self.frequencies = np.zeros(self.starts[-1])
        for codes in self._codes(features).T:
            known = codes[codes >= 0]
            self.frequencies += np.bincount(known, minlength=self.starts[-1]) / len(known)

    def points(self, features: Features) -> Points:
        """Place rows in this space."""
        space, points = _PLACED.get(features, (None, None))
        if points is None or space is not self:
            columns = self.numeric
            numbers = (features.values.take(columns, axis=1) - self.mean[columns]) / self.deviation[columns]
            points = Points(numbers, numbers.T.copy(), self._codes(features), self.starts, self.frequencies)
            _PLACED[features] = self, points
        return points

    def _codes(self, features: Features) -> np.ndarray:
        return np.fmax(features.values.take(self.categorical, axis=1) + self.starts[:-1], -1).astype(np.int64)


# A cascade clusters the same table for each k, so the work is kept for as long as the table lives.
_SPACES: WeakKeyDictionary[Features, Space] = WeakKeyDictionary()
_PLACED: WeakKeyDictionary[Features, tuple[Space, Points]] = WeakKeyDictionary()


def space_of(features: Features) -> Space:
    if features not in _SPACES:
        _SPACES[features] = Space(features)
    return _SPACES[features]

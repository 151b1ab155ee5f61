"""The space that a table is clustered in: standardised numbers, and categories numbered in one series."""

import numpy as np

from rulesql.clusterers.model import ATTRIBUTE_MULTIPLE, ROW_MULTIPLE, Points, padded
from rulesql.estimators.features import Features


class Space:
    """What is learnt from the training table. Constant columns are left out: they would draw all weight."""

    def __init__(self, features: Features) -> None:
        is_categorical = features.columns.is_categorical
        self.n_columns = len(is_categorical)
        self.numeric = np.flatnonzero(features.varies & ~is_categorical)
        self.categorical = np.flatnonzero(features.varies & is_categorical)
        self.attributes = np.concatenate((self.numeric, self.categorical))  # the column of each attribute
        self.mean, self.deviation = features.moments
        self.starts = np.concatenate(([0], features.columns.n_values[self.categorical].cumsum()))
        self.frequencies = np.zeros(self.starts[-1])
        for codes in self._codes(features):
            counts = np.bincount(codes, minlength=self.starts[-1] + 1)[:-1]
            self.frequencies += counts / counts.sum()

    def points(self, features: Features) -> Points:
        """Place rows in this space."""
        n_rows, n_numeric = len(features), len(self.numeric)
        numbers = np.zeros((padded(n_numeric, ATTRIBUTE_MULTIPLE), padded(n_rows, ROW_MULTIPLE)))
        standardised = (features.values - self.mean) / self.deviation
        numbers[:n_numeric, :n_rows] = standardised.T[self.numeric]
        is_missing = np.isnan(numbers)
        incomplete = np.flatnonzero(is_missing.any(axis=1))
        if len(incomplete):
            numbers[is_missing] = 0.0
        return Points(
            n_rows=n_rows,
            n_numeric=n_numeric,
            numbers=numbers,
            incomplete=incomplete,
            is_missing=is_missing[incomplete].astype(float),
            codes=self._codes(features),
            starts=self.starts,
            frequencies=self.frequencies,
        )

    def column_weights(self, weights: np.ndarray) -> np.ndarray:
        """Weights by cluster and attribute, as shares by cluster and column of the table."""
        shares = np.zeros((len(weights), self.n_columns))
        totals = weights.sum(axis=1, keepdims=True)
        shares[:, self.attributes] = weights / np.where(totals > 0, totals, 1.0)
        return shares

    def _codes(self, features: Features) -> np.ndarray:
        codes = np.empty((len(self.categorical), len(features)), np.uint32)
        for j, column in enumerate(self.categorical):
            codes[j] = np.fmin(features.values[:, column] + self.starts[j], self.starts[-1])  # NaN: the last
        return codes

"""The control: labels that carry no information."""

from typing import Self

import numpy as np
from sklearn.utils import Tags

from rulesql.clusterers.base import Seed, generator
from rulesql.estimators.features import ColumnKeys, Table, TableEstimator
from rulesql.options.checks import check_whole


class RandomLabels(TableEstimator):
    """Labels drawn uniformly, whatever the rows hold. A useful clusterer must do better.

    Args:
        n_clusters: The number of different labels.
        random_state: The seed.

    Attributes:
        labels_: The label of each training row.
    """

    categorical: ColumnKeys = None

    def __init__(self, n_clusters: int = 8, *, random_state: Seed = None) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state

    def fit(self, X: Table, y: None = None) -> Self:
        """Draw a label for each row of `X`. `y` is ignored."""
        check_whole("n_clusters", self.n_clusters, 1)
        random = generator(self.random_state)
        self.labels_ = random.integers(self.n_clusters, size=len(self._read_training(X)))
        self._prediction_seed = int(random.integers(2**31))
        return self

    def predict(self, X: Table) -> np.ndarray:
        """Draw a label for each row of `X`, independently of the training labels."""
        n_rows = len(self._read(X))
        return generator(self._prediction_seed).integers(self.n_clusters, size=n_rows)

    def fit_predict(self, X: Table, y: None = None) -> np.ndarray:
        """Fit, and return `labels_`."""
        return self.fit(X).labels_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.non_deterministic = True  # a row's label depends on its position, not on its values
        return tags

"""What the learners share: reading the classes, and turning votes into predictions."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_consistent_length, column_or_1d

from rulesql.errors import InputError
from rulesql.estimators.features import Features, Table, TableEstimator


class Learner(ClassifierMixin, TableEstimator):
    """A classifier that gives each class a number of votes."""

    def _votes(self, features: Features) -> np.ndarray:
        raise NotImplementedError

    def _read_examples(self, X: Table, y: ArrayLike) -> tuple[Features, np.ndarray]:
        """Return the features, and each row's position in `classes_`."""
        features = self._read_training(X)
        if features is X:  # already checked, and the cascade fits thousands of small models
            self.classes_, codes = np.unique(y, return_inverse=True)
            return features, codes
        labels = column_or_1d(y, warn=True)
        check_consistent_length(features.values, labels)
        codes, self.classes_ = pd.factorize(labels, sort=True)
        if (codes < 0).any():
            raise InputError("y holds missing values (NaN); leave out the rows that have no class")
        assert_all_finite(self.classes_, input_name="y")
        is_text = (
            labels.dtype.kind in "OU"
        )  # then a few classes tell as much as all rows, which it would sort
        check_classification_targets(self.classes_[:20] if is_text else labels)
        return features, codes.astype(np.int64)

    def predict_proba(self, X: Table) -> np.ndarray:
        """Return each class's share of the votes, a row per row of `X` and a column per class."""
        votes = self._votes(self._read(X))
        return votes / votes.sum(axis=1, keepdims=True)

    def predict(self, X: Table) -> np.ndarray:
        """Return the class with the most votes for each row of `X`."""
        best = self._votes(self._read(X)).argmax(axis=1)
        return self.classes_[best]

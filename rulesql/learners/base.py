"""What the learners share: reading the classes, and turning votes into predictions."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_consistent_length, column_or_1d

from rulesql.errors import InputError
from rulesql.estimators.features import Features, TableEstimator


class Learner(ClassifierMixin, TableEstimator):
    """A classifier that gives each class a number of votes."""

    def _votes(self, features: Features) -> np.ndarray:
        raise NotImplementedError

    def _read_examples(self, X: Any, y: Any) -> tuple[Features, np.ndarray]:
        """Return the features, and each row's position in `classes_`."""
        features = self._read_training(X)
        if features is X:  # already checked, and the cascade fits thousands of small models
            self.classes_, codes = np.unique(y, return_inverse=True)
            return features, codes
        y = column_or_1d(y, warn=True)
        check_consistent_length(features.values, y)
        codes, self.classes_ = pd.factorize(y, sort=True)
        if (codes < 0).any():
            raise InputError("y holds missing values (NaN); leave out the rows that have no class")
        assert_all_finite(self.classes_, input_name="y")
        check_classification_targets(self.classes_[:20] if y.dtype.kind in "OU" else y)
        return features, codes.astype(np.int64)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each class's share of the votes, a row per row of `X` and a column per class."""
        votes = self._votes(self._read(X))
        return votes / votes.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        """Return the class with the most votes for each row of `X`."""
        best = self._votes(self._read(X)).argmax(axis=1)
        return self.classes_[best]

"""Boosted C4.5, with the reweighting of C5.0."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from rulesql.errors import InputError
from rulesql.estimators.features import ColumnKeys, Features, Table
from rulesql.learners.base import Learner
from rulesql.learners.c45 import check_tree_settings, tree_text
from rulesql.learners.examples import prepare
from rulesql.learners.growing import build
from rulesql.learners.prediction import class_shares
from rulesql.learners.tree import Tree

_NEAR_PERFECT = 0.1  # in rows
_NEAR_CHANCE = 0.49  # as a share of the weight


class BoostedC45(Learner):
    """A vote of C4.5 trees, each grown with more weight on the rows that the one before got wrong.

    The weights move as in C5.0, not AdaBoost: a quarter of the difference between the right and the
    wrong weight is shared equally among the wrong rows, and taken from the others in proportion.
    A tree votes for one class, with the confidence of its leaf.

    Args:
        n_estimators: The most trees. Boosting stops early at a tree that is near perfect or near chance.
        min_cases: As in `C45`.
        confidence: As in `C45`.
        categorical: As in `C45`.

    Attributes:
        classes_: The class labels, sorted.
        trees_: The trees that vote.
    """

    def __init__(
        self,
        n_estimators: int = 10,
        *,
        min_cases: float = 2,
        confidence: float | None = 0.25,
        categorical: ColumnKeys = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.min_cases = min_cases
        self.confidence = confidence
        self.categorical = categorical

    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Grow the trees, one after the other."""
        check_tree_settings(self.min_cases, self.confidence)
        if self.n_estimators < 1:
            raise InputError(f"n_estimators must be at least 1, not {self.n_estimators!r}")
        features, classes = self._read_examples(X, y)
        examples = prepare(features, classes, len(self.classes_))
        weights = np.ones(len(classes))
        self.trees_: list[Tree] = []
        for _ in range(self.n_estimators):
            tree = build(examples, weights, self.min_cases, self.confidence)
            is_wrong = class_shares(tree, features.values).argmax(axis=1) != classes
            wrong = weights[is_wrong].sum()
            right = len(weights) - wrong
            near_chance = wrong >= _NEAR_CHANCE * len(weights)
            if not (near_chance and self.trees_):
                self.trees_.append(tree)
            if near_chance or wrong < _NEAR_PERFECT:
                break
            moved = (right - wrong) / 4
            weights = np.where(is_wrong, weights + moved / is_wrong.sum(), weights * (1 - moved / right))
        return self

    def _votes(self, features: Features) -> np.ndarray:
        votes = np.zeros((len(features), len(self.classes_)))
        rows = np.arange(len(features))
        for tree in self.trees_:
            confidences = class_shares(tree, features.values, smoothing=2.0)  # Laplace's estimate
            best = confidences.argmax(axis=1)
            votes[rows, best] += confidences[rows, best]
        return votes

    def export_text(self) -> str:
        """Return every tree, as `C45.export_text` does."""
        check_is_fitted(self)
        texts = (tree_text(tree, self.columns_, self.classes_) for tree in self.trees_)
        return "\n\n".join(f"Tree {number}\n{text}" for number, text in enumerate(texts, 1))

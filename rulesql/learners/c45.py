"""The C4.5 decision tree."""

import math
from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from rulesql.errors import InputError
from rulesql.estimators.features import ColumnKeys, Columns, Features, Table
from rulesql.learners.base import Learner
from rulesql.learners.examples import prepare
from rulesql.learners.growing import build
from rulesql.learners.prediction import class_shares
from rulesql.learners.tree import Tree


class C45(Learner):
    """Quinlan's C4.5: gain ratio, a branch per category, fractional missing values, pessimistic pruning.

    Args:
        min_cases: The weight that at least two branches of a test must have.
        confidence: The confidence factor, up to 0.5. Lower prunes more; None does not prune.
        categorical: Names or positions of columns that hold categories written as numbers.

    Attributes:
        classes_: The class labels, sorted.
        tree_: The nodes, as arrays.
        n_leaves_: The number of leaves, empty branches included.
    """

    def __init__(
        self, *, min_cases: float = 2, confidence: float | None = 0.25, categorical: ColumnKeys = None
    ) -> None:
        self.min_cases = min_cases
        self.confidence = confidence
        self.categorical = categorical

    def fit(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow and prune the tree. A row of weight 2 counts as two rows."""
        check_tree_settings(self.min_cases, self.confidence)
        features, classes = self._read_examples(X, y)
        weights = np.ones(len(classes))
        if sample_weight is not None:
            weights = np.asarray(sample_weight, dtype=float)
            if weights.shape != classes.shape or not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
                raise InputError("sample_weight needs a weight per row, none negative and not all zero")
            features = features[weights > 0]
            classes = classes[weights > 0]
            weights = weights[weights > 0]
        examples = prepare(features, classes, len(self.classes_))
        self.tree_ = build(examples, weights, self.min_cases, self.confidence)
        return self

    def _votes(self, features: Features) -> np.ndarray:
        return class_shares(self.tree_, features.values)

    @property
    def n_leaves_(self) -> int:
        return sum(not self.tree_.n_children[node] for node, _, _ in _walk(self.tree_))

    def export_text(self) -> str:
        """Return the tree, a line per branch. A leaf shows its class, then its weight and errors."""
        check_is_fitted(self)
        return tree_text(self.tree_, self.columns_, self.classes_)


def check_tree_settings(min_cases: float, confidence: float | None) -> None:
    if not min_cases > 0:
        raise InputError(f"min_cases must be above 0, not {min_cases!r}")
    if confidence is not None and not 0 < confidence <= 0.5:
        raise InputError(f"confidence must be above 0 and at most 0.5, or None, not {confidence!r}")


def tree_text(tree: Tree, columns: Columns, classes: np.ndarray) -> str:
    if not tree.n_children[0]:
        return _leaf_text(tree, 0, 0, classes)
    lines = []
    for node, parent, depth in _walk(tree):
        if depth == 0:
            continue
        line = "|   " * (depth - 1) + _condition(tree, parent, node, columns)
        if not tree.n_children[node]:
            line += f": {_leaf_text(tree, node, parent, classes)}"
        lines.append(line)
    return "\n".join(lines)


def _leaf_text(tree: Tree, leaf: int, parent: int, classes: np.ndarray) -> str:
    """The class of a leaf, which is its parent's if it is empty, with its weight and its errors."""
    counts = tree.counts[leaf]
    label = classes[counts.argmax() if counts.any() else tree.counts[parent].argmax()]
    weight = round(counts.sum(), 1)
    errors = round(counts.sum() - counts.max(), 1)
    return f"{label} ({weight:.12g}/{errors:.12g})" if errors else f"{label} ({weight:.12g})"


def _walk(tree: Tree) -> Iterator[tuple[int, int, int]]:
    """Yield each node that pruning has left, with its parent and its depth."""
    stack = [(0, 0, 0)]
    while stack:
        node, parent, depth = stack.pop()
        yield node, parent, depth
        first = tree.first_child[node]
        stack += [(first + i, node, depth + 1) for i in reversed(range(tree.n_children[node]))]


def _condition(tree: Tree, parent: int, child: int, columns: Columns) -> str:
    attribute = tree.attribute[parent]
    branch = child - tree.first_child[parent]
    if math.isnan(tree.threshold[parent]):
        return f"{columns.names[attribute]} = {columns.categories[attribute][branch]}"
    return f"{columns.names[attribute]} {'>' if branch else '<='} {tree.threshold[parent]:.12g}"

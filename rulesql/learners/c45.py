"""The C4.5 decision tree."""

import math
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from rulesql.errors import InputError
from rulesql.estimators.features import ColumnKeys, Columns, Features
from rulesql.learners.base import Learner
from rulesql.learners.splitting import prepare
from rulesql.learners.tree import Tree, build, class_shares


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

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow and prune the tree. A row of weight 2 counts as two rows."""
        check_tree_settings(self.min_cases, self.confidence)
        features, classes = self._read_examples(X, y)
        weights = np.ones(len(classes))
        if sample_weight is not None:
            weights = np.asarray(sample_weight, dtype=float)
            if weights.shape != classes.shape or not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
                raise InputError("sample_weight needs a weight per row, none negative and not all zero")
            features, classes, weights = features[weights > 0], classes[weights > 0], weights[weights > 0]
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
    lines = []
    for node, parent, depth in _walk(tree):
        line = "|   " * (depth - 1) + _condition(tree, parent, node, columns) if depth else ""
        if not tree.n_children[node]:
            counts = tree.counts[node]
            label = classes[(counts if counts.any() else tree.counts[parent]).argmax()]
            weight, errors = round(counts.sum(), 1), round(counts.sum() - counts.max(), 1)
            line += f"{': ' if depth else ''}{label} ({weight:.12g}{f'/{errors:.12g}' if errors else ''})"
        if line:
            lines.append(line)
    return "\n".join(lines)


def _walk(tree: Tree) -> Iterator[tuple[int, int, int]]:
    """Yield each node that pruning has left, with its parent and its depth."""
    stack = [(0, 0, 0)]
    while stack:
        node, parent, depth = stack.pop()
        yield node, parent, depth
        first = tree.first_child[node]
        stack += [(first + i, node, depth + 1) for i in reversed(range(tree.n_children[node]))]


def _condition(tree: Tree, parent: int, child: int, columns: Columns) -> str:
    attribute, branch = tree.attribute[parent], child - tree.first_child[parent]
    if math.isnan(tree.threshold[parent]):
        return f"{columns.names[attribute]} = {columns.categories[attribute][branch]}"
    return f"{columns.names[attribute]} {'>' if branch else '<='} {tree.threshold[parent]:.12g}"

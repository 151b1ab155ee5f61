"""DLG: rules as least general generalisations (Webb and Agar 1992)."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from rulesql.estimators.features import ColumnKeys, Features, Table
from rulesql.learners.base import Learner
from rulesql.runtime.jit import kernel, step


class Layout(NamedTuple):
    """Where a rule keeps each condition: a low and a high for a number, and 0 or 1 for each category.

    With starts [0, 2, 5] and n_values [0, 3], `1 <= x <= 4 and colour in {a, c}` is [1, 4, 1, 0, 1].
    """

    starts: np.ndarray  # (n_attributes + 1,)
    n_values: np.ndarray  # (n_attributes,): the categories; 0 if numeric


class Rules(NamedTuple):
    bounds: np.ndarray  # (n_rules, starts[-1])
    classes: np.ndarray  # (n_rules,)
    coverage: np.ndarray  # the training rows of its class that a rule matches


class DLG(Learner):
    """Rules that each start at one row, and widen to further rows while they match no other class.

    A row gets the class whose matching rules cover the most training rows, or else that of the nearest
    rule. A missing value neither widens nor fails a condition. Time grows with the square of the rows.

    Args:
        categorical: Names or positions of columns that hold categories written as numbers.

    Attributes:
        classes_: The class labels, sorted.
        rules_: The rules, as arrays.
    """

    def __init__(self, *, categorical: ColumnKeys = None) -> None:
        self.categorical = categorical

    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Cover the rows of each class with rules, in the order of the rows."""
        features, classes = self._read_examples(X, y)
        values = np.ascontiguousarray(features.values)
        n_values = self.columns_.n_values
        self._lowest = np.fmin.reduce(values)
        self._highest = np.fmax.reduce(values)
        self._layout = Layout(np.append(0, np.where(n_values, n_values, 2).cumsum()), n_values)
        empty = np.zeros(self._layout.starts[-1])
        numeric = self._layout.starts[:-1][n_values == 0]
        empty[numeric] = np.inf
        empty[numeric + 1] = -np.inf
        rules = []
        for c in range(len(self.classes_)):
            positives = values[classes == c]
            negatives = values[classes != c]
            uncovered = np.ones(len(positives), dtype=bool)
            while uncovered.any():
                rule = empty.copy()
                coverage = _generalise(rule, self._layout, positives, negatives, uncovered)
                rules.append((rule, c, coverage))
        self.rules_ = Rules(*map(np.array, zip(*rules, strict=True)))
        return self

    def _votes(self, features: Features) -> np.ndarray:
        votes = np.zeros((len(features), len(self.classes_)))
        spans = np.where(self._highest > self._lowest, self._highest - self._lowest, np.inf)
        values = np.ascontiguousarray(features.values)
        _vote(self.rules_, self._layout, spans, values, votes)
        return votes

    def export_text(self) -> str:
        """Return a line per rule, with its coverage. Conditions that all training rows meet are left out."""
        check_is_fitted(self)
        lines = []
        for rule, c, coverage in zip(*self.rules_, strict=True):
            conditions = (
                self._condition(j, part) for j, part in enumerate(np.split(rule, self._layout.starts[1:-1]))
            )
            body = " and ".join(filter(None, conditions)) or "true"
            lines.append(f"if {body} then {self.classes_[c]} ({coverage})")
        return "\n".join(lines)

    def _condition(self, j: int, bounds: np.ndarray) -> str:
        name = self.columns_.names[j]
        categories = self.columns_.categories[j]
        if categories:
            if bounds.all():
                return ""
            admitted = ", ".join(categories[code] for code in np.flatnonzero(bounds))
            return f"{name} in {{{admitted}}}" if bounds.any() else f"{name} is missing"
        low, high = bounds
        if not (low > self._lowest[j] or high < self._highest[j]):
            return ""
        return f"{low:.12g} <= {name} <= {high:.12g}" if low <= high else f"{name} is missing"


@step
def _fails(rule: np.ndarray, layout: Layout, j: int, value: float) -> bool:
    start = layout.starts[j]
    if layout.n_values[j]:
        return not math.isnan(value) and rule[start + int(value)] == 0
    return value < rule[start] or value > rule[start + 1]


@step
def _failed_condition(rule: np.ndarray, layout: Layout, row: np.ndarray) -> int:
    """The first attribute on which `row` fails the rule, or -1 if it matches."""
    for j in range(len(row)):
        if _fails(rule, layout, j, row[j]):
            return j
    return -1


@step
def _widen(rule: np.ndarray, layout: Layout, row: np.ndarray) -> None:
    for j in range(len(row)):
        if math.isnan(row[j]):
            continue
        if layout.n_values[j]:
            rule[layout.starts[j] + int(row[j])] = 1.0
        else:
            rule[layout.starts[j]] = min(rule[layout.starts[j]], row[j])
            rule[layout.starts[j] + 1] = max(rule[layout.starts[j] + 1], row[j])


@kernel
def _generalise(
    rule: np.ndarray,
    layout: Layout,
    positives: np.ndarray,
    negatives: np.ndarray,
    uncovered: np.ndarray,
) -> int:
    """Widen an empty rule over the uncovered positives, mark those it matches, and return its coverage."""
    seed = 0
    while not uncovered[seed]:
        seed += 1
    _widen(rule, layout, positives[seed])
    # No rule can exclude a negative that the seed itself matches, so it is not held against this one.
    # Of each other negative, remember the condition that kept it out: that one usually still does.
    others = np.empty(len(negatives), np.int64)
    reasons = np.empty(len(negatives), np.int64)
    n_others = 0
    for i in range(len(negatives)):
        reasons[i] = _failed_condition(rule, layout, negatives[i])
        others[n_others] = i
        n_others += reasons[i] >= 0
    wider = np.empty(len(rule))
    n_blockers = 0
    for candidate in range(seed + 1, len(positives)):
        if not uncovered[candidate] or _failed_condition(rule, layout, positives[candidate]) < 0:
            continue
        for at in range(len(rule)):
            wider[at] = rule[at]
        _widen(wider, layout, positives[candidate])
        for at in range(n_others):
            i = others[at]
            j = reasons[i]
            if _fails(wider, layout, j, negatives[i, j]):
                continue
            j = _failed_condition(wider, layout, negatives[i])
            if j < 0:
                if at >= n_blockers:  # it will block other candidates too, so it moves to the front
                    others[at] = others[n_blockers]
                    others[n_blockers] = i
                    n_blockers += 1
                break
            reasons[i] = j
        else:
            _widen(rule, layout, positives[candidate])
    coverage = 0
    for i in range(len(positives)):
        if _failed_condition(rule, layout, positives[i]) < 0:
            uncovered[i] = False
            coverage = coverage + 1
    return coverage


@kernel
def _vote(
    rules: Rules,
    layout: Layout,
    spans: np.ndarray,
    values: np.ndarray,
    votes: np.ndarray,
) -> None:
    """The distance to a rule is Euclidean: a gap counts as a share of its column's range, at most 1."""
    bounds = rules.bounds
    for i in range(len(values)):
        nearest = 0
        least = np.inf
        for r in range(len(bounds)):
            distance = 0.0
            for j in range(values.shape[1]):
                value = values[i, j]
                start = layout.starts[j]
                if spans[j] == np.inf or math.isnan(value):  # a constant column tells no class from another
                    continue
                if layout.n_values[j]:
                    distance += 1 - bounds[r, start + int(value)]
                else:
                    gap = min(
                        max(bounds[r, start] - value, value - bounds[r, start + 1], 0.0) / spans[j], 1.0
                    )
                    distance += gap * gap
                if distance > least:
                    break
            if distance < least:
                nearest = r
                least = distance
            if distance == 0:
                votes[i, rules.classes[r]] += rules.coverage[r]
        if least > 0:
            votes[i, rules.classes[nearest]] = 1.0

"""DLG: rules as least general generalisations (Webb and Agar 1992)."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from rulesql.estimators.features import ColumnKeys, Features
from rulesql.learners.base import Learner
from rulesql.runtime.jit import kernel


class Rules(NamedTuple):
    """A rule is a row of `bounds`: a low and a high for a number, and 0 or 1 for each category."""

    bounds: np.ndarray
    classes: np.ndarray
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

    def fit(self, X: Any, y: Any) -> Self:
        """Cover the rows of each class with rules, in the order of the rows."""
        features, classes = self._read_examples(X, y)
        values, n_values = np.ascontiguousarray(features.values), self.columns_.n_values
        self._lowest, self._highest = np.fmin.reduce(values), np.fmax.reduce(values)
        self._starts = np.append(0, np.where(n_values, n_values, 2).cumsum())
        empty = np.zeros(self._starts[-1])
        numeric = self._starts[:-1][n_values == 0]
        empty[numeric], empty[numeric + 1] = np.inf, -np.inf
        rules = []
        for c in range(len(self.classes_)):
            positives, negatives = values[classes == c], values[classes != c]
            uncovered = np.ones(len(positives), dtype=bool)
            while uncovered.any():
                rule = empty.copy()
                coverage = _generalise(rule, self._starts, n_values, positives, negatives, uncovered)
                rules.append((rule, c, coverage))
        self.rules_ = Rules(*map(np.array, zip(*rules, strict=True)))
        return self

    def _votes(self, features: Features) -> np.ndarray:
        votes = np.zeros((len(features), len(self.classes_)))
        spans = np.where(self._highest > self._lowest, self._highest - self._lowest, np.inf)
        values = np.ascontiguousarray(features.values)
        _vote(self.rules_, self._starts, self.columns_.n_values, spans, values, votes)
        return votes

    def export_text(self) -> str:
        """Return a line per rule, with its coverage. Conditions that all training rows meet are left out."""
        check_is_fitted(self)
        lines = []
        for rule, c, coverage in zip(*self.rules_, strict=True):
            conditions = (
                self._condition(j, part) for j, part in enumerate(np.split(rule, self._starts[1:-1]))
            )
            body = " and ".join(filter(None, conditions)) or "true"
            lines.append(f"if {body} then {self.classes_[c]} ({coverage})")
        return "\n".join(lines)

    def _condition(self, j: int, bounds: np.ndarray) -> str:
        name, categories = self.columns_.names[j], self.columns_.categories[j]
        if categories:
            admitted = ", ".join(categories[code] for code in np.flatnonzero(bounds))
            return (
                "" if bounds.all() else f"{name} in {{{admitted}}}" if bounds.any() else f"{name} is missing"
            )
        low, high = bounds
        if not (low > self._lowest[j] or high < self._highest[j]):
            return ""
        return f"{low:.12g} <= {name} <= {high:.12g}" if low <= high else f"{name} is missing"


@kernel
def _fails(rule: np.ndarray, start: int, n_values: int, value: float) -> bool:
    if n_values:
        return not math.isnan(value) and rule[start + int(value)] == 0
    return value < rule[start] or value > rule[start + 1]


@kernel
def _failed_condition(rule: np.ndarray, starts: np.ndarray, n_values: np.ndarray, row: np.ndarray) -> int:
    """The first attribute on which `row` fails the rule, or -1 if it matches."""
    for j in range(len(row)):
        if _fails(rule, starts[j], n_values[j], row[j]):
            return j
    return -1


@kernel
def _widen(rule: np.ndarray, starts: np.ndarray, n_values: np.ndarray, row: np.ndarray) -> None:
    for j in range(len(row)):
        if math.isnan(row[j]):
            continue
        if n_values[j]:
            rule[starts[j] + int(row[j])] = 1.0
        else:
            rule[starts[j]], rule[starts[j] + 1] = (
                min(rule[starts[j]], row[j]),
                max(rule[starts[j] + 1], row[j]),
            )


@kernel
def _generalise(
    rule: np.ndarray,
    starts: np.ndarray,
    n_values: np.ndarray,
    positives: np.ndarray,
    negatives: np.ndarray,
    uncovered: np.ndarray,
) -> int:
    """Widen an empty rule over the uncovered positives, mark those it matches, and return its coverage."""
    seed = 0
    while not uncovered[seed]:
        seed += 1
    _widen(rule, starts, n_values, positives[seed])
    # No rule can exclude a negative that the seed itself matches, so it is not held against this one.
    # Of each other negative, remember the condition that kept it out: that one usually still does.
    others, reasons = np.empty(len(negatives), np.int64), np.empty(len(negatives), np.int64)
    n_others = 0
    for i in range(len(negatives)):
        reasons[i], others[n_others] = _failed_condition(rule, starts, n_values, negatives[i]), i
        n_others += reasons[i] >= 0
    wider, n_blockers = np.empty(len(rule)), 0
    for candidate in range(seed + 1, len(positives)):
        if not uncovered[candidate] or _failed_condition(rule, starts, n_values, positives[candidate]) < 0:
            continue
        for at in range(len(rule)):
            wider[at] = rule[at]
        _widen(wider, starts, n_values, positives[candidate])
        for at in range(n_others):
            i = others[at]
            j = reasons[i]
            if _fails(wider, starts[j], n_values[j], negatives[i, j]):
                continue
            j = _failed_condition(wider, starts, n_values, negatives[i])
            if j < 0:
                if at >= n_blockers:  # it will block other candidates too, so it moves to the front
                    others[at], others[n_blockers] = others[n_blockers], i
                    n_blockers += 1
                break
            reasons[i] = j
        else:
            _widen(rule, starts, n_values, positives[candidate])
    coverage = 0
    for i in range(len(positives)):
        if _failed_condition(rule, starts, n_values, positives[i]) < 0:
            uncovered[i], coverage = False, coverage + 1
    return coverage


@kernel
def _vote(
    rules: Rules,
    starts: np.ndarray,
    n_values: np.ndarray,
    spans: np.ndarray,
    values: np.ndarray,
    votes: np.ndarray,
) -> None:
    """The distance to a rule is Euclidean: a gap counts as a share of its column's range, at most 1."""
    bounds = rules.bounds
    for i in range(len(values)):
        nearest, least = 0, np.inf
        for r in range(len(bounds)):
            distance = 0.0
            for j in range(values.shape[1]):
                value, start = values[i, j], starts[j]
                if spans[j] == np.inf or math.isnan(value):  # a constant column tells no class from another
                    continue
                if n_values[j]:
                    distance += 1 - bounds[r, start + int(value)]
                else:
                    gap = min(
                        max(bounds[r, start] - value, value - bounds[r, start + 1], 0.0) / spans[j], 1.0
                    )
                    distance += gap * gap
                if distance > least:
                    break
            if distance < least:
                nearest, least = r, distance
            if distance == 0:
                votes[i, rules.classes[r]] += rules.coverage[r]
        if least > 0:
            votes[i, rules.classes[nearest]] = 1.0

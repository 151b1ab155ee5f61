"""A training table, indexed once for all the nodes of all the trees that are grown on it."""

import math
from typing import NamedTuple

import numpy as np

from rulesql.estimators.features import Features
from rulesql.runtime.jit import lean_kernel


class Examples(NamedTuple):
    """The numbers [5, 2, NaN, 5] have the codes [1, 0, -1, 1] and the levels [2, 5]."""

    values: np.ndarray  # (n_attributes, n_rows)
    codes: np.ndarray  # (n_attributes, n_rows): the category, or a number's place in `levels`; -1 if missing
    levels: np.ndarray  # (n_attributes, n_rows): the distinct numbers in order, then unused room
    n_codes: np.ndarray  # (n_attributes,)
    n_values: np.ndarray  # (n_attributes,): the categories; 0 if numeric
    classes: np.ndarray  # (n_rows,)
    n_classes: int
    bits: np.ndarray  # (n_rows + 1,): n * log2(n) for whole n, which spares most logarithms


def prepare(features: Features, classes: np.ndarray, n_classes: int) -> Examples:
    """Index a table for growing trees."""
    values = np.ascontiguousarray(features.values.T)
    n_values = features.columns.n_values
    # NumPy's vectorised sort gives way to a slow one when it meets a NaN.
    order = np.argsort(np.fmin(values[n_values == 0], np.inf), axis=1)
    examples = Examples(
        values=values,
        codes=np.empty(values.shape, np.int32),
        levels=np.empty(values.shape),
        n_codes=np.zeros(len(values), np.int32),
        n_values=n_values,
        classes=classes,
        n_classes=n_classes,
        bits=np.zeros(len(classes) + 1),
    )
    _fill(examples, order)
    return examples


@lean_kernel
def _fill(examples: Examples, order: np.ndarray) -> None:
    """`order` is (n_numeric, n_rows): the rows sorted by each numeric attribute."""
    n_numeric = 0
    for j in range(len(examples.values)):
        values, codes, levels = examples.values[j], examples.codes[j], examples.levels[j]
        n_codes = 0
        if examples.n_values[j]:
            for row in range(len(values)):
                codes[row] = -1 if math.isnan(values[row]) else int(values[row])
                n_codes = max(n_codes, codes[row] + 1)
        else:
            previous = -np.inf
            for at in range(len(values)):
                next_row = np.uint64(order[n_numeric, at])
                value = values[next_row]
                if math.isnan(value):
                    codes[next_row] = -1
                    continue
                n_codes += value > previous
                previous = value
                levels[n_codes - 1] = value
                codes[next_row] = n_codes - 1
            n_numeric += 1
        examples.n_codes[j] = n_codes
    for n in range(1, len(examples.bits)):
        examples.bits[n] = n * math.log2(n)

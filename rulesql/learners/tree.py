"""A C4.5 tree as arrays, and how rows go down it."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from rulesql.runtime.jit import step, subroutine

NO_TEST = -1

# Nodes still to visit, each with its rows and their weights. No depth of tree overflows the call stack.
Stack: TypeAlias = list[tuple[int, np.ndarray, np.ndarray]]


class Tree(NamedTuple):
    """An entry per node, the root first. The children of a node are consecutive.

    The one test `x3 <= 0.5` has attribute [3, -1, -1], first_child [1, ...] and n_children [2, 0, 0].
    """

    attribute: np.ndarray  # NO_TEST at a leaf
    threshold: np.ndarray  # the first child takes the numbers up to it; NaN for a categorical test
    first_child: np.ndarray
    n_children: np.ndarray
    counts: np.ndarray  # (n_nodes, n_classes): the training weight


class Fork(NamedTuple):
    """The test at one node."""

    values: np.ndarray  # (n_rows,): its attribute, in the whole training table
    threshold: float
    first_child: int
    n_children: int


@step
def tally(
    classes: np.ndarray, rows: np.ndarray, weights: np.ndarray, counts: np.ndarray
) -> tuple[float, float]:
    """Fill `counts` with the weight of each class; return the total, and the errors of a leaf."""
    for c in range(len(counts)):
        counts[c] = 0.0
    for i in range(len(rows)):
        counts[classes[rows[i]]] += weights[i]
    total = 0.0
    largest = 0.0
    for c in range(len(counts)):
        total += counts[c]
        largest = max(largest, counts[c])
    return total, total - largest


@step
def branch(value: float, threshold: float) -> int:
    return int(value) if math.isnan(threshold) else int(value > threshold)


@subroutine
def send_down(fork: Fork, rows: np.ndarray, weights: np.ndarray, stack: Stack) -> None:
    """Push each child with its rows. A row of unknown value goes down every branch in proportion."""
    values, threshold, first_child, n_children = fork
    child_totals = np.zeros(n_children)
    ends = np.empty(n_children, np.int64)  # first each child's known rows, then the end of its rows so far
    for child in range(n_children):
        ends[child] = 0
    known = 0.0
    n_unknown = 0
    for i in range(len(rows)):
        if math.isnan(values[rows[i]]):
            n_unknown += 1
        else:
            child = branch(values[rows[i]], threshold)
            ends[child] += 1
            child_totals[child] += weights[i]
            known += weights[i]
    size = 0
    for child in range(n_children):
        n_known = ends[child]
        ends[child] = size
        size += n_known + (n_unknown if child_totals[child] > 0 else 0)
    child_rows = np.empty(size, np.uint32)
    child_weights = np.empty(size)
    for i in range(len(rows)):
        value = values[rows[i]]
        if not math.isnan(value):
            child = branch(value, threshold)
            child_rows[ends[child]] = rows[i]
            child_weights[ends[child]] = weights[i]
            ends[child] += 1
            continue
        for child in range(n_children):
            if child_totals[child] > 0:
                child_rows[ends[child]] = rows[i]
                child_weights[ends[child]] = weights[i] * child_totals[child] / known
                ends[child] += 1
    start = 0
    for child in range(n_children):
        end = ends[child]
        stack.append((first_child + child, child_rows[start:end], child_weights[start:end]))
        start = end

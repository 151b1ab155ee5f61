"""Growing, pruning and applying a C4.5 tree.

The walks keep their own stacks, so that no depth of tree overflows the call stack.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from rulesql.learners.splitting import NO_TEST, Cells, Examples, choose_test, make_room
from rulesql.runtime.jit import inlined, int64, kernel, lean_kernel, step, subroutine

_PRUNING_SLACK = 0.1  # the simpler tree is preferred unless it makes this many more errors
_NEGLIGIBLE = 1e-6


class Tree(NamedTuple):
    """An entry per node, the root first. The children of a node are consecutive."""

    attribute: np.ndarray  # NO_TEST at a leaf
    threshold: np.ndarray  # the first child takes the numbers up to it; NaN for a categorical test
    first_child: np.ndarray
    n_children: np.ndarray
    counts: np.ndarray  # the training weight of each class


def build(examples: Examples, weights: np.ndarray, min_cases: float, confidence: float | None) -> Tree:
    """Grow a tree on weighted rows, and prune it unless `confidence` is None."""
    averaged = examples.n_values < 0.3 * weights.sum()
    if not averaged.any():
        averaged = ~averaged
    rows = np.arange(len(weights), dtype=np.uint32)  # unsigned: no index is checked for being negative
    nodes = _grow(examples, rows, weights, float(min_cases), averaged, make_room(len(rows)))
    attribute, first_child, n_children = nodes[:, :3].T.astype(np.int64, order="C")
    counts = np.zeros((len(nodes), examples.n_classes))
    tree = Tree(attribute, nodes[:, 3].copy(), first_child, n_children, counts)
    deviate = NormalDist().inv_cdf(1 - confidence) if confidence else 0.0
    _prune(tree, examples, rows, weights, float(confidence or 0), deviate)
    return tree


@step
def _tally(classes: np.ndarray, rows: np.ndarray, weights: np.ndarray, counts: np.ndarray) -> tuple:
    """Fill `counts` with the weight of each class; return the total, and the errors of a leaf."""
    for c in range(len(counts)):
        counts[c] = 0.0
    for i in range(len(rows)):
        counts[classes[rows[i]]] += weights[i]
    total = largest = 0.0
    for c in range(len(counts)):
        total, largest = total + counts[c], max(largest, counts[c])
    return total, total - largest


@step
def _branch(value: float, threshold: float) -> int:
    return int(value) if math.isnan(threshold) else int(value > threshold)


@subroutine
def _send_down(
    values: np.ndarray,
    threshold: float,
    first_child: int,
    n_children: int,
    rows: np.ndarray,
    weights: np.ndarray,
    stack: list,
) -> None:
    """Push each child with its rows. A row of unknown value goes down every branch in proportion."""
    shares, ends = np.zeros(n_children), np.empty(n_children, np.int64)
    for child in range(n_children):
        ends[child] = 0
    known, n_unknown = 0.0, 0
    for i in range(len(rows)):
        if math.isnan(values[rows[i]]):
            n_unknown += 1
        else:
            child = _branch(values[rows[i]], threshold)
            ends[child] += 1
            shares[child] += weights[i]
            known += weights[i]
    size = 0
    for child in range(n_children):
        ends[child], size = size, size + ends[child] + (n_unknown if shares[child] > 0 else 0)
    child_rows, child_weights = np.empty(size, np.uint32), np.empty(size)
    for i in range(len(rows)):
        value = values[rows[i]]
        if not math.isnan(value):
            child = _branch(value, threshold)
            child_rows[ends[child]], child_weights[ends[child]] = rows[i], weights[i]
            ends[child] += 1
            continue
        for child in range(n_children):
            if shares[child] > 0:
                child_rows[ends[child]] = rows[i]
                child_weights[ends[child]] = weights[i] * shares[child] / known
                ends[child] += 1
    start = 0
    for child in range(n_children):
        stack.append(
            (first_child + child, child_rows[start : ends[child]], child_weights[start : ends[child]])
        )
        start = ends[child]


@kernel
def _grow(
    examples: Examples,
    rows: np.ndarray,
    weights: np.ndarray,
    min_cases: float,
    averaged: np.ndarray,
    cells: Cells,
) -> np.ndarray:
    """Return a row per node: attribute, first child, number of children, threshold, training errors."""
    nodes, n_nodes = np.empty((64, 5)), int64(1)
    counts = np.zeros(examples.n_classes)
    stack = [(int64(0), rows, weights)]
    while len(stack):
        node, rows, weights = stack.pop()
        total, errors = _tally(examples.classes, rows, weights, counts)
        attribute, threshold, n_children = NO_TEST, np.nan, 0
        if errors > _NEGLIGIBLE and total >= 2 * min_cases - _NEGLIGIBLE:
            attribute, threshold = choose_test(examples, rows, weights, counts, min_cases, averaged, cells)
        if attribute != NO_TEST:
            n_values = examples.n_values[attribute]
            threshold, n_children = (np.nan, n_values) if n_values else (threshold, 2)
            _send_down(examples.values[attribute], threshold, n_nodes, n_children, rows, weights, stack)
        nodes[node, 0], nodes[node, 1], nodes[node, 2] = attribute, n_nodes, n_children
        nodes[node, 3], nodes[node, 4] = threshold, errors
        n_nodes += n_children
        if n_nodes > len(nodes):
            full, nodes = nodes, np.empty((2 * n_nodes, 5))
            for i in range(len(full)):
                for field in range(5):
                    nodes[i, field] = full[i, field]
    # A subtree that makes no fewer training errors than a leaf collapses. Children follow their parent.
    for node in range(n_nodes - 1, -1, -1):
        errors = 0.0
        for child in range(int(nodes[node, 2])):
            errors += nodes[int(nodes[node, 1]) + child, 4]
        if nodes[node, 2] and errors < nodes[node, 4] - 1e-3:
            nodes[node, 4] = errors
        else:
            nodes[node, 0], nodes[node, 2] = NO_TEST, 0
    return nodes[:n_nodes]


@lean_kernel
def pessimistic_errors(total: float, errors: float, confidence: float, deviate: float) -> float:
    """The upper confidence bound on the errors of a leaf; `deviate` is the normal one of `confidence`."""
    if total <= 0:
        return 0.0
    bound, whole = total, max(errors, 1.0)
    if whole + 0.5 < total:
        rate, square = (whole + 0.5) / total, deviate * deviate / total
        spread = math.sqrt(square * (rate - rate * rate + square / 4))
        bound = total * (rate + square / 2 + spread) / (1 + square)
    if errors >= 1:
        return bound
    # The normal approximation fails below one error, so interpolate from the exact bound for none.
    faultless = total * (1 - confidence ** (1 / total))
    return faultless + errors * (max(bound, 1.0) - faultless)


@inlined
def _descend(
    tree: Tree, values: np.ndarray, node: int, rows: np.ndarray, weights: np.ndarray, stack: list
) -> None:
    first, n_children = tree.first_child[node], tree.n_children[node]
    _send_down(values[tree.attribute[node]], tree.threshold[node], first, n_children, rows, weights, stack)


@kernel
def _prune(
    tree: Tree, examples: Examples, rows: np.ndarray, weights: np.ndarray, confidence: float, deviate: float
) -> None:
    """Fill the counts and, from the leaves up, replace subtrees by a leaf or by their largest branch."""
    totals, estimates = np.zeros(len(tree.attribute)), np.zeros(len(tree.attribute))
    scratch = np.zeros(examples.n_classes)
    stack = [(int64(0), rows, weights)]
    while len(stack):
        node, rows, weights = stack.pop()
        if node >= 0:
            totals[node], errors = _tally(examples.classes, rows, weights, tree.counts[node])
            if confidence:
                estimates[node] = pessimistic_errors(totals[node], errors, confidence, deviate)
            if tree.n_children[node]:
                if confidence:
                    stack.append((~node, rows, weights))  # to come back to, after its children
                _descend(tree, examples.values, node, rows, weights, stack)
            continue

        node = ~node
        as_is, largest = 0.0, tree.first_child[node]
        for child in range(largest, largest + tree.n_children[node]):
            as_is += estimates[child]
            largest = child if totals[child] > totals[largest] else largest
        # Send all the rows down the largest branch. Each leaf's estimate grows, so stop once it has lost.
        as_branch, trial = estimates[largest], [(largest, rows, weights)]
        while len(trial) and as_branch <= as_is + _PRUNING_SLACK:
            at, some_rows, some_weights = trial.pop()
            if tree.n_children[at]:
                _descend(tree, examples.values, at, some_rows, some_weights, trial)
            else:
                total, errors = _tally(examples.classes, some_rows, some_weights, scratch)
                as_branch += pessimistic_errors(total, errors, confidence, deviate) - estimates[at]

        if estimates[node] <= min(as_is, as_branch) + _PRUNING_SLACK:
            tree.attribute[node], tree.n_children[node] = NO_TEST, 0
        elif as_branch <= as_is + _PRUNING_SLACK:
            tree.attribute[node], tree.threshold[node] = tree.attribute[largest], tree.threshold[largest]
            tree.first_child[node], tree.n_children[node] = (
                tree.first_child[largest],
                tree.n_children[largest],
            )
            stack.append((node, rows, weights))  # the raised branch has new rows, so it is pruned again
        else:
            estimates[node] = as_is


def class_shares(tree: Tree, values: np.ndarray, smoothing: float = 0.0) -> np.ndarray:
    """Return the class distribution of each row's leaves, with `smoothing` added to each leaf's weight."""
    shares = np.zeros((len(values), tree.counts.shape[1]))
    _apply(tree, tree.counts.sum(axis=1), np.asfortranarray(values).T, smoothing, shares)
    return shares


@step
def _next_node(tree: Tree, totals: np.ndarray, columns: np.ndarray, row: int, node: int) -> int:
    """The child that a row goes to. It stays at a leaf, at a missing value, and before an empty branch."""
    at = np.uint64(node)
    if not tree.n_children[at]:
        return node
    value = columns[np.uint64(tree.attribute[at]), np.uint64(row)]
    if math.isnan(value):
        return node
    child = tree.first_child[at] + _branch(value, tree.threshold[at])
    return child if totals[np.uint64(child)] > 0 else node


@inlined
def _first_stops(tree: Tree, totals: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The node at which each row stays. A level at a time lets the processor work on several rows at once."""
    n_moving = columns.shape[1]
    reached, moving = np.zeros(n_moving, np.int64), np.arange(n_moving)
    while n_moving:
        n_tried, n_moving = n_moving, 0
        for i in range(n_tried):
            row = moving[i]
            node = _next_node(tree, totals, columns, row, reached[row])
            moving[n_moving] = row
            n_moving += (node != reached[row]) & (tree.n_children[node] > 0)
            reached[row] = node
    return reached


@kernel
def _apply(tree: Tree, totals: np.ndarray, columns: np.ndarray, smoothing: float, shares: np.ndarray) -> None:
    waiting, parts = np.empty(len(totals), np.int64), np.empty(len(totals))
    reached = _first_stops(tree, totals, columns)
    for row in range(len(shares)):
        waiting[0], parts[0], n_waiting = reached[row], 1.0, 1
        while n_waiting:
            n_waiting -= 1
            node, part = waiting[n_waiting], parts[n_waiting]
            before = -1
            while node != before:
                before, node = node, _next_node(tree, totals, columns, row, node)
            if tree.n_children[node] and math.isnan(columns[tree.attribute[node], row]):
                for child in range(tree.first_child[node], tree.first_child[node] + tree.n_children[node]):
                    if totals[child] > 0:
                        waiting[n_waiting], parts[n_waiting] = child, part * totals[child] / totals[node]
                        n_waiting += 1
            else:
                share, counts, total = shares[row], tree.counts[node], totals[node] + smoothing
                for c in range(len(share)):
                    share[c] += part * (counts[c] + smoothing / 2) / total

"""Send rows down a C4.5 tree to the class distributions of its leaves."""

import math

import numpy as np

from rulesql.learners.tree import Tree, branch
from rulesql.runtime.jit import inlined, kernel, step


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
    child = tree.first_child[at] + branch(value, tree.threshold[at])
    return child if totals[np.uint64(child)] > 0 else node


@inlined
def _first_stops(tree: Tree, totals: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The node at which each row stays. A level at a time lets the processor work on several rows at once."""
    n_moving = columns.shape[1]
    reached = np.zeros(n_moving, np.int64)
    moving = np.arange(n_moving)
    while n_moving:
        n_tried = n_moving
        n_moving = 0
        for i in range(n_tried):
            row = moving[i]
            node = _next_node(tree, totals, columns, row, reached[row])
            moving[n_moving] = row
            n_moving += (node != reached[row]) & (tree.n_children[node] > 0)
            reached[row] = node
    return reached


@kernel
def _apply(tree: Tree, totals: np.ndarray, columns: np.ndarray, smoothing: float, shares: np.ndarray) -> None:
    """`totals` is (n_nodes,), `columns` (n_attributes, n_rows) and `shares` (n_rows, n_classes)."""
    waiting = np.empty(len(totals), np.int64)
    parts = np.empty(len(totals))
    reached = _first_stops(tree, totals, columns)
    for row in range(len(shares)):
        waiting[0] = reached[row]
        parts[0] = 1.0
        n_waiting = 1
        while n_waiting:
            n_waiting -= 1
            node = waiting[n_waiting]
            part = parts[n_waiting]
            before = -1
            while node != before:
                before = node
                node = _next_node(tree, totals, columns, row, node)
            if tree.n_children[node] and math.isnan(columns[tree.attribute[node], row]):
                for child in range(tree.first_child[node], tree.first_child[node] + tree.n_children[node]):
                    if totals[child] > 0:
                        waiting[n_waiting] = child
                        parts[n_waiting] = part * totals[child] / totals[node]
                        n_waiting += 1
            else:
                share = shares[row]
                counts = tree.counts[node]
                total = totals[node] + smoothing
                for c in range(len(share)):
                    share[c] += part * (counts[c] + smoothing / 2) / total
